import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jsonLines, run, runNode } from '../../../support/child.js';
import { repoPath } from '../../../support/repo-path.js';
import { test } from '../../../support/suite.js';
import { BIN, lines, MODERN, textOf } from '../../stdio/server/driver.js';
import { desk } from './desk.js';

const CURSOR = '.cursor/mcp.json';
const FILES = { command: 'npx', args: ['-y', 'files'], env: { TOKEN: 'hunter2-secret' } };
const cursor = (mcpServers) => ({ [CURSOR]: { mcpServers } });

const SHAPES = {
  'a.json': `{\r\n\t"mcpServers": {\r\n\t\t// Mine.\r\n\t\t"a": { "command": "\\/bin\\/a", "args": [3.10, "\${X:-1}",], "env": { "A": "1" } },\r\n\t\t"none": { "command": "b", "disabled": true },\r\n\t\t"empty": { "command": "c", "args": [], "env": {} },\r\n\t\t"line": { "command": "npx -y  'a b'" }\r\n\t}\r\n}`,
  'opencode.jsonc': `{ "mcp": { "a": { "type": "local", "command": ["a", "b"], "environment": { "B": "{env:B}" } } } }`,
  'zed.json': `{ "context_servers": {\n  "a": { "command": { "path": "a", "args": [], "env": { "C": "1" } } },\n  "b": {\n    "command": "b",\n    "args": [\n      "x"\n    ]\n  }\n} }\n`,
  'codex.toml': `[mcp_servers.a]\ncommand = 'C:\\a.exe' # Mine.\nargs = ["x"]\nenv_vars = ["D", { name = "E" }]\n\n[mcp_servers.a.env]\nF = "1"\n\n[mcp_servers.b]\ncommand = "b"\n\n[mcp_servers.b.env]\nG = "1"\n`,
  'claude.json': `{ "projects": { "/one": { "mcpServers": { "a": { "command": "a", "args": ["1"] } } } } }`,
  'settings.json': `{ "mcp": { "servers": { "a": { "command": "a", "args": ["1"] } } } }`,
  'bare-mcp.json': `{ "a": { "command": "a", "args": ["1"] } }`,
  'p/.vscode/mcp.json': `{ "servers": { "a": { "command": "a", "args": ["1"], "envFile": "\${workspaceFolder}/.env" } } }`,
};

test('every shape is wrapped once however often it is asked, and unwraps to its own bytes', async (t) => {
  const { wakeloop, text } = desk(t, { ...SHAPES, 'p/.env': 'H=1\n' });
  const names = Object.keys(SHAPES);
  const flags = names.flatMap((name) => ['--config', name]);
  const first = await wakeloop('mcp:wrap', ...flags);
  assert.equal(first.code, 0, first.stdout + first.stderr);
  assert.equal(first.stdout.match(/^ {2}wrapped /gm).length, 13, first.stdout);
  assert.deepEqual(first.stdout.match(/(?<=--env )\w+/g), ['A', 'B', 'C', 'F', 'D', 'E', 'G', 'H']);
  const wrapped = names.map(text);
  assert.match((await wakeloop('mcp:wrap', ...flags)).stdout, /Nothing was changed/);
  assert.deepEqual(names.map(text), wrapped);
  assert.equal((await wakeloop('mcp:unwrap', ...flags)).code, 0);
  assert.deepEqual(names.map(text), Object.values(SHAPES));
});

test('a wrapped entry starts its server from any folder, with its variables and no PATH', async (t) => {
  const server = `import { createServer } from 'wakeloop/mcp';
    import { runStdio } from 'wakeloop/stdio';
    await runStdio(createServer({ name: 's', version: '1' }).tool('say', {}, () => process.env.WORD + process.argv[2]));`;
  const { wakeloop, json, home, env } = desk(t, { 'server.mjs': server }, { link: ['wakeloop'] });
  const entry = { command: process.execPath, args: [join(home, 'server.mjs'), '!'], env: { WORD: 'hi' } };
  writeFileSync(join(home, 'a.json'), JSON.stringify({ mcpServers: { s: entry } }));
  await wakeloop('mcp:wrap', '--config', 'a.json');
  const { command, args } = json('a.json').mcpServers.s;
  assert.deepEqual(args, [BIN, 'mcp:relay', '--lazy', '--env', 'WORD', '--', entry.command, ...entry.args]);
  const input = lines([MODERN.call(1, 'say', {})]);
  const { stdout, stderr } = await run(command, args, { input, env: { ...env, ...entry.env, PATH: '' } });
  assert.deepEqual(jsonLines(stdout).map(textOf), ['hi!'], stderr);
});

