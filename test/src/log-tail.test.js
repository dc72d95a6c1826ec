import assert from 'node:assert/strict';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startNode } from '../support/child.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';
import { tempFolder } from '../support/temp-folder.js';

async function follow(t) {
  const log = join(tempFolder(t, { 'app.log': 'a line from before the example started\n' }), 'app.log');
  const tail = startNode(t, [repoPath('examples/log-tail/app.js'), 'tail', log, '--until', 'done']);
  await tail.printed(/Following/, 'stderr');
  return { log, ...tail };
}

test('the log-tail example prints new lines, folds the repeats of a frame, and stops where told', async (t) => {
  const { log, printed, ended } = await follow(t);
  appendFileSync(log, 'retry\nretry\nretry\nhal');
  await printed(/×3/);
  appendFileSync(log, 'f\ndone\nafter\n');
  const { code, stdout } = await ended;
  assert.deepEqual([code, stdout], [0, 'retry (×3)\nhalf\ndone\n']);
});

test('it reads a write of many chunks to its end', async (t) => {
  const { log, ended } = await follow(t);
  const text = `${Array.from({ length: 50_000 }, (_, index) => `é${index}`).join('\n')}\ndone\n`;
  appendFileSync(log, text);
  assert.equal((await ended).stdout, text);
});

test('it starts over when the log is emptied', async (t) => {
  const { log, ended } = await follow(t);
  writeFileSync(log, 'done\n');
  assert.equal((await ended).stdout, 'done\n');
});
