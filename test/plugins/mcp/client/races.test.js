import assert from 'node:assert/strict';
import { InMemoryTransport } from 'wakeloop/mcp';
import { frozenClient, scriptedClient } from '../../../support/host.js';
import { isAlive } from '../../../support/processes.js';
import { test } from '../../../support/suite.js';
import { until } from '../../../support/until.js';
import { puppetClient } from './puppet.js';

test('every listener hears the statuses in order, when an earlier listener changes them', async (t) => {
  const { client, runs } = await puppetClient(t);
  const heard = [];
  await client.ready();
  client.on('status', (status) => status === 'error' && client.ready().catch(() => {}));
  client.on('status', (status) => status === 'connected' && client.close());
  client.on('status', (status) => heard.push(status));
  await runs[0].crash();
  await until(() => heard.length === 4);
  assert.deepEqual(heard, ['error', 'connecting', 'connected', 'closed']);
});

test('a status listener that closes a client gets a new one from the manager', async (t) => {
  const { client, clients } = await puppetClient(t);
  let next;
  client.on('status', (status) => {
    if (status !== 'connecting') return;
    void client.close();
    next = clients.client('odd');
  });
  await assert.rejects(client.ready(), { code: 'CLOSED' });
  await next.ready();
});

test('a call made as the server goes idle starts no process before the old one is gone', async (t) => {
  const options = { entry: { idleTimeout: '1h' }, stdio: { client: { shutdownGrace: 500 } } };
  const { client, clock, thaw } = await frozenClient(t, { stubborn: 'eof' }, options);
  await client.ready();
  const old = client.pid;
  client.on('status', (status) => status === 'idle' && client.ready());
  clock.advance(3_600_000);
  thaw();
  await until(() => client.pid !== undefined && client.pid !== old);
  assert.equal(isAlive(old), false);
  await client.ready();
});

test('crashes with an idle stop between them are not failures in a row', async (t) => {
  const entry = { idleTimeout: '1s', restart: { tries: 1, maxDelay: 1 } };
  const { client, clock, runs } = await puppetClient(t, { entry });
  for (let round = 0; round < 3; round++) {
    await client.ready();
    await runs.at(-1).crash();
    await client.ready();
    clock.advance(1000);
    assert.equal(client.status, 'idle');
  }
});

test('a call that waits for its retry on a hung server keeps its timeout', async (t) => {
  const { client, clock, runs, received } = await puppetClient(t, { entry: { retry: true } });
  const call = assert.rejects(
    client.callTool('work', {}, { timeout: '1s' }),
    /outcome of the call is unknown/,
  );
  await until(() => received('tools/call').length === 1);
  await runs[0].crash();
  await until(() => received('tools/list').length === 1);
  clock.advance(1000);
  await call;
});

test('a call that is aborted while it waits for its retry leaves the server free to go idle', async (t) => {
  const { client, clock, runs, received } = await puppetClient(t, { entry: { retry: true, idleTimeout: 5 } });
  const controller = new AbortController();
  const call = client.callTool('work', {}, { signal: controller.signal });
  await until(() => received('tools/call').length === 1);
  await runs[0].crash();
  await until(() => received('tools/list').length === 1);
  controller.abort();
  await assert.rejects(call, { name: 'AbortError' });
  clock.advance(5);
  assert.equal(client.status, 'idle');
});

test('complete and setLogLevel heed their signal while the server starts', async (t) => {
  const { client } = await puppetClient(t, { results: {} });
  const controller = new AbortController();
  const { signal } = controller;
  const request = { ref: { type: 'ref/prompt', name: 'p' }, argument: { name: 'a', value: '' } };
  const calls = [client.complete(request, { signal }), client.setLogLevel('info', { signal })];
  controller.abort();
  await Promise.all(calls.map((call) => assert.rejects(call, { name: 'AbortError' })));
});

test('a subscription that is not confirmed in time is withdrawn', async (t) => {
  const { client, clock, received } = await puppetClient(t);
  const failure = assert.rejects(client.subscribe('a://b', assert.fail), { code: 'TIMEOUT' });
  const { id } = await until(() => received('resources/subscribe')[0]);
  clock.advance(60_000);
  await failure;
  assert.equal((await until(() => received('notifications/cancelled')[0])).params.requestId, id);
});

test('a new subscriber asks again for a subscription that a restart did not renew', async (t) => {
  const { client, runs, results, received, logs } = await puppetClient(t);
  const heard = [];
  results['resources/subscribe'] = {};
  await client.subscribe('a://b', () => heard.push('old'));
  delete results['resources/subscribe'];
  await runs[0].crash();
  const { id } = await until(() => received('resources/subscribe')[1]);
  runs[1].send({ id, error: { code: -32603, message: 'Not yet.' } });
  await until(() => logs.warn.length === 1);
  results['resources/subscribe'] = {};
  await client.subscribe('a://b', () => heard.push('new'));
  runs[1].send({ method: 'notifications/resources/updated', params: { uri: `a://b${'/'.repeat(3e7)}` } });
  await until(() => heard.length > 0);
  assert.deepEqual(heard, ['old', 'new']);
});

test('a transport that is made after the close is closed too', async (t) => {
  const { client, clients } = await puppetClient(t);
  let give;
  clients.extend('puppet', () => new Promise((resolve) => (give = resolve)));
  const failure = assert.rejects(client.ready(), { code: 'CLOSED' });
  await until(() => give);
  await client.close();
  await failure;
  const [late] = InMemoryTransport.pair();
  await new Promise((resolve) => (late.on('close', resolve), give(late)));
});

test('a result too deep to keep still settles its call', async (t) => {
  const deep = `${'['.repeat(50_000)}${']'.repeat(50_000)}`;
  const stdout = `{"jsonrpc":"2.0","id":$id,"result":{"ttlMs":1000,"contents":[],"deep":${deep}}}\n`;
  const { client, logs } = await scriptedClient(t, { on: { 'resources/read': [{ stdout }] } });
  await Promise.allSettled([client.readResource('a://b')]);
  assert.deepEqual(logs.error, []);
});

const SECRET = 'hunter2-"long"-secret';
const result = (value) => [{ result: value }];
const refusal = (id) => [{ send: { id, error: { code: -32603, message: `Bad key ${SECRET}` } } }];
const page = { tools: [], nextCursor: SECRET };
for (const [what, on] of Object.entries({
  'an invalid result': { 'tools/list': result({ tools: SECRET }) },
  'a result that is cut inside it': { 'tools/list': result({ tools: 'x'.repeat(180) + SECRET }) },
  'a result type': { 'tools/list': result({ resultType: SECRET }) },
  'a cursor': { 'tools/list': result(page) },
  'a revision': { initialize: result({ protocolVersion: SECRET }) },
  'a refused start': { initialize: refusal('$id') },
  'a refused call': { 'tools/list': refusal('$id') },
  'an error with no id': { 'tools/list': refusal(null) },
})) {
  test(`a secret that a server repeats in ${what} is not in the error`, async (t) => {
    const { client } = await scriptedClient(t, { on }, { entry: { env: { API_KEY: SECRET } } });
    const { message } = await client.listTools().then(assert.fail, (error) => error);
    // The command has the quirks in it, escaped twice.
    const said = message.replace(/^ {2}command:.*/m, '');
    assert.match(said, /\$\{API_KEY\}/);
    assert.doesNotMatch(said, /hunter/);
  });
}