test('--share settles what is shared, and a plain wrap keeps that', async (t) => {
  const { wakeloop, json } = desk(t, cursor({ files: FILES, git: FILES }));
  async function sharedAfter(...flags) {
    const { stderr } = await wakeloop('mcp:wrap', '--harness', 'cursor', ...flags);
    const entries = Object.entries(json(CURSOR).mcpServers);
    return {
      shared: entries.filter(([, { args }]) => args.includes('--shared')).map(([name]) => name),
      stderr,
    };
  }
  assert.deepEqual(await sharedAfter('--share', 'f*'), { shared: ['files'], stderr: '' });
  assert.deepEqual(await sharedAfter(), { shared: ['files'], stderr: '' });
  const { shared, stderr } = await sharedAfter('--share', 'git', '--share', 'typo');
  assert.deepEqual(shared, ['git']);
  assert.match(stderr, /"typo" matches no server/);
  assert.deepEqual(await sharedAfter('--share', ''), { shared: [], stderr: '' });
});

test("another install's prefix is brought up to date, or taken off", async (t) => {
  const start = ['C:\\old\\bin.js', 'mcp:relay', '--lazy', '--env', 'GONE'];
  const by = (...options) => ({
    ...FILES,
    command: 'C:\\node.exe',
    args: [...start, ...options, '--', 'npx', '-y', 'files'],
  });
  const { wakeloop, json } = desk(t, cursor({ old: by(), newer: by('--new', 'x') }));
  assert.match(
    (await wakeloop('mcp:wrap', '--harness', 'cursor')).stdout,
    /updated +old.*\n +skipped +newer/,
  );
  const expected = [BIN, 'mcp:relay', '--lazy', '--env', 'TOKEN', '--', 'npx', '-y', 'files'];
  assert.deepEqual(json(CURSOR).mcpServers.old.args, expected);
  await wakeloop('mcp:unwrap', '--harness', 'cursor');
  assert.deepEqual(json(CURSOR).mcpServers, { old: FILES, newer: FILES });
});

test('what cannot be wrapped safely is left alone by both commands, with its reason', async (t) => {
  const cases = {
    remote: [{ url: 'https://example.invalid/mcp' }, 'remote server'],
    extension: [{ settings: {} }, 'no command'],
    watch: [{ command: 'npx', args: ['wakeloop', 'mcp:cli', 'a', '--watch'] }, 'already supervises'],
    relay: [{ command: 'npx', args: ['wakeloop', 'mcp:relay', '--lazy', '--', 'a'] }, 'did not write'],
    shell: [{ command: 'cd a && npx b' }, 'whole command line'],
    unclear: [{ command: '/no such/program' }, 'has a space'],
    args: [{ command: 'a', args: 'b c' }, 'not a list'],
    env: [{ command: 'a', env: ['A=1'] }, 'not an object'],
    preload: [{ command: 'a', env: { NODE_OPTIONS: '--import tsx' } }, 'NODE_OPTIONS'],
    placeless: [{ command: 'a', envFile: '${workspaceFolder}/.env' }, 'full path'],
    missing: [{ command: 'a', envFile: '${userHome}/none.env' }, 'no such file'],
    sandbox: [{ command: 'a', sandboxEnabled: true }, 'sandbox'],
    debug: [{ command: 'a', dev: { debug: { type: 'node' } } }, 'debugger'],
    away: [{ command: 'a', experimental_environment: 'remote' }, 'another machine'],
  };
  const entries = Object.entries(cases).map(([name, [entry]]) => [name, entry]);
  const { wakeloop, text } = desk(t, cursor(Object.fromEntries(entries)));
  const before = text(CURSOR);
  const { code, stdout } = await wakeloop('mcp:wrap', '--harness', 'cursor');
  assert.equal(code, 0);
  for (const [name, [, reason]] of Object.entries(cases))
    assert.match(stdout, RegExp(`skipped +${name} .*${reason}`));
  await wakeloop('mcp:unwrap', '--harness', 'cursor');
  assert.equal(text(CURSOR), before);
});

test('the report names the backup and the restart, and shows no secret or control character', async (t) => {
  const entry = { ...FILES, args: ['--api-key', 'written-out', 'postgres://me:pass-word@db/x'] };
  const { wakeloop, text } = desk(t, cursor({ 'a\u001b[2J': entry }));
  const before = text(CURSOR);
  const dry = await wakeloop('mcp:wrap', '--harness', 'cursor', '--dry-run');
  assert.match(dry.stdout, /would wrap +a\\x1b[^]*without --dry-run/);
  assert.equal(text(CURSOR), before);
  const { stdout } = await wakeloop('mcp:wrap', '--harness', 'cursor');
  for (const hidden of ['written-out', 'pass-word', 'hunter2', '\u001b'])
    assert.ok(!stdout.includes(hidden), hidden);
  assert.equal(readFileSync(/kept as (.*)/.exec(stdout)[1], 'utf8'), before);
  assert.match(stdout, /Restart Cursor/);
});

