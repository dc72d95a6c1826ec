import assert from 'node:assert/strict';
import { test } from '../../../support/suite.js';
import { turns, until } from '../../../support/until.js';
import { endpoint, eventsIn, testOnBoth } from './endpoint.js';

const ping = (id) => ({ jsonrpc: '2.0', id, method: 'ping' });

testOnBoth('sessions are bounded in number, and DELETE ends one with its calls', async (t) => {
  const { session, held } = endpoint(t, { maxSessions: 1 });
  const first = await session();
  const running = first.call('hold');
  await until(() => held.length > 0);
  assert.equal((await session()).opened.status, 503);
  assert.equal((await first.bare('DELETE')).status, 204);
  assert.deepEqual([(await (await running).json()).error.code, held[0].ctx.signal.aborted], [-32603, true]);
  assert.deepEqual([(await first.call('whoami')).status, (await session()).opened.status], [404, 200]);
});

test('a session expires when unused, but not while a stream is open', async (t) => {
  const { session, clock } = endpoint(t, { sessionTimeout: '1m' });
  const { call, bare } = await session();
  const stream = await bare('GET');
  clock.advance(120_000);
  await stream.body.cancel();
  for (const [wait, status] of [
    [59_999, 200],
    [59_999, 200],
    [60_000, 404],
  ]) {
    await turns();
    clock.advance(wait);
    assert.equal((await call('whoami')).status, status);
  }
});

testOnBoth('a change goes to the newest GET stream, which ends the one before it', async (t) => {
  const { session, server } = endpoint(t);
  const { bare } = await session();
  const [old, newest] = [await bare('GET'), await bare('GET')];
  server.removeTool('ask');
  await turns();
  await bare('DELETE');
  assert.deepEqual(eventsIn(await old.text()), []);
  assert.equal(eventsIn(await newest.text())[0].method, 'notifications/tools/list_changed');
});

testOnBoth('a cancellation ends the reply of its own session alone', async (t) => {
  const { session, held } = endpoint(t);
  const [one, other] = [await session(), await session()];
  const cancelled = one.call('hold');
  await until(() => held.length === 1);
  void other.call('hold');
  await until(() => held.length === 2);
  assert.equal((await one.call('whoami')).status, 400);
  assert.equal((await one.say({ method: 'notifications/cancelled', params: { requestId: 1 } })).status, 202);
  assert.equal(await (await cancelled).text(), '');
  assert.deepEqual(
    held.map(({ ctx }) => ctx.signal.aborted),
    [true, false],
  );
});

test('a lost connection cancels nothing, and a question with no stream to go on fails at once', async (t) => {
  const { session, held } = endpoint(t);
  const leaving = new AbortController();
  void (await session()).call('hold', {}, { signal: leaving.signal });
  await until(() => held.length > 0);
  leaving.abort();
  await assert.rejects(
    held[0].ctx.elicit({ message: 'Sure?', schema: { type: 'object' } }),
    /no stream open/,
  );
  assert.equal(held[0].ctx.signal.aborted, false);
});

testOnBoth('a batch is served where 2025-03-26 was negotiated, and refused later', async (t) => {
  const { session, send } = endpoint(t);
  const [early, late] = [await session({ protocolVersion: '2025-03-26' }), await session()];
  const served = await send([ping(1), ping(2)], early.headers);
  assert.deepEqual(
    eventsIn(await served.text()).map(({ id }) => id),
    [1, 2],
  );
  assert.equal((await send([ping(1), ping(2)], late.headers)).status, 400);
  assert.equal((await late.say(ping(1))).status, 200);
});

testOnBoth('an unknown method is no 404 in a session, and an unknown revision is a 400', async (t) => {
  const { say } = await endpoint(t).session();
  assert.equal((await say({ id: 1, method: 'no/such' })).status, 200);
  assert.equal((await say(ping(1), { 'mcp-protocol-version': '1999-01-01' })).status, 400);
});

test('an initialize whose client has left keeps no session', async (t) => {
  const { send, session } = endpoint(t, { maxSessions: 1 });
  const params = { protocolVersion: '2025-11-25', capabilities: {} };
  await send({ jsonrpc: '2.0', id: 0, method: 'initialize', params }, {}, { signal: AbortSignal.abort() });
  const { opened, call } = await session();
  assert.deepEqual([opened.status, (await call('whoami')).status], [200, 200]);
});
