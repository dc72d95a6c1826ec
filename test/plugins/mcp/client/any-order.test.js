import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import fc from 'fast-check';
import { ERAS, textOf } from '../../../support/host.js';
import { test } from '../../../support/suite.js';
import { turns } from '../../../support/until.js';
import { isExplained, puppetClient } from './puppet.js';

const pick = (list, index) => list[index % list.length];

/** A puppet client with all that can be done to it. `promises` has how each of its promises has ended so far. */
async function stage(t, options) {
  const puppet = await puppetClient(t, options);
  const { client, clock, runs, results } = puppet;
  const promises = [];
  const controllers = [];
  const watch = (promise, expected) => {
    const record = { expected };
    promise.then(
      (value) => (record.end = { value }),
      (error) => (record.end = { error }),
    );
    promises.push(record);
  };
  const call = (name, limits) => {
    const { signal } = controllers[controllers.push(new AbortController()) - 1];
    const tag = String(controllers.length);
    watch(client.callTool(name, { tag }, { signal, onRoots: () => [], ...limits }), tag);
  };
  const respond = (index, reply) => {
    const request = pick(runs.at(-1)?.received.filter(({ method }) => method === 'tools/call') ?? [], index);
    if (request) runs.at(-1).send({ id: request.id, ...reply(request.params.arguments.tag) });
  };
  results['tools/list'] = { tools: [{ name: 'safe', inputSchema: {}, annotations: { readOnlyHint: true } }] };
  results['resources/subscribe'] = {};
  const actions = {
    call: () => call('unsafe'),
    safeCall: () => call('safe'),
    timedCall: (index) => call('unsafe', index % 2 ? { timeout: 100 } : { maxTimeout: 100 }),
    ready: () => watch(client.ready()),
    subscribe: (index) => watch(client.subscribe('a://b', () => {}).then((end) => index % 2 && end())),
    answer: (index) => respond(index, (text) => ({ result: { content: [{ type: 'text', text }] } })),
    refuse: (index) => respond(index, () => ({ error: { code: -32603, message: 'No.' } })),
    abort: (index) => pick(controllers, index)?.abort(),
    time: (index) => clock.advance(pick([50, 100, 1000, 60_000], index)),
    crash: () => void runs.at(-1)?.crash(),
    close: (index) => index % 3 === 0 && watch(client.close()),
  };
  return { ...puppet, promises, controllers, actions };
}

const action = fc.record({
  name: fc.constantFrom(
    ...'call call safeCall timedCall ready subscribe answer answer refuse abort time crash close'.split(' '),
  ),
  index: fc.nat(11),
  pause: fc.nat(4),
  // It is done inside the next status event.
  isDeferred: fc.constantFrom(false, false, false, true),
});

for (const era of ERAS) {
  test(`under any order of call, abort, timeout, crash and close, a ${era} client settles all and leaves nothing`, async (t) => {
    const script = fc.array(action, { maxLength: 30, size: 'max' });
    const property = fc.asyncProperty(script, fc.boolean(), async (steps, retry) => {
      const entry = { retry, idleTimeout: 1000, restart: { tries: 3, maxDelay: 1 } };
      const { app, client, clock, runs, logs, received, promises, controllers, actions } = await stage(t, {
        era,
        entry,
      });
      const deferred = [];
      const statuses = [];
      client.on('status', () => deferred.shift()?.());
      client.on('status', (status) => statuses.push(status));
      for (const { name, index, pause, isDeferred } of steps) {
        if (isDeferred && name !== 'time') deferred.push(() => actions[name](index));
        else actions[name](index);
        if (pause > 0) await turns(pause);
      }
      await app.close();
      await turns();
      for (const { end, expected } of promises) {
        assert.ok(end, 'A promise has not settled.');
        if (end.error) assert.ok(isExplained(end.error) || end.error.name === 'AbortError', end.error);
        else if (expected) assert.equal(textOf(end.value), expected);
      }
      const unsafe = received('tools/call').flatMap(({ params }) =>
        params.name === 'unsafe' ? [params.arguments.tag] : [],
      );
      assert.equal(new Set(unsafe).size, unsafe.length);
      assert.equal(statuses.indexOf('closed'), statuses.length - 1);
      assert.deepEqual(
        runs.filter(({ isOpen, overlapped }) => isOpen || overlapped),
        [],
      );
      assert.deepEqual(
        controllers.flatMap(({ signal }) => getEventListeners(signal, 'abort')),
        [],
      );
      assert.deepEqual([clock.pending, logs.error], [0, []]);
    });
    await fc.assert(property, { seed: 4, numRuns: 200 });
  });
}
