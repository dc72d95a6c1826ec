import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { jsonLines, runNode, startNode } from '../../../support/child.js';
import { repoPath } from '../../../support/repo-path.js';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { listen, modernRequest } from './endpoint.js';

const command = (root, ...args) => [repoPath('dist/plugins/cli/bin.js'), 'mcp:http', '--root', root, ...args];
const project = (t, files) =>
  tempFolder(t, {
    'mcp.config.json': JSON.stringify({ serve: { one: repoPath('fixtures/conformance/server.js') } }),
    ...files,
  });

test('mcp:http prints its URL, obeys http.config, traces, and ends its streams on SIGTERM', async (t) => {
  const root = project(t, { 'http.config.json': '{ "token": "secret" }' });
  const trace = join(root, 'trace.jsonl');
  const served = startNode(t, command(root, 'one', '--port', '0', '--trace', trace));
  const [url] = await served.printed(/http:\/\/127\.0\.0\.1:\d+\/mcp/, 'stderr');
  assert.deepEqual([(await fetch(url)).status, (await fetch(`${url}/other`)).status], [401, 404]);
  const given = { headers: { authorization: 'Bearer secret' } };
  const stream = await fetch(modernRequest(url, 'subscriptions/listen', { notifications: {} }, given));
  served.child.kill('SIGTERM');
  assert.match(await stream.text(), /acknowledged[^]*"result"/);
  assert.deepEqual([(await served.ended).code, served.stdout], [143, '']);
  assert.deepEqual(
    jsonLines(readFileSync(trace, 'utf8')).map(({ direction }) => direction),
    ['in', 'out', 'out'],
  );
});

test('mcp:http refuses to start off loopback with no token or hook', async (t) => {
  // No server has this name, so even a broken guard would not listen.
  const { code, stderr } = await runNode(command(tempFolder(t), 'absent', '--host', '0.0.0.0'));
  assert.equal(code, 1);
  assert.match(stderr, /Set token, authenticate or middleware/);
});

test('mcp:http says why it cannot use a port', async (t) => {
  const root = project(t);
  const { port } = new URL(await listen(t, () => {}));
  const [taken, senseless] = await Promise.all(
    [port, '70000'].map((n) => runNode(command(root, 'one', '--port', n))),
  );
  assert.deepEqual([taken.code, senseless.code], [1, 2]);
  assert.match(taken.stderr, /EADDRINUSE.*Choose another --port/);
  assert.match(senseless.stderr, /--port must be/);
  assert.match((await runNode(command(root, 'one', '8080'))).stderr, /Unexpected argument "8080"/);
});

test('mcp:http serves on after a rejection that a tool left behind', async (t) => {
  const config = `
    import { createServer } from 'wakeloop/mcp';
    const sloppy = () => (Promise.reject(new Error('Left behind.')), 'done');
    export default { serve: { one: createServer({ name: 'one', version: '1' }).tool('sloppy', {}, sloppy) } };`;
  const root = tempFolder(t, { 'mcp.config.mjs': config }, { link: ['wakeloop'] });
  const served = startNode(t, command(root, 'one', '--port', '0'));
  const [url] = await served.printed(/http:\S+/, 'stderr');
  const call = async () => (await fetch(modernRequest(url, 'tools/call', { name: 'sloppy' }))).text();
  await call();
  await served.printed(/serves on after a rejection.*Left behind/, 'stderr');
  assert.match(await call(), /"done"/);
});

test('mcp:http warns of a token from a variable that is not set', async (t) => {
  const root = tempFolder(t, { 'http.config.mjs': 'export default { token: process.env.NO_SUCH_TOKEN };' });
  const { stderr } = await runNode(command(root, 'absent', '--port', '0'));
  assert.match(stderr, /http\.config\.mjs: token is undefined/);
});
