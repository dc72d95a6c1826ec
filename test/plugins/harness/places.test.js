import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { HARNESS_NAMES, harnessesNamed, harnessOf } from '../../../dist/plugins/harness/places/index.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';

const filesOf = (name, platform, env = {}) =>
  harnessesNamed([name])[0].userFiles({ platform, env, home: platform === 'win32' ? 'C:\\me' : '/me' });

test('the table in the docs says what the code does', () => {
  const rows = readFileSync(repoPath('docs/harnesses.md'), 'utf8')
    .split('\n')
    .filter((line) => line.startsWith('| `'))
    .map((line) => line.split('|').slice(1, -1));
  const codes = (cell) => [...cell.matchAll(/`(.+?)`/g)].map(([, text]) => text);
  assert.deepEqual(
    rows.flatMap(([name]) => codes(name)),
    HARNESS_NAMES,
  );
  for (const [name, title, user, project, key, variables] of rows) {
    const [harness] = harnessesNamed(codes(name));
    const at = (settings) =>
      codes(user).map((path) => path.replace('<settings>', settings).replace('~', '/me'));
    assert.equal(title.trim(), harness.title);
    assert.deepEqual(filesOf(harness.name, 'linux'), at('~/.config'));
    assert.deepEqual(
      filesOf(harness.name, 'darwin'),
      at(harness.name === 'zed' ? '~/.config' : '~/Library/Application Support'),
    );
    assert.equal(
      filesOf(harness.name, 'win32', { APPDATA: 'D:\\data' })[0].toLowerCase(),
      at('D:/data')[0].replace(/^\/me/, 'C:/me').replaceAll('/', '\\').toLowerCase(),
    );
    assert.deepEqual(
      harness.projectFiles('.').map((path) => relative('.', path).replaceAll(sep, '/')),
      codes(project),
    );
    assert.deepEqual(harness.serversAt, codes(key));
    for (const variable of codes(variables)) {
      assert.match(filesOf(harness.name, 'linux', { [variable]: '/moved' })[0], /^\/moved\//);
      assert.deepEqual(filesOf(harness.name, 'linux', { [variable]: '' }), at('~/.config'));
    }
  }
});

test('Claude Desktop from the Microsoft Store has a file of its own', () => {
  assert.match(filesOf('claude-desktop', 'win32')[1], /^C:\\me\\AppData\\Local\\Packages\\Claude_/);
});

test('all names each harness once, and a wrong name gets the nearest', () => {
  assert.equal(harnessesNamed(['zed', 'all']).length, HARNESS_NAMES.length);
  assert.throws(() => harnessesNamed(['cursr']), /Did you mean "cursor"/);
});

test("a file is known as the user's or as a project's", () => {
  const machine = { platform: process.platform, env: { CODEX_HOME: resolve('moved') }, home: resolve('me') };
  const paths = ['moved/config.toml', 'any/.vscode/mcp.json', '.mcp.json', 'mcp.json'];
  assert.deepEqual(
    paths.map((path) => harnessOf(path, machine)?.name),
    ['codex', 'vscode', 'claude-code', undefined],
  );
});
