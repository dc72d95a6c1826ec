// What handlers may give that an older revision has no room for, beyond the features of the matrix.
import assert from 'node:assert/strict';
import { connect, createServer } from 'wakeloop/mcp';
import { CONTENT, SAMPLE } from '../../fixtures/matrix/samples.js';
import { textOf } from '../support/host.js';
import { test } from '../support/suite.js';

const reply = (content) => ({ role: 'assistant', model: 'mock', content });

/** What `ask` gives a tool, whose client has these options. */
async function answerTo(t, ask, options) {
  const server = createServer({ name: 'asker', version: '1.0.0' }).tool('ask', {}, async (_args, ctx) =>
    JSON.stringify(await ask(ctx)),
  );
  const client = await connect(server, options);
  t.after(() => client.close());
  return JSON.parse(textOf(await client.callTool('ask')));
}

for (const protocol of ['2025-06-18', '2025-11-25', '2026-07-28']) {
  test(`a toolChoice is not sent to a client of ${protocol} that samples without tools`, async (t) => {
    const ask = (ctx) => ctx.sample({ ...SAMPLE, toolChoice: { mode: 'none' } });
    await assert.rejects(answerTo(t, ask, { protocol, onSample: () => reply(CONTENT.text) }), {
      code: -32021,
    });
  });
}

for (const [what, content, text] of [
  ['no block', [], ''],
  [
    'two texts',
    [
      { type: 'text', text: 'a' },
      { type: 'text', text: 'b' },
    ],
    'a\nb',
  ],
  ['a use of a tool', { type: 'tool_use', id: '1', name: 'add', input: {} }, '[tool_use]'],
]) {
  test(`a sample of ${what} reaches an older server as one text`, async (t) => {
    const options = { protocol: '2025-06-18', onSample: () => reply(content) };
    assert.deepEqual(await answerTo(t, (ctx) => ctx.sample(SAMPLE), options), reply({ type: 'text', text }));
  });
}

test("a root's _meta reaches only a server that knows it", async (t) => {
  const root = { uri: 'file:///project', _meta: { mine: true } };
  const rootsIn = (protocol) => answerTo(t, (ctx) => ctx.roots(), { protocol, onRoots: () => [root] });
  assert.deepEqual(await rootsIn('2025-06-18'), [root]);
  assert.deepEqual(await rootsIn('2025-03-26'), [{ uri: root.uri }]);
});

for (const [protocol, reads] of [
  ['2026-07-28', '1'],
  ['2025-11-25', '2'],
]) {
  test(`two reads of a resource with a caching hint leave its count at ${reads} in ${protocol}`, async (t) => {
    let count = 0;
    const server = createServer({ name: 'cached', version: '1.0.0' }).resource(
      'demo://count',
      { cache: { ttl: '1h' } },
      () => String(++count),
    );
    const client = await connect(server, { protocol });
    t.after(() => client.close());
    await client.readResource('demo://count');
    assert.equal((await client.readResource('demo://count')).contents[0].text, reads);
  });
}
