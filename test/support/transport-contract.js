// What every transport promises. All traffic is sound MCP, so that one which routes by id can take part.
import assert from 'node:assert/strict';
import { test } from './suite.js';
import { turns, until } from './until.js';

const EVENTS = ['message', 'error', 'writable', 'exit', 'closing', 'close'];
const TEXT = 'é😀\n\r\u2028"\\';

export const request = (id, text = TEXT) => ({
  jsonrpc: '2.0',
  id,
  method: 'tools/call',
  params: { name: 'echo', arguments: { text } },
});
export const response = (id, text = TEXT) => ({
  jsonrpc: '2.0',
  id,
  result: { content: [{ type: 'text', text }] },
});

/** The arguments of each event so far, by its name. */
export function record(transport) {
  const seen = Object.fromEntries(EVENTS.map((event) => [event, []]));
  for (const event of EVENTS) transport.on(event, (...args) => void seen[event].push(args));
  return seen;
}

/**
 * Declares the contract's tests. `create(t)` gives `{ transport, connect }`, with `transport` not started.
 * `connect()` is called once it has started, and gives the far end:
 * `{ send(message), received, pause(), resume(), leave() }`. `farEnd` makes one of a transport.
 *
 * `role` is 'server' if the transport takes requests, and 'client' if it makes them. `peers` says that each
 * `connect()` adds a peer. `skip` gives, by 'pause', 'congestion' or 'leaving', why that does not apply.
 */
export function transportContract(name, { create, role, peers = false, skip = {} }) {
  const promise = (sentence, body, options) =>
    test(
      `${name} ${sentence}`,
      async (t) => {
        const { transport, connect } = await create(t);
        t.after(() => transport.close());
        const seen = record(transport);
        const open = async () => {
          await transport.start();
          return talk(role, transport, seen, await connect());
        };
        await body({ transport, seen, open });
      },
      options,
    );

  promise('carries requests and responses whole and in order', async ({ open, seen }) => {
    const { ask, answer, asked, answered } = await open();
    const ids = [1, 'two', 2n ** 60n + 1n];
    for (const id of ids) await ask(id);
    assert.deepEqual(
      asked().map(({ params }) => params),
      ids.map((id) => request(id).params),
    );
    for (const index of ids.keys()) answer(index);
    await until(() => answered().length === ids.length);
    assert.deepEqual(
      answered(),
      ids.map((id) => response(id)),
    );
    assert.deepEqual(seen.error, []);
  });

  promise('delivers once though started twice, and not to a listener that left', async (given) => {
    const { outbound, inbound } = await given.open();
    await given.transport.start();
    let calls = 0;
    given.transport.on('message', () => calls++)();
    await outbound(1);
    await inbound(2);
    await until(() => given.seen.message.some(([message]) => message.result ?? message.params));
    await turns(5);
    assert.deepEqual([calls, given.seen.message.length], [0, role === 'server' ? 2 : 1]);
  });

  promise('refuses a message with no JSON form, and lives on', async ({ transport, open }) => {
    const { outbound, far } = await open();
    await assert.rejects(outbound(1, 1n), TypeError);
    await outbound(2);
    await until(() => far.received.length > 0);
    assert.deepEqual([far.received.map(({ id }) => id), transport.congested], [[2], false]);
  });

  promise(
    'holds its input while paused',
    async ({ transport, seen, open }) => {
      const { inbound } = await open();
      transport.pause();
      await inbound(1);
      await turns(50);
      assert.equal(seen.message.length, 0);
      transport.resume();
      await until(() => seen.message.length === 1);
    },
    { skip: skip.pause },
  );

  promise(
    'is congested while the peer lags, then writable',
    async ({ transport, seen, open }) => {
      const { outbound, far } = await open();
      await far.pause();
      let sent = 0;
      while (!transport.congested && sent < 32) await outbound(++sent, 'x'.repeat(2 ** 20));
      assert.equal(transport.congested, true);
      await far.resume();
      await until(() => seen.writable.length > 0 && far.received.length === sent);
      assert.equal(transport.congested, false);
    },
    { skip: skip.congestion },
  );

  promise('awaits closing listeners, which may still send', async ({ transport, open }) => {
    const { prepare, far } = await open();
    const send = await prepare(1);
    transport.on('closing', async () => {
      await turns(3);
      send();
    });
    await transport.close();
    await until(() => far.received.length === 1);
    assert.equal(far.received[0].id, 1);
  });

  for (const when of ['before start', 'while starting', 'after start']) {
    promise(`drains once when closed ${when}, then refuses all`, async ({ transport, seen, open }) => {
      if (when === 'after start') await open();
      const starting = when === 'while starting' && transport.start().catch(({ code }) => code);
      const first = transport.close();
      await transport.close();
      assert.equal(seen.close.length, 1);
      await Promise.all([first, transport.close()]);
      assert.ok([false, undefined, 'CLOSED'].includes(await starting));
      assert.deepEqual([seen.closing, seen.close, seen.exit], [[[undefined]], [[]], []]);
      assert.throws(() => transport.send(request(1)), { code: 'CLOSED' });
      await assert.rejects(transport.start(), { code: 'CLOSED' });
    });
  }

  promise('lets a listener await close() without a deadlock', async ({ transport, seen, open }) => {
    await open();
    const closesSeen = [];
    transport.on('closing', () => transport.close().then(() => closesSeen.push(seen.close.length)));
    await transport.close();
    assert.deepEqual([closesSeen, seen.close.length], [[0], 1]);
  });

  if (!peers) {
    promise(
      'drains once when the peer leaves, and keeps the cause',
      async ({ transport, seen, open }) => {
        await (await open()).far.leave();
        await until(() => seen.close.length > 0);
        await transport.close();
        assert.deepEqual([seen.closing.length, seen.close.length], [1, 1]);
        assert.throws(
          () => transport.send(request(1)),
          ({ code, cause }) => code === 'CLOSED' && cause === seen.closing[0][0],
        );
      },
      { skip: skip.leaving },
    );
    return;
  }

  promise('keeps apart peers that use one id, and outlives them', async ({ seen, open }) => {
    const [one, other] = [await open(), await open()];
    const replies = [await one.prepare(1, 'one'), await other.prepare(1, 'other')];
    const [[, first], [, second]] = seen.message;
    assert.notEqual(first.peer, second.peer);
    replies[0]();
    await until(() => one.far.received.length > 0);
    await one.far.leave();
    replies[1]();
    await until(() => other.far.received.length > 0);
    assert.deepEqual([one.far.received, other.far.received], [[response(1, 'one')], [response(1, 'other')]]);
    assert.deepEqual(seen.closing, []);
  });
}

