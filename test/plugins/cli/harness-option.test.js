import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HARNESS_NAMES, harnessesNamed } from '../../../dist/plugins/harness/places/index.js';
import { runNode } from '../../support/child.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';
import { scripted } from './project.js';

const BIN = repoPath('dist/plugins/cli/bin.js');
const MOVERS = `XDG_CONFIG_HOME APPDATA LOCALAPPDATA CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME COPILOT_HOME
  VSCODE_PORTABLE VSCODE_APPDATA`.split(/\s+/);
const lost = (command) => ({ command: `no-such-${command}` });

/** A folder with a `home` and a `project`, and a way to run wakeloop there. */
function desk(t, files, variables = () => ({})) {
  const folder = tempFolder(t, { 'project/.keep': '', ...files }, { link: ['wakeloop'] });
  const home = join(folder, 'home');
  const env = {
    ...Object.fromEntries(MOVERS.map((name) => [name, undefined])),
    HOME: home,
    USERPROFILE: home,
    WAKELOOP_HOME: join(folder, 'state'),
    ...variables(folder),
  };
  const node = (...args) => runNode(args, { cwd: join(folder, 'project'), env });
  return { folder, home, node, wakeloop: (...args) => node(BIN, ...args) };
}

test('a new entry of each harness, in its place, is a server that starts', async (t) => {
  const { home, wakeloop } = desk(t, {});
  for (const { name, serversAt, userFiles, stdioEntry } of harnessesNamed(['all'])) {
    const [file] = userFiles({ platform: process.platform, env: {}, home });
    const entry = stdioEntry(scripted());
    const toml = Object.entries(entry).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(
      file,
      name === 'codex'
        ? `[${serversAt}.${name}]\n${toml.join('')}`
        : JSON.stringify({ [serversAt]: { [name]: entry } }),
    );
  }
  const { stdout, stderr } = await wakeloop('mcp:list', '--harness', 'all', '--json');
  assert.equal(stderr, '');
  assert.deepEqual(
    JSON.parse(stdout).map(({ name, status }) => [name, status]),
    HARNESS_NAMES.map((name) => [name, 'connected']),
  );
});

test("the project's file wins over the user's, and files with no servers are passed over", async (t) => {
  const { wakeloop } = desk(t, {
    'home/.cursor/mcp.json': { mcpServers: { a: lost('user'), b: lost('b') } },
    'project/.cursor/mcp.json': { mcpServers: { a: lost('project') } },
    'home/.codex/config.toml': 'model = "x"\n',
    'home/.codeium/windsurf/mcp_config.json': '\n',
    'home/.config/opencode/config.json': { mcp: { c: { type: 'local', command: ['no-such-older'] } } },
    'home/.config/opencode/opencode.json': { mcp: { c: { type: 'local', command: ['no-such-c'] } } },
    'project/opencode.json': { mcp: { c: { enabled: false } } },
    'project/mcp.config.json': 'not read',
  });
  const { stdout, stderr } = await wakeloop('mcp:list', '--harness', 'all', '--json');
  const found = Object.fromEntries(
    JSON.parse(stdout).map(({ name, error, status }) => [name, error ?? status]),
  );
  assert.deepEqual(Object.keys(found).sort(), ['a', 'b', 'c']);
  assert.match(found.a, /no-such-project/);
  assert.equal(found.c, 'disabled');
  assert.equal(stderr, '');
});

test('a name in two harnesses gets a warning, and a later --config wins over both', async (t) => {
  const { wakeloop } = desk(t, {
    'home/.cursor/mcp.json': { mcpServers: { a: lost('cursor') } },
    'home/.gemini/settings.json': { mcpServers: { a: lost('gemini') } },
    'project/mine.json': { mcpServers: { a: lost('mine') } },
  });
  const both = await wakeloop('mcp:list', '--harness', 'gemini', '--harness', 'cursor');
  assert.match(both.stderr, /"a" is in the files of gemini, cursor\. Only the last is used/);
  assert.match(both.stdout, /no-such-cursor/);
  assert.match(
    (await wakeloop('mcp:list', '--harness', 'all', '--config', 'mine.json')).stdout,
    /no-such-mine/,
  );
});

test('with no file it says where it looked, and a wrong name is bad usage', async (t) => {
  const { folder, wakeloop } = desk(t, {});
  const none = await wakeloop('mcp:list', '--harness', 'cursor');
  for (const part of ['home', 'project'])
    assert.ok(none.stderr.includes(join(folder, part, '.cursor', 'mcp.json')), none.stderr);
  assert.equal(none.code, 1);
  const wrong = await wakeloop('mcp:doctor', '--harness', 'cursr');
  assert.match(wrong.stderr, /Did you mean "cursor"/);
  assert.equal(wrong.code, 2);
});

test("Copilot's moved file and Windsurf's are read by their own rules", async (t) => {
  const saying = (word) => ({
    command: process.execPath,
    args: ['-p', 'process.exit(process.env.CODE)'],
    env: { CODE: word },
  });
  const { wakeloop } = desk(
    t,
    {
      'moved/mcp-config.json': { mcpServers: { copilot: { ...saying('$GIVEN'), timeout: 900 } } },
      'home/.codeium/windsurf/mcp_config.json': { mcpServers: { windsurf: saying('${file:~/code}') } },
      'home/code': '42\n',
    },
    (folder) => ({ COPILOT_HOME: join(folder, 'moved'), GIVEN: '41' }),
  );
  const [windsurf, copilot] = JSON.parse((await wakeloop('mcp:list', '--harness', 'all', '--json')).stdout);
  assert.match(windsurf.error, /code 42/);
  assert.match(copilot.error, /code 41/);
  assert.match(copilot.notes.join(), /900 is read as milliseconds/);
});

