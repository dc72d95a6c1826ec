import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { windowsTrees } from '../../../../dist/plugins/stdio/connection/windows-tree.js';
import { test } from '../../../support/suite.js';

const PLAN = { argv: ['npx', '-y', 'server'], env: { A: 'a' }, cwd: 'D:\\app' };

function launched() {
  const runs = [];
  const spawn = (...run) => {
    runs.push(run);
    return Object.assign(new EventEmitter(), { pid: 77, exitCode: null, signalCode: null });
  };
  return { runs, tree: windowsTrees(spawn, 'E:\\Win')(PLAN, 'pipe') };
}

test('on Windows a server gets no console window and is not detached', () => {
  const options = { env: { A: 'a' }, cwd: 'D:\\app', stdio: ['pipe', 'pipe', 'pipe'], windowsHide: true };
  assert.deepEqual(launched().runs, [['npx', ['-y', 'server'], options]]);
});

test("on Windows the whole tree is ended by the system's own taskkill", () => {
  const { runs, tree } = launched();
  tree.signal('SIGTERM');
  assert.deepEqual(runs[1], [
    'E:\\Win\\System32\\taskkill.exe',
    ['/pid', '77', '/T', '/F'],
    { stdio: 'ignore', windowsHide: true },
  ]);
});

test('on Windows a pid that has exited or was given up is never killed', () => {
  for (const end of [(tree) => (tree.child.exitCode = 0), (tree) => tree.disown()]) {
    const { runs, tree } = launched();
    end(tree);
    tree.signal('SIGKILL');
    assert.deepEqual([tree.isGone(), runs.length], [true, 1]);
  }
});
