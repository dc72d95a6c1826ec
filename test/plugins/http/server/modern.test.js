import assert from 'node:assert/strict';
import { test } from '../../../support/suite.js';
import { until } from '../../../support/until.js';
import { endpoint, eventsIn, testOnBoth } from './endpoint.js';

const VERSION = 'io.modelcontextprotocol/protocolVersion';
const verdict = async (response) => [response.status, (await response.json()).error?.code];

testOnBoth('a reply is JSON with no session, unless something comes before the response', async (t) => {
  const { call, held } = endpoint(t);
  const { headers } = await call('whoami');
  assert.deepEqual([headers.get('content-type'), headers.has('mcp-session-id')], ['application/json', false]);
  const pending = call('hold', { meta: { progressToken: 'p' } });
  await until(() => held.length > 0);
  held[0].ctx.progress(1);
  const streamed = await pending;
  held[0].finish('done');
  assert.equal(streamed.headers.get('x-accel-buffering'), 'no');
  assert.deepEqual(
    eventsIn(await streamed.text()).map(({ method, id }) => method ?? id),
    ['notifications/progress', 1],
  );
});

testOnBoth('a long silence turns a reply into a stream of comments', async (t) => {
  const { call, held, clock } = endpoint(t);
  const pending = call('hold');
  await until(() => held.length > 0);
  clock.advance(30_000);
  held[0].finish('done');
  assert.match(await (await pending).text(), /^:\n\n:\n\nevent: message\ndata: .*done/);
  await until(() => clock.pending === 0);
});

testOnBoth('each error has the status that the specification gives it', async (t) => {
  const { modern, call } = endpoint(t);
  const future = { meta: { [VERSION]: '2099-01-01' }, headers: { 'mcp-protocol-version': '2099-01-01' } };
  assert.deepEqual(await verdict(await modern('no/such')), [404, -32601]);
  assert.deepEqual(await verdict(await call('whoami', future)), [400, -32022]);
  assert.deepEqual(await verdict(await call('whoami', { meta: { [VERSION]: undefined } })), [400, -32602]);
  assert.deepEqual(await verdict(await call('ask')), [400, -32021]);
  assert.deepEqual(await verdict(await call('no-such-tool')), [200, -32602]);
});

testOnBoth('headers must mirror the body', async (t) => {
  const { modern } = endpoint(t);
  const sound = { 'mcp-param-region': '=?base64?w6k=?=', 'mcp-param-n': '42.0' };
  const call = (headers, args = { region: 'é', n: 42 }) =>
    modern('tools/call', { name: 'mirrored', arguments: args }, { headers: { ...sound, ...headers } });
  assert.equal((await call()).status, 200);
  for (const name of ['mcp-protocol-version', 'mcp-method', 'mcp-name', ...Object.keys(sound)]) {
    for (const value of [null, 'other', '0x2a', '=?base64?w6k?='])
      assert.deepEqual(await verdict(await call({ [name]: value })), [400, -32020], `${name}: ${value}`);
  }
  assert.deepEqual(await verdict(await call({}, { n: 42 })), [400, -32020]);
});

test('a client that leaves cancels its own request alone, and frees its place in maxRequests', async (t) => {
  const { call, held } = endpoint(t, { maxRequests: 2 });
  const leaving = new AbortController();
  void call('hold', { signal: leaving.signal });
  await until(() => held.length === 1);
  void call('hold');
  await until(() => held.length === 2);
  assert.equal((await call('whoami')).status, 503);
  leaving.abort();
  await until(() => held[0].ctx.signal.aborted);
  assert.deepEqual([held[1].ctx.signal.aborted, (await call('whoami')).status], [false, 200]);
});

test('a reader that lags too far loses its stream, and its request is aborted', async (t) => {
  const { call, held } = endpoint(t);
  const pending = call('hold', { meta: { progressToken: 'p' } });
  await until(() => held.length > 0);
  for (let step = 1; step <= 17; step++) held[0].ctx.progress(step, { message: 'x'.repeat(2 ** 20) });
  await until(() => held[0].ctx.signal.aborted);
  await assert.rejects((await pending).text(), /16 MiB unread/);
});

testOnBoth('close() ends subscriptions, lets calls finish, and refuses new ones', async (t) => {
  const { modern, call, held, handler, server } = endpoint(t);
  const listening = await modern('subscriptions/listen', { notifications: { toolsListChanged: true } });
  server.removeTool('ask');
  const running = call('hold');
  await until(() => held.length > 0);
  const closed = handler.close();
  assert.equal((await call('whoami')).status, 503);
  held[0].finish('done');
  await closed;
  assert.match(await (await running).text(), /done/);
  assert.match(await listening.text(), /acknowledged[^]*tools\/list_changed[^]*"result"/);
});

testOnBoth(
  'a handler with the same stateKey goes on with a call, and one with another does not',
  async (t) => {
    const [first, twin, stranger] = ['a', 'a', 'b'].map((key) => endpoint(t, { stateKey: key.repeat(16) }));
    const meta = { 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } };
    const { requestState } = (await (await first.call('ask', { meta })).json()).result;
    const params = { name: 'ask', requestState, inputResponses: { 'elicit-1': { action: 'decline' } } };
    assert.match(await (await twin.modern('tools/call', params, { meta })).text(), /"text":"decline"/);
    assert.equal((await (await stranger.modern('tools/call', params, { meta })).json()).error.code, -32602);
  },
);
