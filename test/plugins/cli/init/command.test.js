import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { jsonLines, run, runNode } from '../../../support/child.js';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { BIN, lines, MODERN, POSIX, textOf } from '../../stdio/server/driver.js';
import { wakeloop } from '../project.js';

const link = ['wakeloop'];

async function assertHarnessWorks(t, printed) {
  const { command, args } = JSON.parse(printed).mcpServers.hello;
  const input = lines([MODERN.call(1, 'greet', { name: 'harness' })]);
  const { stdout } = await run(command, args, { cwd: tempFolder(t), input });
  assert.deepEqual(jsonLines(stdout).map(textOf), ['Hello, harness!']);
}

for (const [kind, files] of Object.entries({
  'no package.json': {},
  'a CommonJS package': { 'package.json': { type: 'commonjs' } },
  'an ES module package': { 'package.json': { type: 'module' } },
})) {
  test(`the starter answers a call with ${kind}`, async (t) => {
    const root = tempFolder(t, files, { link });
    assert.equal((await wakeloop(root, 'init')).code, 0);
    const { code, stdout, stderr } = await wakeloop(root, 'mcp:call', 'hello', 'greet', 'name=Ada');
    assert.deepEqual({ code, stdout, stderr }, { code: 0, stdout: 'Hello, Ada!\n', stderr: '' });
  });
}

test('the printed entry works from any folder, and --json prints nothing else', async (t) => {
  const { stdout, stderr } = await wakeloop(tempFolder(t, {}, { link }), 'init', '--json');
  assert.equal(stderr, '');
  await assertHarnessWorks(t, stdout);
});

test('it names a page of the package that says how to publish the starter', async (t) => {
  const root = tempFolder(t, {}, { link });
  const [, page] = /^To publish it.* (\S+\.md)$/m.exec((await wakeloop(root, 'init')).stderr);
  assert.match(readFileSync(join(root, page), 'utf8'), /^## Publishing$/m);
});

test('a host app has the commands, and its entry starts that app', async (t) => {
  const app = `
    import { App } from 'wakeloop';
    import { cliProvider } from 'wakeloop/cli';
    await new App({ root: import.meta.dirname }).register(cliProvider()).run(process.argv.slice(2));`;
  const cwd = tempFolder(t, { 'app.mjs': app }, { link });
  await assertHarnessWorks(t, (await runNode(['app.mjs', 'init'], { cwd })).stdout);
  assert.match((await runNode(['app.mjs', 'mcp:list'], { cwd })).stdout, /^hello +connected/m);
});

test('no file is written over, and no config gets a twin', async (t) => {
  const files = {
    'mcp.config.json': '{}',
    'stdio.config.mjs': 'export default {};',
    'servers/hello.ts': 'mine',
  };
  const root = tempFolder(t, files, { link });
  const before = readdirSync(root);
  const { code, stderr } = await wakeloop(root, 'init');
  assert.equal(code, 0);
  assert.deepEqual(readdirSync(root), before);
  for (const [file, text] of Object.entries(files))
    assert.equal(readFileSync(join(root, file), 'utf8'), text);
  assert.match(stderr, /kept +mcp\.config\.json[^]*Add this to .*serve: \{ hello: /);
});

test(
  'a link that leads nowhere is not written through',
  async (t) => {
    const root = tempFolder(t, {}, { link });
    symlinkSync(join(root, 'elsewhere'), join(root, 'stdio.config.ts'));
    assert.match((await wakeloop(root, 'init')).stderr, /kept +stdio\.config\.ts/);
    assert.ok(!existsSync(join(root, 'elsewhere')));
  },
  POSIX,
);

test('it says when it hides .mcp.json, and when wakeloop is not installed', async (t) => {
  const { stderr } = await wakeloop(tempFolder(t, { '.mcp.json': { mcpServers: {} } }), 'init');
  assert.match(stderr, /in place of \.mcp\.json/);
  assert.match(stderr, /import wakeloop, so install it.*npm install /);
});

test('a file where the folder should be is a failure that names it', async (t) => {
  const { code, stderr } = await wakeloop(tempFolder(t, { servers: '' }), 'init');
  assert.equal(code, 1);
  assert.match(stderr, /Cannot write .*hello\.ts: /);
});

test('a config that cannot find wakeloop says how to install it, with no stack', async (t) => {
  for (const file of ['mcp.config.ts', 'mcp.config.mjs']) {
    const cwd = tempFolder(t, { [file]: "import 'wakeloop/mcp'; export default {};" });
    const env = { HOME: cwd, WAKELOOP_HOME: cwd, NODE_PATH: undefined };
    const { code, stderr } = await runNode([BIN, 'mcp:list'], { cwd, env });
    assert.equal(code, 1);
    assert.match(stderr, /wakeloop is not installed.*npm install /);
    assert.doesNotMatch(stderr, /^ +at /m);
  }
});
