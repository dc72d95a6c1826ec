import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { until } from '../../../support/until.js';
import { project, scripted, wakeloop } from '../project.js';

const MIXED = {
  old: scripted(),
  off: { ...scripted(), disabled: true },
  dead: scripted({ atStart: [{ stderr: 'no \x1b[31mpassword' }, { exit: 3 }] }),
  unset: { command: '${WAKELOOP_TEST_UNSET}' },
};

test('the table is aligned, and a bad entry costs only itself and the exit code', async (t) => {
  const { code, stdout } = await wakeloop(project(t, MIXED), 'mcp:list');
  const [heading, ...rows] = stdout.split('\n\n')[0].split('\n');
  assert.deepEqual(
    rows.map((row) =>
      row
        .replace(/\d+ ms/, 'T')
        .split(/ +/)
        .join(' '),
    ),
    [
      'showcase connected 2026-07-28 T 7',
      'old connected 2025-11-25 T 3',
      'off disabled - - -',
      'dead error - - -',
      'unset error - - -',
    ],
  );
  for (const row of rows) assert.equal(row.lastIndexOf(' ') + 1, heading.indexOf('TOOLS'));
  assert.match(stdout, /exited with code 3[^]*password[^]*WAKELOOP_TEST_UNSET/);
  assert.ok(!stdout.includes('\x1b'));
  assert.equal(code, 1);
});

test('--json gives one value though the config prints, and a disabled entry is no failure', async (t) => {
  const { code, stdout, stderr } = await wakeloop(project(t, { off: MIXED.off }), 'mcp:list', '--json');
  assert.deepEqual(
    JSON.parse(stdout).map(({ name, section, status, toolCount }) => [name, section, status, toolCount]),
    [
      ['showcase', 'serve', 'connected', 7],
      ['off', 'mcpServers', 'disabled', undefined],
    ],
  );
  assert.deepEqual({ code, stderr }, { code: 0, stderr: 'loading\n' });
});

test('servers start side by side', async (t) => {
  const waiter = `
    import { existsSync, writeFileSync } from 'node:fs';
    writeFileSync(process.argv[2], '');
    setInterval(() => existsSync('go') && process.exit(), 10);`;
  const entry = (name) => [name, { command: process.execPath, args: ['waiter.mjs', name] }];
  const mcpServers = Object.fromEntries(['a', 'b'].map(entry));
  const root = tempFolder(t, { 'waiter.mjs': waiter, 'mcp.config.json': { mcpServers } });
  const ended = wakeloop(root, 'mcp:list');
  await until(() => existsSync(join(root, 'a')) && existsSync(join(root, 'b'))).finally(() =>
    writeFileSync(join(root, 'go'), ''),
  );
  assert.equal((await ended).code, 1);
});

test('a name gives signatures, resources and prompts', async (t) => {
  const { code, stdout } = await wakeloop(project(t, MIXED), 'mcp:list', 'showcase');
  for (const part of [
    '  typed(id?: string, count?: integer, ratio?: number | null, on?: boolean, tags?: string[], mode?: "fast" | "slow" = "fast", where?: object)\n    Says its arguments\n  repeat(text: string, times: integer)\n',
    '  fail()  destructive\n',
    'Resources\n  notes://all\n    Every note\n',
    'Resource templates\n  notes://one/{id}\n',
    'Prompts\n  review(code, tone?)\n',
  ]) {
    assert.ok(stdout.includes(part), `No ${part} in ${stdout}`);
  }
  assert.equal(code, 0);
});

test('a list that fails keeps those before it', async (t) => {
  const { code, stdout } = await wakeloop(project(t, MIXED), 'mcp:list', 'old', '--json');
  const { tools, error } = JSON.parse(stdout);
  assert.deepEqual([code, tools.length, error], [1, 3, 'The server answered with error -32601: Refused.']);
});

test('it shows how a bare timeout was read', async (t) => {
  const root = tempFolder(t, { 'other.json': { mcpServers: { old: { ...scripted(), timeout: 60 } } } });
  assert.match(
    (await wakeloop(root, 'mcp:list', '--config', 'other.json')).stdout,
    /^old:\n.*timeout.*seconds/m,
  );
});

test('no servers, a mistyped name and a second name each get a sentence', async (t) => {
  assert.match((await wakeloop(tempFolder(t), 'mcp:list')).stderr, /No servers\..*Run init/);
  const root = project(t);
  const { code, stderr } = await wakeloop(root, 'mcp:list', 'showcas');
  assert.equal(code, 2);
  assert.match(stderr, /Did you mean "showcase"\?/);
  assert.match((await wakeloop(root, 'mcp:list', 'showcase', 'x')).stderr, /Unexpected argument "x"/);
});
