import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { repoPath } from '../support/repo-path.js';
import { jsonLines, run, runNode } from '../support/child.js';
import { test } from '../support/suite.js';
import { tempFolder } from '../support/temp-folder.js';

const APP = repoPath('examples/host/app.js');
const page = readFileSync(repoPath('docs/start.md'), 'utf8');
const input = [...page.matchAll(/^ {2}'(.*"jsonrpc".*)'/gm)].map(([, line]) => `${line}\n`).join('');

function assertTwoReplies({ code, stdout, stderr }) {
  assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
  const [greeting, ...rest] = jsonLines(stdout);
  assert.equal(greeting.result.protocolVersion, '2025-03-26');
  assert.equal(greeting.result.serverInfo.name, 'concept');
  assert.deepEqual(rest, [{ jsonrpc: '2.0', id: 2, result: {} }]);
}

test("the host answers the manual's handshake with exactly two replies, from any folder", async (t) => {
  assertTwoReplies(await runNode([APP, 'mcp:cli', 'concept'], { input, cwd: tempFolder(t) }));
});

test('the tour calls both servers from any folder', async (t) => {
  const { code, stdout } = await runNode([APP, 'tour'], { cwd: tempFolder(t) });
  assert.equal(code, 0);
  assert.match(stdout, /echo: hello\n.*\n {2}get-schema: \(:Person\)/);
});

test("the manual's harness entry serves its first project from any folder", async (t) => {
  const files = [...page.matchAll(/^```ts file=(\S+)\n(.*?)^```/gms)].map(([, name, code]) => [name, code]);
  const project = tempFolder(t, Object.fromEntries(files), { link: ['wakeloop', 'zod'] });
  const { command, args } = JSON.parse(/^```json\n(.*?)^```/ms.exec(page)[1]).mcpServers.concept;
  const filledIn = args.map((arg) => arg.replace('/path/to/project', () => project));
  assertTwoReplies(await run(command, filledIn, { input, cwd: tempFolder(t) }));
});
