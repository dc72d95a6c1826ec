import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHttpHandler, nodeListener } from '../../../../dist/plugins/http/index.js';
import { createServer } from '../../../../dist/plugins/mcp/index.js';
import { test } from '../../../support/suite.js';
import { listen } from '../../http/server/endpoint.js';
import { guarded, project } from '../login/guarded.js';

const PROPERTIES = {
  text: { type: 'string', description: 'Any\x1b[2J text' },
  count: { type: 'integer', default: 3 },
  mode: { enum: ['fast', 'slow'] },
  where: { type: 'object', properties: { x: { type: 'number' } }, required: ['x'] },
  tags: { type: 'array', items: { type: 'string' } },
};
const said = (role, text) => ({ role, content: { type: 'text', text } });
const ANSWERS = {
  'tools/list': () => ({
    tools: ['echo', 'hang'].map((name) => ({
      name,
      description: 'Repeats',
      inputSchema: { type: 'object', properties: PROPERTIES },
    })),
  }),
  'tools/call': ({ name, arguments: given }, { signal }) =>
    new Promise((resolve) => {
      const answer = () => resolve({ content: [{ type: 'text', text: JSON.stringify(given) }] });
      if (name === 'echo') answer();
      else signal.addEventListener('abort', answer);
    }),
  'prompts/list': () => ({ prompts: [{ name: 'review', arguments: [{ name: 'code', required: true }] }] }),
  'prompts/get': ({ arguments: { code } }) => ({ messages: [said('user', code), said('assistant', 'Fine')] }),
};

/** An empty project, and the URL of a server with tools, resources and a prompt. */
async function desk(t) {
  const server = createServer({ name: 'desk', version: '1.0.0' });
  server.tool('echo', {}, () => '');
  server.prompt('review', {}, () => '');
  server.resource('notes://today', { name: 'today' }, () => 'Buy milk');
  server.resource('notes://logo', { name: 'logo', mimeType: 'image/png' }, () => Buffer.from('pixels'));
  server.use(({ method, params }, next, ctx) => ANSWERS[method]?.(params, ctx) ?? next());
  const handler = createHttpHandler(server);
  t.after(() => handler.close());
  const url = await listen(t, nodeListener(handler));
  const here = project(t, {});
  const save = (name, bytes) => writeFileSync(join(here.root, name), bytes);
  return { ...here, url, save, echo: (...words) => here.run('mcp:call', url, 'echo', ...words) };
}

test('a file gives its text however it was saved, typed by the schema', async (t) => {
  const { save, echo } = await desk(t);
  save('a.txt', Buffer.from('\ufeffé\r\nb\r\n', 'utf16le'));
  save('n', '\ufeff7\r\n');
  save('mode', 'fast\n');
  save('w.json', '{"x": 1}\n');
  const { stdout } = await echo('text=@a.txt', 'count=@n', 'mode=@mode', 'where=@./w.json', 'tags:=@n');
  const values = { text: 'é\nb\n', count: 7, mode: 'fast', where: { x: 1 }, tags: ['@n'] };
  assert.deepEqual(JSON.parse(stdout), values);
});

