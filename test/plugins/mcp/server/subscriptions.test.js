import assert from 'node:assert/strict';
import { createServer } from '../../../../dist/plugins/mcp/index.js';
import { test } from '../../../support/suite.js';
import { wire } from './wire.js';

const ID = 'io.modelcontextprotocol/subscriptionId';
const empty = () => createServer({ name: 's', version: '1' });

/** The notifications since the last look. A round trip comes first, so that none is under way. */
async function news(peer) {
  await peer.request('tools/list');
  const all = peer.messages.splice(0).filter(({ method }) => method);
  return all.map(({ method, params }) => [method.replace('notifications/', ''), params]);
}

test('a legacy client hears once of each list that changed in a tick', async (t) => {
  const server = empty();
  const peer = await wire(t, server, { era: 'legacy' });
  const changed = ['tools', 'prompts', 'resources'].map((list) => [`${list}/list_changed`, undefined]);
  server.tool('a', {}, String).tool('b', {}, String).prompt('a', {}, String).resource('a://{id}', {}, String);
  assert.deepEqual(await news(peer), changed);
  const remove = () => [server.removeTool('a'), server.removePrompt('a'), server.removeResource('a://{id}')];
  assert.deepEqual([remove(), await news(peer)], [[true, true, true], changed]);
  assert.deepEqual([remove(), await news(peer)], [[false, false, false], []]);
});

test('a legacy client hears of a resource only while it subscribes', async (t) => {
  const server = empty();
  const peer = await wire(t, server, { era: 'legacy' });
  await peer.request('resources/subscribe', { uri: 'a://1' });
  for (const uri of ['a://1', 'a://2']) server.resourceUpdated(uri);
  assert.deepEqual(await news(peer), [['resources/updated', { uri: 'a://1' }]]);
  await peer.request('resources/unsubscribe', { uri: 'a://1' });
  server.resourceUpdated('a://1');
  assert.deepEqual(await news(peer), []);
  assert.equal((await peer.request('resources/subscribe', {})).error.code, -32602);
});

test('a modern stream is acknowledged, then gets only what it asked for, until it is cancelled', async (t) => {
  const server = empty();
  const peer = await wire(t, server);
  const notifications = { toolsListChanged: true, resourceSubscriptions: ['a://1'] };
  const id = peer.start('subscriptions/listen', { notifications });
  const _meta = { [ID]: id };
  assert.deepEqual(await news(peer), [['subscriptions/acknowledged', { notifications, _meta }]]);
  for (const uri of ['a://1', 'a://2']) server.resourceUpdated(uri);
  server.tool('a', {}, String).prompt('a', {}, String);
  assert.deepEqual(await news(peer), [
    ['resources/updated', { uri: 'a://1', _meta }],
    ['tools/list_changed', { _meta }],
  ]);
  peer.cancel(id);
  await news(peer);
  server.removeTool('a');
  assert.deepEqual(await news(peer), []);
});

test('a server that stops ends each stream with a result', async (t) => {
  const peer = await wire(t, empty());
  const id = peer.start('subscriptions/listen', { notifications: {} });
  await news(peer);
  await peer.stop();
  assert.equal((await peer.reply(id)).result._meta[ID], id);
});

test('a malformed filter is refused', async (t) => {
  const peer = await wire(t, empty());
  for (const notifications of [undefined, { resourceSubscriptions: [1] }])
    assert.equal((await peer.request('subscriptions/listen', { notifications })).error.code, -32602);
});
