// What the stateless and input-required scenarios of the official conformance suite ask, without HTTP.
import assert from 'node:assert/strict';
import { askingServer, QUESTION } from '../../../../fixtures/asking/server.js';
import { test } from '../../../support/suite.js';
import { textOf } from '../../stdio/server/driver.js';
import { accept, ALL, modernMeta, retry, wire } from './wire.js';

const KEY = 'io.modelcontextprotocol/';
const schema = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };

test('server/discover needs no clientInfo, and names the server and its capabilities', async (t) => {
  const peer = await wire(t, askingServer({ instructions: 'Ask.', icons: [{ src: 'data:,' }] }));
  const { result } = await peer.request('server/discover');
  assert.deepEqual([result.supportedVersions, result.instructions], [['2026-07-28'], 'Ask.']);
  assert.deepEqual(result._meta[`${KEY}serverInfo`], {
    name: 'asking',
    version: '1.0.0',
    icons: [{ src: 'data:,' }],
  });
  assert.equal(result.capabilities.prompts.listChanged, true);
});

test('unsound terms are refused', async (t) => {
  const peer = await wire(t, askingServer());
  const discover = async (_meta) => (await peer.request('server/discover', { _meta })).error;
  const changed = (key, value) => modernMeta(ALL, { [KEY + key]: value });
  for (const _meta of [
    undefined,
    changed('protocolVersion'),
    changed('clientCapabilities'),
    changed('logLevel', 'loud'),
  ])
    assert.equal((await discover(_meta)).code, -32602);
  const { data } = await discover(changed('protocolVersion', 'v999'));
  assert.deepEqual(data, { supported: ['2026-07-28'], requested: 'v999' });
});

test('the methods that the modern revision removed are not found', async (t) => {
  const peer = await wire(t, askingServer());
  for (const method of [
    'initialize',
    'ping',
    'logging/setLevel',
    'resources/subscribe',
    'resources/unsubscribe',
  ])
    assert.equal((await peer.request(method)).error.code, -32601, method);
});

test('a handler can choose its question and its key by what the client declared', async (t) => {
  const server = askingServer().tool('t', {}, async (_, { clientCapabilities, elicit, sample, log }) => {
    log('emergency', 'nobody asked for logs');
    if (!clientCapabilities.elicitation) return (await sample({ ...QUESTION, key: 'greeting' })).model;
    return (await elicit({ key: 'user_name', message: 'Name?', schema })).content.name;
  });
  const peer = await wire(t, server, { capabilities: { elicitation: {} } });
  const asked = await peer.call('t');
  assert.deepEqual(asked.result.inputRequests, {
    user_name: {
      method: 'elicitation/create',
      params: { mode: 'form', message: 'Name?', requestedSchema: schema },
    },
  });
  assert.equal(textOf(await peer.call('t', retry(asked, { user_name: accept('Ada') }))), 'Ada');
  const { result } = await peer.call('t', { _meta: modernMeta({ sampling: {} }) });
  assert.deepEqual(result.inputRequests, {
    greeting: { method: 'sampling/createMessage', params: QUESTION },
  });
  assert.deepEqual(
    peer.messages.filter(({ method }) => method),
    [],
  );
});
