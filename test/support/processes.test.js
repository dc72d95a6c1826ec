import assert from 'node:assert/strict';
import { start } from './child.js';
import { isAlive } from './processes.js';
import { test } from './suite.js';
import { until } from './until.js';

test(
  'a zombie counts as dead',
  async (t) => {
    const parent = start(t, 'sh', ['-c', 'sleep 1 & echo $!; exec sleep 60']);
    const pid = Number((await parent.printed(/(\d+)\n/))[1]);
    await until(() => !isAlive(pid));
    assert.equal(isAlive(parent.child.pid), true);
  },
  { skip: process.platform === 'win32' && 'Windows has no zombies' },
);

test('a missing process id is an error, not a dead process', () => {
  assert.throws(() => isAlive(undefined), /not a process id/);
});

test('a condition that stays false ends the wait and is quoted', async () => {
  await assert.rejects(
    until(() => process.pid < 0, { timeout: 10 }),
    /after 10 ms: \(\) => process.pid < 0/,
  );
});
