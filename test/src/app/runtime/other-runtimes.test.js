// Node poses as each runtime here. `npm run check:platforms` runs the real ones.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';

const BIN = new URL('../../../../dist/plugins/cli/bin.js', import.meta.url).href;

/** Runs `before`, and then the bin with `args`, in a new project. */
async function runBin(t, before, args, files) {
  const root = realpathSync(tempFolder(t, { 'main.mjs': `${before}; await import('${BIN}');`, ...files }));
  const running = promisify(execFile)(process.execPath, ['main.mjs', ...args], { cwd: root });
  running.child.stdin.end();
  return { root, ...(await running) };
}

test("on Deno, init's entry asks for the permissions that it needs", async (t) => {
  const { root, stdout } = await runBin(t, "process.versions.deno = '2'", ['init']);
  const { args } = JSON.parse(stdout).mcpServers.hello;
  assert.deepEqual(args.slice(0, 3), ['run', '--allow-all', join(root, 'main.mjs')]);
});

test("under Plug'n'Play, init's entry names the project's loaders", async (t) => {
  const files = { 'node_modules/pnpapi.js': '', 'node_modules/.pnp.loader.mjs': '' };
  const { root, stdout } = await runBin(t, "process.versions.pnp = '3'", ['init'], files);
  assert.deepEqual(JSON.parse(stdout).mcpServers.hello.args.slice(0, 4), [
    '--require',
    join(root, 'node_modules/pnpapi.js'),
    '--experimental-loader',
    pathToFileURL(join(root, 'node_modules/.pnp.loader.mjs')).href,
  ]);
});

test('a console that writes to the descriptor itself, as that of Bun does, is sent to stderr', async (t) => {
  const before = `
    import { writeSync } from 'node:fs';
    process.versions.bun = '1';
    console.log = console.write = (text) => writeSync(1, text)`;
  const config = "console.log('logged'); console.write('written'); export default {};";
  const { stdout, stderr } = await runBin(t, before, ['mcp:cli', 'none'], { 'mcp.config.mjs': config }).catch(
    (failure) => failure,
  );
  assert.equal(stdout, '');
  assert.match(stderr, /^logged\nwritten/);
});
