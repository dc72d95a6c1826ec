import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ERAS, scriptedClient, textOf } from '../../../support/host.js';
import { test } from '../../../support/suite.js';
import { GREETINGS, isExplained, puppetClient } from './puppet.js';

const KEYS =
  `content contents tools nextCursor ttlMs resultType inputRequests requestState method params _meta uri
  progressToken progress requestId notifications message requestedSchema properties mode messages maxTokens code data
  name capabilities serverInfo supportedVersions protocolVersion io.modelcontextprotocol/subscriptionId toString`.split(
    /\s+/,
  );
const METHODS =
  `ping roots/list elicitation/create sampling/createMessage notifications/progress notifications/cancelled
  notifications/message notifications/resources/updated notifications/tools/list_changed
  notifications/subscriptions/acknowledged constructor`.split(/\s+/);

/** JSON that is made of the protocol's own words, so that it gets past the first check. */
const { fields, value } = fc.letrec((tie) => ({
  fields: fc.dictionary(fc.constantFrom(...KEYS), tie('value'), { maxKeys: 5, noNullPrototype: true }),
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      null,
      true,
      0,
      -1,
      1e300,
      '',
      '$id',
      'input_required',
      'complete',
      '2026-07-28',
      ...METHODS,
    ),
    fc.jsonValue({ maxDepth: 1 }),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('fields'),
  ),
}));
const usually = (usual) => fc.oneof({ arbitrary: usual, weight: 5 }, { arbitrary: value, weight: 1 });
const envelope = { jsonrpc: usually(fc.constant('2.0')), id: usually(fc.constant('$id')) };
const request = { method: usually(fc.constantFrom(...METHODS)), params: usually(fields) };
const nearMessage = fc.oneof(
  fc.record({ ...envelope, result: usually(fields) }),
  fc.record({
    ...envelope,
    error: usually(fc.record({ code: usually(fc.integer()), message: value, data: value })),
  }),
  fc.record({ ...envelope, ...request }),
  fc.record({ jsonrpc: envelope.jsonrpc, ...request }),
);
const OUTPUTS = {
  bytes: fc
    .uint8Array({ maxLength: 200, size: 'max' })
    .map((bytes) => ({ bytes: Buffer.from(bytes).toString('hex') })),
  JSON: fc
    .oneof(fc.jsonValue(), nearMessage, nearMessage, fc.array(nearMessage, { maxLength: 3 }))
    .map((json) => ({ stdout: `${JSON.stringify(json)}\n` })),
  'broken messages': fc.tuple(nearMessage, fc.nat(80), fc.string()).map(([json, at, text]) => ({
    stdout: JSON.stringify(json).slice(0, at) + text + JSON.stringify(json).slice(at + 1),
  })),
};

for (const era of ERAS) {
  for (const [kind, output] of Object.entries(OUTPUTS)) {
    test(`arbitrary ${kind} from a ${era} server can cost the call under way, and nothing more`, async (t) => {
      const handlers = { onRoots: () => [], onElicit: () => ({ action: 'accept' }) };
      const { client, steps, logs, pids } = await scriptedClient(t, { era }, { client: handlers });
      const property = fc.asyncProperty(fc.array(output, { minLength: 1, maxLength: 4 }), async (noise) => {
        // The error ends the round trips that the noise may ask for.
        const outcome = steps([...noise, { stdout: '\n' }, { error: -32603 }], {
          onProgress() {},
          signal: t.signal,
        });
        await outcome.catch((error) => assert.ok(isExplained(error), error));
        await client.request('ping').catch((error) => assert.ok(isExplained(error), error));
      });
      await fc.assert(property, { seed: 4, numRuns: 100 });
      assert.equal(textOf(await client.callTool('echo', { message: 'alive' })), 'alive');
      assert.deepEqual([logs.error, pids().length], [[], 1]);
    });
  }

  test(`any greeting and any list from a ${era} server give a value or an error that explains itself`, async (t) => {
    const [[method, greeting]] = Object.entries(GREETINGS[era]);
    const property = fc.asyncProperty(fields, fields, async (oddities, page) => {
      const results = {
        [method]: { ...greeting, ...oddities },
        'tools/list': { ...page, requestState: null },
      };
      const { app, client, clock, logs } = await puppetClient(t, { era, results });
      await client.listTools().catch((error) => assert.ok(isExplained(error), error));
      await app.close();
      assert.deepEqual([clock.pending, logs.error], [0, []]);
    });
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });
}
