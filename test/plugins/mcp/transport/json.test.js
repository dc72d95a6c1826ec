import assert from 'node:assert/strict';
import { isMessage, parseJsonRpc, serializeJsonRpc } from '../../../../dist/plugins/mcp/plugin.js';
import { test } from '../../../support/suite.js';
import { until } from '../../../support/until.js';
import { onStdio } from '../../gateway/peer.js';
import { DONE, legacy, listen, modern } from '../../http/client/scripted-http.js';

const BIG = '9007199254740993';
/** The first two numbers round to the same double. */
const NUMBERS = `{"a":${BIG},"b":9007199254740992,"deep":[{"c":[-123456789012345678901234567890]}]}`;
const line = (result) => `{"jsonrpc":"2.0","id":1,"result":${result}}`;

test('numbers past 2^53 are plain numbers, and keep their digits until they are changed', () => {
  const message = parseJsonRpc(line(`{"data":${NUMBERS}}`));
  assert.deepEqual(message.result, { data: JSON.parse(NUMBERS) });
  assert.equal(serializeJsonRpc(message), line(`{"data":${NUMBERS}}`));
  message.result.data.a *= 2;
  assert.match(serializeJsonRpc(message), /"a":18014398509481984,/);
  message.result.data.a = 1n;
  assert.throws(() => serializeJsonRpc(message), TypeError);
});

test('a big id is read beside 5 million escapes', () => {
  const text = `{"jsonrpc":"2.0","id":${BIG},"result":{"text":"${'\\n'.repeat(5e6)}"}}`;
  assert.equal(parseJsonRpc(text).id, BigInt(BIG));
});

test('half a surrogate pair is written as U+FFFD, in keys too, and text that only looks like one is kept', () => {
  const result = { '\udc00': ['cut \ud83d', '\\\ud83d', '\\ud83d', '😀'] };
  assert.deepEqual(JSON.parse(serializeJsonRpc({ jsonrpc: '2.0', id: 1, result })).result, {
    '\ufffd': ['cut \ufffd', '\\\ufffd', '\\ud83d', '😀'],
  });
});

test('an empty list stands for an empty result, and a list with items does not', () => {
  const [empty, full] = ['[]', '[1]'].map((result) => parseJsonRpc(line(result)));
  assert.deepEqual([isMessage(empty), serializeJsonRpc(empty), isMessage(full)], [true, line('{}'), false]);
});

for (const [args, name] of [
  [['mcp:cli', 'a'], 'echo'],
  [['mcp:gateway'], 'a__echo'],
]) {
  for (const [era, server] of [
    ['legacy', modern],
    ['modern', legacy],
  ]) {
    test(`digits and whole characters cross ${args[0]} for a ${era} client`, async (t) => {
      const content = JSON.stringify([{ ...DONE.content[0], text: 'cut \ud83d' }]);
      const result = `{"content":${content},"structuredContent":${NUMBERS},"top":${BIG},"_meta":{"m":${BIG}}}`;
      const { url, seen } = await listen(
        t,
        server({
          'tools/list': ({ json }) =>
            json({ result: { tools: [{ name: 'echo', inputSchema: { type: 'object' } }] } }),
          'tools/call': ({ stream, message }) =>
            stream(`data: {"jsonrpc":"2.0","id":${message.id},"result":${result}}\n\n`).end(),
        }),
      );
      const { peer, child } = await onStdio(t, { a: { url } }, args, { era });
      let output = '';
      child.stdout.on('data', (chunk) => (output += chunk));
      peer.send = (message) =>
        child.stdin.write(
          `${JSON.stringify({ jsonrpc: '2.0', ...message }).replace('"NUMBERS"', NUMBERS)}\n`,
        );
      assert.equal(await peer.say(name, 'NUMBERS'), 'cut \ufffd');
      await until(() => output.includes('"top"'));
      for (const part of [NUMBERS, `"top":${BIG}`, `"m":${BIG}`]) assert.ok(output.includes(part), output);
      const { body } = seen.find(({ what }) => what === 'tools/call');
      assert.ok(body.includes(NUMBERS), body);
    });
  }
}

test('the limit of depth and the digits of a big number hold in a short, a long and a very long text', () => {
  for (const length of [0, 5000, 2 ** 20]) {
    const text = (data) => `{"jsonrpc":"2.0","id":1,"result":{"pad":"${'['.repeat(length)}","data":${data}}}`;
    for (const [open, close] of [
      ['[', ']'],
      ['{"a":', '}'],
    ]) {
      const nested = (levels, inner) => text(open.repeat(levels - 2) + inner + close.repeat(levels - 2));
      for (const inner of ['null', BIG]) {
        assert.equal(serializeJsonRpc(parseJsonRpc(nested(1000, inner))), nested(1000, inner));
        assert.throws(() => parseJsonRpc(nested(1001, inner)), /more than 1000 levels/);
      }
      assert.throws(() => parseJsonRpc(text(open.repeat(3000))), /more than 1000 levels/);
      assert.throws(() => parseJsonRpc(text(open)), SyntaxError);
    }
  }
});
