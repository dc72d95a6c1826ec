import assert from 'node:assert/strict';
import { proxy } from 'wakeloop/gateway';
import { createServer } from 'wakeloop/mcp';
import { ERAS, textOf } from '../../support/host.js';
import { test } from '../../support/suite.js';
import { until } from '../../support/until.js';
import { connected } from '../mcp/server/connected.js';

/** Returns a client of a server whose tool `hang` never ends, and the signal of each call of that tool. */
async function hanging(t, era) {
  const signals = [];
  const inner = createServer({ name: 'inner', version: '1' })
    .tool('quick', {}, () => 'done')
    .tool('hang', {}, (_args, ctx) => new Promise(() => signals.push(ctx.signal)));
  return { upstream: (await connected(t, inner, era)).client, signals };
}

for (const era of ERAS) {
  test(`a ${era} host's cancellation reaches the server and the middleware on both sides of a proxy`, async (t) => {
    const { upstream, signals } = await hanging(t, era);
    const contexts = [];
    const note = (_request, next, ctx) => (contexts.push(ctx), next());
    const relay = proxy(upstream.use('tools/call', note)).use('tools/call', note);
    const { client } = await connected(t, relay, era);
    const stop = new AbortController();
    const call = client.callTool('hang', {}, { signal: stop.signal });
    await until(() => signals.length === 1);
    stop.abort(new Error('enough'));
    await assert.rejects(call, /enough/);
    await until(() => signals[0].aborted);
    assert.equal(contexts.length, 2);
    // Neither signal was read before the abort.
    for (const { signal } of contexts) assert.match(signal.reason.message, /enough/);
  });

  test(`a signal that a proxy's middleware puts in place cancels the call of a ${era} server`, async (t) => {
    const { upstream, signals } = await hanging(t, era);
    const stop = new AbortController();
    const relay = proxy(upstream).use('tools/call', (request, next) =>
      next(request, { signal: stop.signal }),
    );
    const call = (await connected(t, relay, era)).client.callTool('hang');
    await until(() => signals.length === 1);
    stop.abort(new Error('too slow'));
    assert.match(textOf(await call), /too slow/);
    await until(() => signals[0].aborted);
  });
}

test('a modern server is told of each peer of a proxy as that peer declared itself, call by call', async (t) => {
  const inner = createServer({ name: 'inner', version: '1' }).use('acme/who', (_request, _next, ctx) => ({
    seen: [ctx.clientInfo.name, ctx.clientCapabilities.experimental],
  }));
  const relay = proxy((await connected(t, inner, 'modern')).client);
  const peers = [
    ['a', { x: { list: [1] } }],
    ['a', { x: { list: [2] } }],
    ['a', { x: { list: [2] }, y: {} }],
    ['b', { x: { list: [2] }, y: {} }],
  ];
  const clients = [];
  for (const [name, experimental] of peers) {
    const options = { clientInfo: { name, version: '1' }, capabilities: { experimental } };
    clients.push((await connected(t, relay, 'modern', options)).client);
  }
  for (const at of [0, 0, 1, 2, 3, 2, 1, 0])
    assert.deepEqual((await clients[at].request('acme/who')).seen, peers[at]);
});

test('a proxy mends a result without changing the one that it was given', async (t) => {
  const { upstream } = await hanging(t, 'legacy');
  const good = { type: 'text', text: 'a' };
  const kept = { content: [good, null, { ...good, annotations: { priority: 9 } }], isError: null };
  const before = structuredClone(kept);
  const { client } = await connected(t, proxy(upstream.use('tools/call', () => kept)), 'legacy');
  assert.deepEqual(await client.callTool('quick'), { content: [good, { ...good, annotations: {} }] });
  assert.deepEqual(kept, before);
});

test('closing a client fails each call that its middleware still holds, whichever ended before', async (t) => {
  const { upstream } = await hanging(t, 'legacy');
  const ends = [];
  upstream.use('tools/call', () => new Promise((resolve) => ends.push(() => resolve({ content: [] }))));
  const calls = Array.from({ length: 5 }, () =>
    upstream.callTool('quick').then(
      () => 'done',
      ({ code }) => code,
    ),
  );
  for (const at of [1, 4]) {
    ends[at]();
    await calls[at];
  }
  await upstream.close();
  assert.deepEqual(await Promise.all(calls), ['CLOSED', 'done', 'CLOSED', 'CLOSED', 'done']);
});