test('a command keeps an option of its own named harness, and one that reads the options itself meets no file', async (t) => {
  const { node } = desk(t, {
    'project/broken.json': '{',
    'project/app.mjs': `import { App } from 'wakeloop';
      import { cliProvider } from 'wakeloop/cli';
      const create = ({ app, options, stop }) => ({ boot: () => (console.log(options.harness, app.optionValues('config')), stop()) });
      await new App({ root: '.' }).register(cliProvider())
        .sketch({ name: 'own', options: { harness: { type: 'string' } }, create })
        .sketch({ name: 'edit', findsFiles: false, create })
        .run(process.argv.slice(2));`,
  });
  assert.equal((await node('app.mjs', 'own', '--harness', 'rope')).stdout, 'rope []\n');
  const edit = await node('app.mjs', 'edit', '--harness', 'zed', '--config', 'broken.json');
  assert.equal(edit.stdout, "[ 'zed' ] [ 'broken.json' ]\n");
});

test('the doctor keeps harnesses apart, examines a launch once, and goes on past a broken file', async (t) => {
  const files = {
    'home/.claude.json': { mcpServers: { a: lost('one') } },
    'project/.mcp.json': '{ "mcpServers": ',
    'home/.cursor/mcp.json': { mcpServers: { a: lost('two'), b: lost('one') } },
    'project/.cursor/mcp.json': { mcpServers: { a: lost('three') } },
    'project/.vscode/mcp.json': { servers: { asks: { command: 'x', env: { KEY: '${input:key}' } } } },
    'project/.zed/settings.json': { context_servers: { added: { settings: {} } } },
    'home/.gemini/settings.json': { mcpServers: { off: { command: 'x', disabled: true } } },
  };
  const { folder, wakeloop } = desk(t, files);
  const bytes = () => Object.keys(files).map((file) => readFileSync(join(folder, file), 'utf8'));
  const before = bytes();
  const { stdout, stderr, code } = await wakeloop('mcp:doctor', '--harness', 'all', '--json');
  assert.deepEqual(
    JSON.parse(stdout).map((each) => [
      each.harness,
      each.server,
      each.command,
      each.findings[0].code,
      each.sameAs?.harness,
    ]),
    [
      ['claude-code', 'a', 'no-such-one', 'cannot-start', undefined],
      ['claude-code', join(folder, 'project/.mcp.json'), undefined, 'broken-file', undefined],
      ['cursor', 'a', 'no-such-two', 'cannot-start', undefined],
      ['cursor', 'b', 'no-such-one', 'cannot-start', 'claude-code'],
      ['cursor', 'a', 'no-such-three', 'cannot-start', undefined],
    ],
  );
  assert.match(stderr, /Skipped "asks" of vscode, which needs an input[^]*Skipped "added" of zed/);
  assert.equal(code, 1);
  const text = (await wakeloop('mcp:doctor', '--harness', 'all')).stdout;
  assert.match(
    text,
    /b \(cursor\) .*\n {2}in .*mcp\.json\n {2}✗ the same launch as a \(claude-code\), above/,
  );
  assert.match(text, /\n4 errors in 4 servers and 1 broken file\.\n$/);
  assert.deepEqual(bytes(), before);
});

test('the doctor examines the command behind a relay, and says if the relay is gone', async (t) => {
  const wrapped = (script) => ({
    command: process.execPath,
    args: [script, 'mcp:relay', '--lazy', '--env', 'A', '--', 'no-such-server', '--', '${KEY}'],
  });
  const mcpServers = { kept: wrapped(BIN), gone: wrapped(repoPath('gone/bin.js')) };
  const { wakeloop } = desk(t, { 'home/.cursor/mcp.json': { mcpServers } }, () => ({ KEY: 'very-secret' }));
  const { stdout } = await wakeloop('mcp:doctor', '--harness', 'cursor', '--json');
  assert.deepEqual(
    JSON.parse(stdout).map(({ command, findings }) => [command, ...findings.map(({ code }) => code)]),
    [
      ['no-such-server -- ${KEY}', 'cannot-start'],
      ['no-such-server -- ${KEY}', 'lost-relay', 'cannot-start'],
    ],
  );
  assert.ok(!stdout.includes('very-secret'));
});

test('mcp:list skips an entry for which the editor prompts', async (t) => {
  const servers = { asks: { command: 'x', env: { KEY: '${input:key}' } } };
  const { wakeloop } = desk(t, { 'project/.vscode/mcp.json': { servers } });
  const { code, stdout } = await wakeloop('mcp:list', '--harness', 'all');
  assert.match(stdout, /asks +skipped[^]*only the editor can ask for\.\n$/);
  assert.equal(code, 0);
});

test('with no config, an unknown server is told of --harness', async (t) => {
  const { wakeloop } = desk(t, {});
  for (const command of ['mcp:list', 'mcp:cli'])
    assert.match((await wakeloop(command, 'memory')).stderr, /Unknown server.*--harness/);
});
