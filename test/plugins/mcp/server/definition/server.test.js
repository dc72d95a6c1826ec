import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { createServer, result, RpcError } from '../../../../../dist/plugins/mcp/index.js';
import { repoPath } from '../../../../support/repo-path.js';
import { test } from '../../../../support/suite.js';
import { textOf } from '../../../stdio/server/driver.js';
import { ERAS, wire } from '../wire.js';

const peers = createRequire(repoPath('peers/package.json'));
const [v, { toStandardJsonSchema }, { type }] = await Promise.all(
  ['valibot', '@valibot/to-json-schema', 'arktype'].map(
    (name) => import(pathToFileURL(peers.resolve(name)).href),
  ),
);

const server = (options) => createServer({ name: 's', version: '1', ...options });
const PLAIN = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
const N = z.object({ n: z.number() });

for (const [library, schema] of Object.entries({
  zod: N,
  valibot: toStandardJsonSchema(v.object({ n: v.number() })),
  arktype: type({ n: 'number' }),
  'JSON Schema': PLAIN,
  'draft-07': { $schema: 'http://json-schema.org/draft-07/schema#', ...PLAIN },
})) {
  test(`a ${library} schema is listed, and judges arguments and output`, async (t) => {
    const half = ({ n }) => ({ n: n % 2 ? 'odd' : n / 2 });
    const peer = await wire(t, server().tool('half', { input: schema, output: schema }, half));
    const [{ inputSchema, outputSchema }] = (await peer.request('tools/list')).result.tools;
    assert.deepEqual([inputSchema.properties, outputSchema.properties], [PLAIN.properties, PLAIN.properties]);
    const call = (n) => peer.call('half', { arguments: { n } });
    const good = await call(4);
    assert.deepEqual([good.result.structuredContent, textOf(good)], [{ n: 2 }, '{"n":2}']);
    const bad = await call('4');
    assert.equal(bad.result.isError, true);
    assert.match(textOf(bad), /^Invalid arguments for half: n: /);
    assert.match(textOf(await call(3)), /does not match the tool's output schema: n: /);
  });
}

test('a plain schema is read by the rules of its own draft', async (t) => {
  const input = {
    definitions: { n: { type: 'number' } },
    properties: { n: { $ref: '#/definitions/n', maximum: 1 } },
    additionalProperties: false,
  };
  const old = { $schema: 'http://json-schema.org/draft-07/schema#', ...input };
  const peer = await wire(
    t,
    server()
      .tool('new', { input }, () => 'ok')
      .tool('old', { input: old }, () => 'ok'),
  );
  assert.match(textOf(await peer.call('new', { arguments: { n: 2 } })), /^Invalid arguments/);
  assert.equal(textOf(await peer.call('old', { arguments: { n: 2 } })), 'ok');
  assert.match(textOf(await peer.call('old', { arguments: { x: 2 } })), /x: Not allowed/);
});

test('a plain output schema judges the value as it is sent', async (t) => {
  const output = { type: 'object', properties: { at: { type: 'string' }, note: { type: 'string' } } };
  const peer = await wire(
    t,
    server().tool('t', { output }, () => ({ at: new Date(0), note: undefined })),
  );
  assert.deepEqual((await peer.call('t')).result.structuredContent, { at: '1970-01-01T00:00:00.000Z' });
});

test('only the first ten flaws of the arguments are told', async (t) => {
  const peer = await wire(t, server().tool('t', { input: z.object({ all: z.array(z.string()) }) }, String));
  assert.match(
    textOf(await peer.call('t', { arguments: { all: Array(12).fill(0) } })),
    /all\.9: .*; and 2 more$/,
  );
});

const content = [{ type: 'text', text: 'whole' }];
for (const [what, output, handler, expected, isError] of [
  ['a whole result', undefined, () => ({ content }), /^whole$/],
  ['a marked result', N, () => result({ content, structuredContent: { n: 1 } }), /^whole$/],
  ['a marked error with no structure', N, () => result({ content, isError: true }), /^whole$/, true],
  ['a marked result with no structure', N, () => result({ content }), /must return a value/, true],
  ['nothing for an open schema', z.any(), () => {}, /must return a value/, true],
  ['a number', undefined, () => 7, /must return a string.*not 7/, true],
  ['an unsound item', undefined, async () => ({ content: [{ type: 'text' }] }), /sound items/, true],
  ['a rejection', undefined, () => Promise.reject(new Error('boom')), /^boom$/, true],
]) {
  test(`a tool that gives ${what} ${isError ? 'fails' : 'succeeds'}`, async (t) => {
    const reply = await (await wire(t, server().tool('t', { output }, handler))).call('t');
    assert.match(textOf(reply), expected);
    assert.equal(reply.result.isError, isError);
  });
}

for (const [fault, define, message] of [
  ['no version', () => createServer({ name: 's' }), /needs a name and a version/],
  ['a misspelt option', () => server({ pageSzie: 1 }), /pageSzie/],
  ['a page of no items', () => server({ pageSize: 0 }), /pageSize/],
  ['icons with no src', () => server({ icons: [{}] }), /icons/],
  ['a bad cache hint', () => server({ cache: { ttl: 'soon' } }), /cache\.ttl/],
  ['an empty name', () => server().tool('', {}, String), /not empty/],
  ['no handler', () => server().tool('t', String), /"t".*handler/],
  ['one name twice', () => server().prompt('p', {}, String).prompt('p', {}, String), /"p".*already/],
  ['bare fields', () => server().tool('t', { input: { n: z.number() } }, String), /z\.object/],
  ['a schema that is text', () => server().tool('t', { input: 'n' }, String), /must be an object/],
  [
    'an input that is no object',
    () => server().tool('t', { input: z.string() }, String),
    /describe an object/,
  ],
  ['bare valibot', () => server().tool('t', { input: v.object({}) }, String), /toStandardJsonSchema/],
  ['zod/mini', () => server().tool('t', { input: mini.object({}) }, String), /not zod\/mini/],
  ['a URI with no scheme', () => server().resource('notes', {}, String), /scheme/],
  ['a method of the protocol', () => server().method('tools/call', {}, String), /owns that name/],
]) {
  test(`a definition with ${fault} is refused`, () => assert.throws(define, message));
}

function library() {
  const many = Array.from({ length: 150 }, (_, n) => `n${n}`);
  const input = z.object({
    tone: z.enum(['Warm', 'cold']).meta({ title: 'Tone', description: 'How' }),
    to: z.string().optional(),
  });
  return server()
    .tool('refuse', {}, () => Promise.reject(new RpcError(-1, 'refused')))
    .prompt(
      'greet',
      { input, complete: { to: (typed, { tone }) => [`${typed} ${tone}`] } },
      ({ tone }) => tone,
    )
    .prompt('whole', {}, () => ({ messages: [{ role: 'assistant', content: content[0] }] }))
    .prompt('wrong', { complete: { a: () => [1] } }, () => 7)
    .resource('a://notes/{id}', { complete: { id: many } }, ({ id }) => (id === 'gone' ? undefined : id))
    .resource('a://notes/bytes', { mimeType: 'x/y' }, () => Uint8Array.of(1, 2, 3))
    .resource('a://whole', {}, (_variables, _ctx, uri) => ({ contents: [{ uri, text: 'whole' }] }))
    .resource('a://wrong', {}, () => 7)
    .method('acme/double', { input: N.strict() }, ({ n }) => ({ n: n * 2 }))
    .method('acme/quiet', {}, () => {})
    .method('acme/wrong', {}, () => 7);
}

const prompt = (name) => ({ type: 'ref/prompt', name });
const completing = (ref, name, value, context) => [
  'completion/complete',
  { ref, argument: { name, value }, context },
];

for (const era of ERAS) {
  test(`${era}: prompts, resources, completions and custom methods are answered`, async (t) => {
    const peer = await wire(t, library(), { era });
    const ask = async (...request) => (await peer.request(...request)).result;
    const read = async (uri) => (await ask('resources/read', { uri })).contents;
    const complete = async (...args) => (await ask(...completing(...args))).completion;
    assert.deepEqual((await ask('prompts/list')).prompts[0].arguments, [
      { name: 'tone', title: 'Tone', description: 'How', required: true },
      { name: 'to', required: false },
    ]);
    assert.equal(
      (await ask('prompts/get', { name: 'greet', arguments: { tone: 'cold' } })).messages[0].content.text,
      'cold',
    );
    assert.equal((await ask('prompts/get', { name: 'whole' })).messages[0].role, 'assistant');
    assert.equal((await ask('resources/list')).resources.length, 3);
    assert.equal((await ask('resources/templates/list')).resourceTemplates[0].uriTemplate, 'a://notes/{id}');
    assert.deepEqual(await read('a://notes/a%20b'), [{ uri: 'a://notes/a%20b', text: 'a b' }]);
    assert.deepEqual(await read('a://notes/bytes'), [
      { uri: 'a://notes/bytes', mimeType: 'x/y', blob: 'AQID' },
    ]);
    assert.deepEqual(await read('a://whole'), [{ uri: 'a://whole', text: 'whole' }]);
    assert.deepEqual((await complete(prompt('greet'), 'tone', 'w')).values, ['Warm']);
    assert.deepEqual((await complete(prompt('greet'), 'to', 'A', { arguments: { tone: 'cold' } })).values, [
      'A cold',
    ]);
    assert.deepEqual((await complete(prompt('greet'), 'constructor', '')).values, []);
    const { values, total, hasMore } = await complete(
      { type: 'ref/resource', uri: 'a://notes/{id}' },
      'id',
      'n',
    );
    assert.deepEqual([values.length, total, hasMore], [100, 150, true]);
    assert.equal((await ask('acme/double', { n: 2 })).n, 4);
    assert.ok(await ask('acme/quiet'));
  });

  test(`${era}: a bad request or a wrong return gets its code and its cause`, async (t) => {
    const peer = await wire(t, library(), { era });
    const notFound = era === 'legacy' ? -32002 : -32602;
    for (const [method, params, code, message] of [
      ['tools/call', { name: 'refuse' }, -1, /refused/],
      ['tools/call', { name: 'refus' }, -32602, /"refus".*refuse/],
      ['tools/call', {}, -32602, /Name the tool/],
      ['tools/call', { name: 'refuse', arguments: [] }, -32602, /must be an object/],
      ['tools/list', { cursor: 'x' }, -32602, /cursor/],
      ['prompts/get', { name: 'greet' }, -32602, /greet: tone/],
      ['prompts/get', { name: 'wrong' }, -32603, /must return/],
      ['resources/read', {}, -32602, /"uri"/],
      ['resources/read', { uri: 'a://none' }, notFound, /no resource/],
      ['resources/read', { uri: 'a://notes/gone' }, notFound, /no resource/],
      ['resources/read', { uri: 'a://wrong' }, -32603, /must return/],
      [...completing(prompt('greet'), 'tone'), -32602, /"argument"/],
      [...completing(prompt('wrong'), 'a', ''), -32603, /array of strings/],
      ['acme/double', { n: '2' }, -32602, /Invalid params: n/],
      ['acme/wrong', {}, -32603, /must return an object/],
      ['acme/none', {}, -32601, /not known/],
    ]) {
      const { error } = await peer.request(method, params);
      assert.match(error.message, message);
      assert.equal(error.code, code, error.message);
    }
  });

  test(`${era}: cache hints are sent only where the revision has them`, async (t) => {
    const hinted = server({ cache: { ttl: '1m', scope: 'public' } })
      .resource('a://kept', { cache: { ttl: '2s' } }, () => '')
      .resource('a://fresh', {}, () => '');
    const peer = await wire(t, hinted, { era });
    for (const [method, params, hint] of [
      ['tools/list', {}, [60_000, 'public']],
      ['resources/read', { uri: 'a://kept' }, [2000, 'private']],
      ['resources/read', { uri: 'a://fresh' }, [0, 'private']],
    ]) {
      const { ttlMs, cacheScope } = (await peer.request(method, params)).result;
      assert.deepEqual([ttlMs, cacheScope], era === 'modern' ? hint : [undefined, undefined]);
    }
  });
}

test('pages neither skip nor repeat an entry while others come and go', async (t) => {
  const paged = server({ pageSize: 2 });
  for (const name of 'abcde') paged.tool(name, {}, String);
  const peer = await wire(t, paged);
  const page = async (cursor) => (await peer.request('tools/list', { cursor })).result;
  const first = await page();
  for (const name of 'abc') paged.removeTool(name);
  paged.tool('f', {}, String);
  const second = await page(first.nextCursor);
  const third = await page(second.nextCursor);
  assert.deepEqual(
    [first, second, third].map(({ tools }) => tools.map(({ name }) => name).join('')),
    ['ab', 'de', 'f'],
  );
  assert.equal(third.nextCursor, undefined);
});