/** Starts `transport` as the far end of the one under test. */
export async function farEnd(t, transport) {
  const received = [];
  const origins = new Map();
  transport.on('message', (message, origin) => {
    received.push(message);
    origins.set(message.id, origin);
  });
  t.after(() => transport.close());
  await transport.start();
  return {
    received,
    send: (message) =>
      transport.send(message, message.method ? undefined : replyTo(message, origins.get(message.id))),
    pause: () => transport.pause(),
    resume: () => transport.resume(),
    leave: () => transport.close(),
  };
}

function replyTo({ id }, origin) {
  return { peer: origin?.peer, relatedRequestId: id, fromHandler: true };
}

/** Steps that read the same in either role. A response always follows its request. */
function talk(role, transport, seen, far) {
  const isServer = role === 'server';
  const near = () => seen.message.map(([message]) => message);
  const [asked, answered] = isServer ? [near, () => far.received] : [() => far.received, near];
  async function ask(id) {
    const index = asked().length;
    (isServer ? far : transport).send(request(id));
    await until(() => asked().length > index);
    return index;
  }
  function answer(index, text) {
    const message = response(asked()[index].id, text);
    if (isServer) transport.send(message, replyTo(message, seen.message[index][1]));
    else far.send(message);
  }
  /** Gives the function that sends one message through the transport. */
  async function prepare(id, text) {
    if (!isServer) return () => transport.send(request(id, text));
    const index = await ask(id);
    return () => answer(index, text);
  }
  const outbound = async (id, text) => (await prepare(id, text))();
  async function inbound(id) {
    if (isServer) return far.send(request(id));
    transport.send(request(id));
    await until(() => far.received.some((message) => message.id === id));
    far.send(response(id));
  }
  return { far, ask, answer, asked, answered, prepare, outbound, inbound };
}
