import assert from 'node:assert/strict';
import { connect, createServer } from 'wakeloop/mcp';
import { frozenClient, scriptedClient } from '../../../support/host.js';
import { test } from '../../../support/suite.js';
import { until } from '../../../support/until.js';

const tagged = (method, params, id = '$id') => ({
  send: { method, params: { ...params, _meta: { 'io.modelcontextprotocol/subscriptionId': id } } },
});
const acknowledge = (uris) =>
  tagged('notifications/subscriptions/acknowledged', { notifications: { resourceSubscriptions: uris } });
const read = (ttlMs, before = []) => ({
  'resources/read': [...before, { result: { contents: [{ uri: 'a://b', text: 'read $id' }], ttlMs } }],
});
const textAt = async (client, uri = 'a://b') => (await client.readResource(uri)).contents[0].text;
const updated = { send: { method: 'notifications/resources/updated', params: { uri: 'a://b' } } };

test('a result is kept for its ttlMs, until a change is announced, and no caller can change it', async (t) => {
  const { client, clock, steps } = await frozenClient(t, { era: 'modern', on: read(1000) });
  const first = await client.readResource('a://b');
  const { text } = first.contents.pop();
  clock.advance(999);
  assert.equal(await textAt(client), text);
  assert.notEqual(await textAt(client, 'a://other'), text);
  clock.advance(1);
  const second = await textAt(client);
  assert.notEqual(second, text);
  await steps([updated, { text: '' }]);
  assert.notEqual(await textAt(client), second);
});

test('a result with no ttlMs, or one that a change overtook, is not kept', async (t) => {
  for (const on of [read(undefined), read(-1), read(60_000, [updated])]) {
    const { client } = await scriptedClient(t, { era: 'modern', on });
    assert.notEqual(await textAt(client), await textAt(client));
  }
});

test('the cache holds 1,000 results, and none that took a question', async (t) => {
  let reads = 0;
  const cache = { ttl: '1h' };
  const server = createServer({ name: 'cached', version: '1' })
    .resource('plain://{n}', { cache }, () => String(++reads))
    .resource('asks://roots', { cache }, async (_variables, ctx) => (await ctx.roots(), String(++reads)));
  const client = await connect(server, { onRoots: () => [] });
  t.after(() => client.close());
  await Promise.all(Array.from({ length: 1001 }, (_, n) => textAt(client, `plain://${n}`)));
  assert.deepEqual(
    [await textAt(client, 'plain://1000'), await textAt(client, 'plain://0')],
    ['1001', '1002'],
  );
  assert.notEqual(await textAt(client, 'asks://roots'), await textAt(client, 'asks://roots'));
});

test('the listeners of one resource share a modern subscription, which a restart renews', async (t) => {
  const on = {
    'subscriptions/listen': [
      acknowledge(['a://b']),
      tagged('notifications/resources/updated', { uri: 'a://b/c' }),
    ],
  };
  const { client, received } = await scriptedClient(t, { era: 'modern', on });
  const heard = [];
  const ends = await Promise.all(
    ['one', 'two'].map((name) => client.subscribe('a://b', () => heard.push(name))),
  );
  await until(() => heard.length === 2);
  await ends[0]();
  process.kill(client.pid, 'SIGKILL');
  await until(() => heard.length === 3);
  assert.deepEqual([heard, received('subscriptions/listen').length], [['one', 'two', 'two'], 2]);
  await ends[1]();
  await until(() => received('notifications/cancelled').length === 1);
});

test('a modern subscription that the server ends is opened again', async (t) => {
  const on = { 'subscriptions/listen': [acknowledge(['a://b']), { result: {} }] };
  const { client, clock, received } = await frozenClient(t, { era: 'modern', on });
  await client.subscribe('a://b', () => {});
  await until(() => (clock.advance(500), received('subscriptions/listen').length > 1));
  assert.deepEqual(received('subscriptions/listen')[1].params.notifications, {
    resourceSubscriptions: ['a://b'],
  });
});

test('a subscription that is refused, left out or never confirmed rejects', async (t) => {
  for (const [steps, expected] of [
    [[{ error: -32601 }], { code: -32601 }],
    [[{ result: {} }], /before it acknowledged/],
    [[acknowledge(undefined)], /sends no updates of a:\/\/b/],
    [[], { code: 'TIMEOUT' }],
  ]) {
    const entry = { timeout: steps.length > 0 ? false : 50 };
    const { client } = await scriptedClient(
      t,
      { era: 'modern', on: { 'subscriptions/listen': steps } },
      { entry },
    );
    await assert.rejects(
      client.subscribe('a://b', () => {}),
      expected,
    );
  }
});

test('a notification waits for the start, and one that cannot be sent is a warning', async (t) => {
  const { client, received, warnings } = await scriptedClient(t);
  client.notify('acme/hello', { a: 1 });
  client.notify('acme/big', { a: 1n });
  await until(() => received('acme/hello').length + warnings.length === 2);
  assert.match(warnings[0], /BigInt/);
});