test('a value that names no file is sent as text, with a warning if it may be a path', async (t) => {
  const { echo } = await desk(t);
  const tags = ['@ada', '@@version', '@', '@ada see notes.md', '@types/node'];
  const { stdout, stderr } = await echo(...tags.map((tag) => `tags=${tag}`));
  assert.deepEqual(JSON.parse(stdout).tags, tags);
  assert.deepEqual(stderr.match(/no file "[^"]*"/g), ['no file "types/node"']);
});

test('a missing path, a large file and a file of the wrong type are refused', async (t) => {
  const { save, echo } = await desk(t);
  save('big', Buffer.alloc(5 * 2 ** 20, 'a'));
  save('key', 'hunter2');
  for (const [words, reason] of [
    [['text=@notes.txt'], /no such file.*text:=@notes.txt/],
    [['tags=@big', 'tags=@big'], /8 MiB in all/],
    [['count=@key'], /takes integer, not the text of "@key"/],
  ]) {
    const { code, stderr } = await echo(...words);
    assert.match(stderr, reason);
    assert.equal(code, 2);
  }
});

test('@- takes the value from stdin', async (t) => {
  const { start, url } = await desk(t);
  const command = start('mcp:call', url, 'echo', 'text=@-');
  command.child.stdin.end('piped\r\n');
  assert.equal(JSON.parse((await command.ended).stdout).text, 'piped\n');
});

test('--help describes the tool that it follows, and otherwise the command', async (t) => {
  const { run, echo } = await desk(t);
  const { code, stdout } = await echo('--help');
  assert.match(
    stdout,
    /Repeats[^]*Any\\x1b\[2J text\n {2}count: integer \(default 3\)\n {2}mode: "fast" \| "slow"/,
  );
  assert.match(stdout, /^ {4}x: number \(required\)/m);
  assert.equal(code, 0);
  assert.match((await run('mcp:call', '--help')).stdout, /^Usage: .*mcp:call/);
});

test('--timeout ends a call, and a bad one is refused', async (t) => {
  const { run, url, echo } = await desk(t);
  const [late, bad] = await Promise.all([
    run('mcp:call', url, 'hang', '--timeout', '50'),
    echo('--timeout=soon'),
  ]);
  assert.match(late.stderr, /within --timeout \(50 ms\)/);
  assert.match(bad.stderr, /--timeout must be a duration/);
  assert.deepEqual([late.code, bad.code], [1, 2]);
});

test('mcp:read prints text, saves a blob, and names the nearest URI', async (t) => {
  const { run, url, root } = await desk(t);
  const read = (...args) => run('mcp:read', url, ...args);
  const [text, blob, typo] = await Promise.all([
    read('notes://today'),
    read('notes://logo', '--save', 'out'),
    read('notes://todya'),
  ]);
  assert.equal(text.stdout, 'Buy milk\n');
  assert.match(blob.stdout, /^\[blob notes:\/\/logo, image\/png, 6 B: saved as/);
  assert.equal(readFileSync(join(root, 'out/blob-1.png'), 'utf8'), 'pixels');
  assert.match(typo.stderr, /Did you mean "notes:\/\/today"/);
  assert.equal(typo.code, 2);
});

test('mcp:prompt sends strings, prints each role, and names the nearest prompt', async (t) => {
  const { run, url } = await desk(t);
  const get = (...args) => run('mcp:prompt', url, ...args);
  const [text, typo, bare] = await Promise.all([get('review', 'code=7'), get('reveiw'), get('review')]);
  assert.equal(text.stdout, '[user]\n7\n[assistant]\nFine\n');
  assert.match(typo.stderr, /Did you mean "review"/);
  assert.match(bare.stderr, /Missing "code"/);
  assert.deepEqual([text.code, typo.code, bare.code], [0, 2, 2]);
});

test('a URL stands for a name, and neither its query nor its password is shown', async (t) => {
  const { run, start, url, root } = await desk(t);
  const keyed = `${url}?k=hunter2`;
  const relay = start('mcp:cli', keyed, '--trace', 'trace');
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
  relay.child.stdin.end(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`);
  const results = await Promise.all([
    relay.ended,
    run('mcp:list', keyed),
    run('mcp:doctor', keyed),
    run('mcp:list', url.replace('//', '//ada:hunter2@')),
  ]);
  const [relayed, list, doctor, refused] = results.map(({ stdout, stderr }) => stdout + stderr);
  assert.match(relayed, /"name":"desk"/);
  assert.match(list, /connected/);
  assert.ok(doctor.includes(url));
  assert.match(refused, /has a user or a password/);
  assert.doesNotMatch(
    relayed + list + doctor + refused + readFileSync(join(root, 'trace'), 'utf8'),
    /hunter2/,
  );
});

test('a call to a URL uses the tokens of a login to that URL', async (t) => {
  const { url, root, run, logIn } = await guarded(t);
  writeFileSync(join(root, 'mcp.config.mjs'), 'export default {};');
  assert.ok((await run('mcp:call', url, 'whoami')).stderr.includes(`mcp:login ${url}`));
  await logIn(url);
  assert.match((await run('mcp:call', url, 'whoami')).stdout, / read/);
});

test('mcp:http repeats nothing of a URL that it refuses', async (t) => {
  const { run, url } = await desk(t);
  const { code, stderr } = await run(
    'mcp:http',
    `${url.replace('//', '//ada:hunter2@')}?k=hunter2`,
    '--port=0',
  );
  assert.doesNotMatch(stderr, /hunter2/);
  assert.equal(code, 1);
});
