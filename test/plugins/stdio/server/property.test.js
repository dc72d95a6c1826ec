import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from '../../../support/suite.js';
import { ERAS, lines, MODERN, serve, textOf } from './driver.js';

const SEED = Number(process.env.SEED ?? 20_260_728);
const META = 'io.modelcontextprotocol/';

const INHERITED = ['__proto__', 'constructor', 'prototype', 'toString', 'valueOf', 'toJSON', 'then'];
const WORDS = [
  'echo',
  'mirror',
  'say',
  'notes://1',
  'notes://%',
  'notes://{id}',
  'ref/prompt',
  'ref/resource',
  'id',
  'text',
  'debug',
  '2026-07-28',
  '\ud800',
];
const word = fc.constantFrom(...WORDS, ...INHERITED);
const key = fc.constantFrom(
  ...INHERITED,
  'name',
  'value',
  'type',
  'uri',
  'text',
  'arguments',
  '_meta',
  'resourceSubscriptions',
  '\ud800',
  '%',
);
/** `fromEntries` makes `__proto__` a key like any other, as `JSON.parse` does. */
const objectOf = (keys, values) => fc.array(fc.tuple(keys, values), { maxLength: 4 }).map(Object.fromEntries);
const { odd } = fc.letrec((tie) => ({
  odd: fc.oneof(
    { maxDepth: 3 },
    word,
    fc.jsonValue({ maxDepth: 1 }),
    objectOf(key, tie('odd')),
    fc.array(tie('odd'), { maxLength: 2 }),
  ),
}));
const mostly = (sound) => fc.oneof({ arbitrary: sound, weight: 4 }, odd, fc.constant(undefined));
const absent = fc.constant(undefined);
const some = (fields) => fc.record(fields, { requiredKeys: [] });

const PARAMS = {
  'tools/call': {
    name: fc.constantFrom('echo', 'mirror'),
    arguments: objectOf(key, odd),
    requestState: absent,
    inputResponses: absent,
  },
  'prompts/get': { name: fc.constant('say'), arguments: objectOf(key, odd) },
  'resources/read': { uri: word },
  'resources/subscribe': { uri: word },
  'resources/unsubscribe': { uri: word },
  'completion/complete': {
    ref: some({ type: word, name: mostly(word), uri: mostly(word) }),
    argument: some({ name: word, value: word }),
    context: odd,
  },
  'subscriptions/listen': { notifications: some({ toolsListChanged: odd, resourceSubscriptions: odd }) },
  'logging/setLevel': { level: word },
  initialize: { protocolVersion: word, capabilities: odd },
  'tools/list': { cursor: absent },
  'resources/templates/list': { cursor: absent },
  'server/discover': {},
  ping: {},
  ['__proto__']: {},
};
const meta = objectOf(
  fc.constantFrom(
    'progressToken',
    '__proto__',
    ...['protocolVersion', 'clientCapabilities', 'clientInfo', 'logLevel'].map((name) => META + name),
  ),
  odd,
);

function nearValid(era) {
  const calls = Object.entries(PARAMS).map(([method, fields]) => {
    const params = fc.record(
      Object.fromEntries(Object.entries(fields).map(([name, sound]) => [name, mostly(sound)])),
    );
    return fc
      .tuple(params, fc.oneof({ arbitrary: fc.constant({}), weight: 3 }, meta))
      .map(([given, extra]) => {
        const sound = era.request(0, method, given);
        return { ...sound, params: { ...sound.params, _meta: { ...sound.params._meta, ...extra } } };
      });
  });
  const damage = fc.oneof(
    { arbitrary: fc.constant({}), weight: 4 },
    some({ jsonrpc: odd, method: odd, params: fc.oneof(odd, some({ _meta: odd })) }),
  );
  return fc.tuple(fc.oneof(...calls), damage).map(([request, changes]) => ({ ...request, ...changes }));
}

const noise = fc.oneof(
  fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes)),
  fc.json().map((text) => Buffer.from(text)),
  fc
    .record({
      jsonrpc: fc.constant('2.0'),
      method: fc.constantFrom('notifications/cancelled', 'notifications/initialized', ...INHERITED),
      params: some({ requestId: odd, reason: odd }),
    })
    .map((message) => Buffer.from(JSON.stringify(message))),
  some({ jsonrpc: fc.constant('2.0'), id: odd, result: odd, error: odd }).map((message) =>
    Buffer.from(JSON.stringify(message)),
  ),
);

for (const era of ERAS) {
  test(`among any bytes and JSON, each request gets exactly one reply, and none an internal error (${era.name})`, async (t) => {
    const samples = fc.sample(fc.tuple(noise, nearValid(era)), { seed: SEED, numRuns: 4000 });
    const requests = samples.map(([, request], index) => ({ ...request, id: `request ${index}` }));
    const server = serve(t);
    server.send(...era.opening);
    for (const [index, [bytes]] of samples.entries()) {
      server.child.stdin.write(Buffer.concat([bytes, Buffer.from(`\n${lines([requests[index]])}`)]));
    }
    const { code, stderr, messages, replyTo } = await server.finish(
      MODERN.call('last', 'echo', { text: 'alive' }),
    );
    const replies = new Map(requests.map(({ id }) => [id, []]));
    for (const message of messages) replies.get(message.id)?.push(message);
    const wrong = requests
      .map((request) => ({ request, replies: replies.get(request.id) }))
      .filter((each) => each.replies.length !== 1 || each.replies[0].error?.code === -32603);
    assert.deepEqual(
      wrong.slice(0, 6).map((each) => JSON.stringify(each)),
      [],
    );
    assert.doesNotMatch(stderr, /serves on after/);
    assert.deepEqual([code, textOf(replyTo('last'))], [0, 'alive']);
    assert.ok(messages.filter(({ result }) => result).length > 400);
  });
}
