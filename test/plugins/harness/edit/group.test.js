import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { readSnapshot, replaceFile } from '../../../../dist/plugins/harness/edit/disk.js';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { setVariable } from '../../share/desk.js';

// These listen for signals from the moment they load, which would count as the test's leak.
await Promise.all([import('proper-lockfile'), import('write-file-atomic')]);

test('a file that cannot keep its group gives nobody a new right', async (t) => {
  if (process.platform === 'win32') return;
  const folder = tempFolder(t, { 'a.json': '{}' });
  setVariable(t, 'WAKELOOP_HOME', join(folder, 'home'));
  const path = join(folder, 'a.json');
  // Only root can make a file of a group that is not its own, so the new file is made to report another.
  const { fstatSync } = fs;
  fs.fstatSync = (...args) => Object.assign(fstatSync(...args), { gid: -2 });
  t.after(() => (fs.fstatSync = fstatSync));
  for (const [before, after] of [
    [0o660, 0o600],
    [0o664, 0o644],
    [0o604, 0o600],
  ]) {
    fs.chmodSync(path, before);
    await replaceFile(path, readSnapshot(path), Buffer.from('{ }'));
    assert.equal(fs.statSync(path).mode & 0o777, after);
  }
});
