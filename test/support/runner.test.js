import assert from 'node:assert/strict';
import { runNode } from './child.js';
import { repoPath } from './repo-path.js';
import { test } from './suite.js';
import { tempFolder } from './temp-folder.js';

const suite = (body) => `import { test } from '${import.meta.resolve('./suite.js')}'; ${body}`;

const FILES = {
  'package.json': { type: 'module' },
  'deep/good.test.js': suite(`test('a', () => {}); test('b', () => {}, { skip: 'not today' });`),
  'bad.test.js': suite(`test('a', () => {}); test('b', () => { throw new Error('wrong sum'); });`),
  'unguarded.test.js': '',
};

async function runAll(t, files, ...args) {
  const result = await runNode([repoPath('scripts/test.js'), '--folder', tempFolder(t, files), ...args]);
  return { ...result, last: result.stdout.trimEnd().split('\n').at(-1) };
}

test('the run ends with the sum of all files, and a file with no count is a failure', async (t) => {
  const { code, stdout, last } = await runAll(t, FILES);
  assert.deepEqual([code, last], [1, '2 passed, 2 failed, 1 skipped']);
  assert.match(stdout, /wrong sum/);
  assert.match(stdout, /printed no count/);
});

test('a filter picks files by a part of their path', async (t) => {
  const { code, stdout, last } = await runAll(t, FILES, 'good.test');
  assert.deepEqual([code, last], [0, '1 passed, 0 failed, 1 skipped']);
  assert.match(stdout, /not today/);
});

test('a filter that matches nothing fails the run', async (t) => {
  const { code, stdout } = await runAll(t, FILES, 'absent.test');
  assert.equal(code, 1);
  assert.match(stdout, /No test file matches "absent.test"/);
});

test('a file that blocks is killed at its timeout', async (t) => {
  const files = { 'stuck.test.js': 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);' };
  const { code, stdout, last } = await runAll(t, files, '--timeout', '100');
  assert.deepEqual([code, last], [1, '0 passed, 1 failed']);
  assert.match(stdout, /timed out after 100 ms/);
});

test('tests that are skipped for one reason share one line, whatever their files', async (t) => {
  const file = suite(`for (const name of ['a (1)', 'b']) test(name, () => {}, { skip: 'no moon (yet)' });`);
  const { code, stdout } = await runAll(t, {
    'package.json': { type: 'module' },
    'one.test.js': file,
    'two.test.js': file,
  });
  assert.deepEqual([code, stdout.match(/.*moon.*/g)], [0, ['Skipped 4: no moon (yet)']]);
});