test("a broken file stops no other, and --harness leaves the project's file alone", async (t) => {
  const project = { mcpServers: { a: FILES } };
  const files = { '.claude.json': '{ "mcpServers": ', '.mcp.json': project, 'mcp.config.json': '{' };
  const { wakeloop, text, json } = desk(t, { ...cursor({ a: FILES }), ...files });
  const { code, stdout } = await wakeloop('mcp:wrap', '--harness', 'all');
  assert.equal(code, 1);
  assert.match(stdout, /Not changed\..*line 1[^]*wrapped +a[^]*1 of 2 files/);
  assert.equal(text('.claude.json'), files['.claude.json']);
  assert.deepEqual(json('.mcp.json'), project);
});

test('with no file named, it says which were found and what to type', async (t) => {
  const found = await desk(t, { ...cursor({}), '.mcp.json': {} }).wakeloop('mcp:wrap');
  assert.equal(found.code, 2);
  assert.match(found.stderr, /--harness cursor +Cursor[^]*--config \.mcp\.json/);
  const { wakeloop } = desk(t);
  assert.match((await wakeloop('mcp:unwrap', '--harness', 'all')).stderr, /No harness's config was found/);
  assert.equal((await wakeloop('mcp:wrap', '--harness', 'cursor')).code, 1);
});

test('for a module, it prints what to paste', async (t) => {
  const module = `export default ${JSON.stringify({ mcpServers: { files: FILES } })};`;
  const { wakeloop, text } = desk(t, { 'mcp.config.mjs': module });
  const { code, stdout } = await wakeloop('mcp:wrap', '--config', 'mcp.config.mjs');
  assert.equal(code, 1);
  assert.match(stdout, /Set "command" to ".*\n.*"mcp:relay", "--lazy", "--env", "TOKEN", "--", "npx",\n/);
  assert.equal(text('mcp.config.mjs'), module);
});

test("from npx's cache, wrap and install say how to install and change nothing", async (t) => {
  const { home, env, text } = desk(t, {
    ...cursor({ a: FILES }),
    'mcp.config.json': { serve: { s: 's.js' } },
  });
  const copy = join(home, '.npm/_npx/0123abcd/node_modules/wakeloop');
  const filter = (path) => !path.endsWith('.map');
  for (const part of ['dist', 'package.json'])
    cpSync(repoPath(part), join(copy, part), { recursive: true, filter });
  symlinkSync(repoPath('node_modules'), join(copy, 'node_modules'), 'junction');
  const before = text(CURSOR);
  for (const command of [['mcp:wrap'], ['mcp:install', 's']]) {
    const args = [join(copy, 'dist/plugins/cli/bin.js'), ...command, '--harness', 'cursor'];
    const { code, stderr } = await runNode(args, { cwd: home, env });
    assert.equal(code, 1);
    assert.match(stderr, /npx's cache[^]*npm install --global/);
  }
  assert.equal(text(CURSOR), before);
  assert.ok(!existsSync(env.WAKELOOP_HOME));
});

test('a mask is unlike a variable, covers values from env, and is never in a line to paste', async (t) => {
  const args = ['--api-key', 'written-out', 'hunter2-secret', 'k9', '${HOME}', '${KEPT}'];
  const env = { ...FILES.env, MY_KEY: 'k9', OTHER: '${KEPT}' };
  const module = `export default ${JSON.stringify({ mcpServers: { a: { command: '/hunter2-secret/a', env } } })};`;
  const { wakeloop } = desk(t, { ...cursor({ a: { command: 'a', args, env } }), 'mcp.config.mjs': module });
  for (const command of ['mcp:wrap', 'mcp:unwrap']) {
    const { stdout } = await wakeloop(command, '--harness', 'cursor');
    assert.ok(stdout.includes('a --api-key <hidden> <hidden> <hidden> ${HOME} ${KEPT}\n'), stdout);
  }
  const { stdout } = await wakeloop('mcp:wrap', '--config', 'mcp.config.mjs');
  assert.match(stdout, /Copy the value of "command"[^]*"OTHER", "--",\n/);
  assert.doesNotMatch(stdout, /hunter2|<hidden>/);
});

test('a near miss is told what was meant, and --share says what sharing changes', async (t) => {
  const { wakeloop } = desk(t, cursor({ memory: FILES }));
  const [share, harness, bare] = await Promise.all([
    wakeloop('mcp:wrap', '--harness', 'cursor', '--share', 'memroy', '--share', 'm*', '--dry-run'),
    wakeloop('mcp:wrap', '--harness', 'claude'),
    wakeloop('mcp:wrap', 'cursor'),
  ]);
  assert.match(share.stderr, /Did you mean "memory"\?/);
  assert.match(share.stdout, /each working folder.*roots/);
  assert.match(harness.stderr, /Did you mean "claude-\w+" or "claude-\w+"\?/);
  assert.match(bare.stderr, /Did you mean mcp:wrap --harness cursor\?/);
});
