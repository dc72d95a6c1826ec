// The reaper runs as it does on Windows, but a script in PowerShell's place prints the list of processes.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { SpawnDiagnosis } from '../../../../dist/plugins/stdio/connection/spawn-diagnosis.js';
import { windowsTrees } from '../../../../dist/plugins/stdio/connection/windows-tree.js';
import { WindowsReaper } from '../../../../dist/plugins/stdio/connection/windows/windows-reaper.js';
import { test as anywhere } from '../../../support/suite.js';
import { POSIX } from './puppet.js';

const POWERSHELL = 'WindowsPowerShell/v1.0/powershell.exe';

const test = (title, run) => anywhere(title, run, POSIX);
const spawnHere = (command, ...rest) => spawn(command.replaceAll('\\', '/'), ...rest);

function system(t) {
  const root = mkdtempSync(join(tmpdir(), 'windows-'));
  t.after(() => rmSync(root, { recursive: true, force: true }));
  const tool = (name, text) => {
    const file = join(root, 'System32', name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  };
  // Only the first list has the rows, so that no pid is named after its process has gone.
  const lists = (name, rows) =>
    tool(
      name,
      `${name === POWERSHELL ? '' : 'exec >"$2.txt"; '}echo 0 0 0; mkdir "$0.done" || exit; printf '${rows.map((row) => `${row.join(' ')}\\r\\n`).join('')}'`,
    );
  const idle = () => {
    const child = spawn('cat');
    t.after(() => child.kill());
    return Object.assign(child, { exited: once(child, 'exit') });
  };
  return { root, tool, lists, idle, reaper: new WindowsReaper(root) };
}

/** Resolves to the signal that had ended each process, and lets the others leave by themselves. */
const signalsOf = (children) =>
  Promise.all(
    children.map(async (child) => (child.stdin.on('error', () => {}).end(), (await child.exited)[1])),
  );

async function sweep(reaper, root) {
  reaper.guard(root);
  await new Promise((resolve) => reaper.sweep(root, resolve));
  reaper.release(root);
}

for (const lister of [POWERSHELL, 'cscript.exe']) {
  test(`a sweep by ${lister} ends a root's descendants, and no child of an earlier owner of its pid`, async (t) => {
    const { lists, idle, reaper } = system(t);
    const [root, child, grandchild, older, stranger] = Array.from({ length: 5 }, idle);
    lists(lister, [
      [grandchild.pid, child.pid, 3000],
      [root.pid, 1, 1000],
      [child.pid, root.pid, 2000],
      [older.pid, root.pid, 500],
      [stranger.pid, 1, 2000],
    ]);
    await sweep(reaper, { pid: root.pid, from: 950, to: 1050 });
    const signals = await signalsOf([root, child, grandchild, older, stranger]);
    assert.deepEqual(signals, ['SIGKILL', 'SIGKILL', 'SIGKILL', null, null]);
  });
}

test("a sweep ends the orphans of a root, and neither its pid's next owner nor that one's child", async (t) => {
  const { lists, idle, reaper } = system(t);
  const [orphan, heir, heirsChild] = Array.from({ length: 3 }, idle);
  lists(POWERSHELL, [
    [orphan.pid, heir.pid, 2000],
    [heir.pid, 1, 3000],
    [heirsChild.pid, heir.pid, 4000],
  ]);
  await sweep(reaper, { pid: heir.pid, from: 950, to: 1050 });
  assert.deepEqual(await signalsOf([orphan, heir, heirsChild]), ['SIGKILL', null, null]);
});

test('a tree whose root has exited is not gone while a survivor holds its output', async (t) => {
  const { root, lists, reaper } = system(t);
  const argv = ['sh', '-c', 'sleep 60 & echo $!; read line'];
  const tree = windowsTrees(spawnHere, root, reaper)({ argv, env: process.env, cwd: root }, 'pipe');
  const { child } = tree;
  const [survivor] = await once(child.stdout, 'data');
  lists(POWERSHELL, [[Number(survivor), child.pid, Date.now() - 1]]);
  child.stdin.end();
  await once(child, 'exit');
  assert.equal(tree.isGone(), false);
  tree.signal('SIGTERM');
  await once(child, 'close');
  while (!tree.isGone()) await new Promise((resolve) => setTimeout(resolve, 10));
});

test('taskkill ends a tree when the processes cannot be listed', async (t) => {
  const { root, tool, reaper } = system(t);
  tool('taskkill.exe', 'kill -USR2 "$2"');
  const tree = windowsTrees(spawnHere, root, reaper)({ argv: ['cat'], env: process.env, cwd: root }, 'pipe');
  tree.signal('SIGTERM');
  tree.signal('SIGKILL');
  assert.deepEqual(await once(tree.child, 'exit'), [null, 'SIGUSR2']);
  tree.disown();
});

test('on Windows a command is looked for before the spawn, with the endings of PATHEXT', (t) => {
  const { root } = system(t);
  writeFileSync(join(root, 'npx.cmd'), '');
  writeFileSync(join(root, 'npx'), '#!/no/such/shell\n');
  writeFileSync(join(root, 'script'), '#!/usr/bin/env no-such-runtime\r\n');
  const env = { Path: `/none;"${root}"`, PathExt: '.exe;.cmd' };
  const flawOf = (command) =>
    new SpawnDiagnosis({ argv: [command], env, cwd: '/' }, (text) => text, 'win32').beforeSpawn();
  assert.deepEqual(['npx', 'npx.cmd', join(root, 'npx')].map(flawOf), [undefined, undefined, undefined]);
  assert.match(flawOf('uvx'), /"uvx" was not found.*PATH searched: \/none;/);
  assert.match(flawOf('script'), /interpreter "no-such-runtime"/);
  assert.match(flawOf(root), /is a folder/);
});
