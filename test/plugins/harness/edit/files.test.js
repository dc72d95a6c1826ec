import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { openFile } from '../../../../dist/plugins/harness/edit/index.js';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';

// These libraries listen for signals from when they are loaded, which would count as a leak of the first test.
await Promise.all([import('proper-lockfile'), import('write-file-atomic')]);

const FACE = new URL('../../../../dist/plugins/harness/edit/index.js', import.meta.url).href;
const POSIX = { skip: process.platform === 'win32' && 'needs modes and links' };
const OLD = '{ "a": 1 }';

function setUp(t, content = OLD, name = 'c.json') {
  const before = process.env.WAKELOOP_HOME;
  process.env.WAKELOOP_HOME = tempFolder(t);
  t.after(() => {
    if (before === undefined) delete process.env.WAKELOOP_HOME;
    else process.env.WAKELOOP_HOME = before;
  });
  return join(tempFolder(t, { [name]: content }), name);
}

const draft = async (path, to = 2, options) => (await openFile(path, options)).edit([{ set: ['a'], to }]);
const save = async (...args) => (await draft(...args)).save();
const read = (path) => fs.readFileSync(path, 'utf8');
const modeOf = (path) => fs.statSync(path).mode & 0o777;

const ENCODINGS = {
  'UTF-8 with a BOM': (text) => Buffer.from(`\ufeff${text}`),
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'big-endian UTF-16 without a BOM': (text) => Buffer.from(text, 'utf16le').swap16(),
  'Windows-1252': (text) => Buffer.from(text, 'latin1'),
};
for (const [name, encode] of Object.entries(ENCODINGS)) {
  test(`a file in ${name} stays so`, async (t) => {
    const path = setUp(t, encode('# é\r\na = 1\r\n'), 'c.toml');
    await save(path);
    assert.deepEqual(fs.readFileSync(path), encode('# é\r\na = 2\r\n'));
    await save(path, 'ő😀');
    assert.equal((await openFile(path)).values.a, 'ő😀');
  });
}

test('a file that cannot be edited is named with the reason', async (t) => {
  await assert.rejects(openFile(setUp(t, '{\n"a" 1}')), /c\.json: syntax error at line 2/);
  await assert.rejects(openFile(setUp(t, '[]')), /c\.json: its content is not an object/);
  await assert.rejects(openFile(setUp(t, '', 'c.ts')), /it is a program/);
  await assert.rejects(openFile(setUp(t, Buffer.from([0xff, 0xfe, 0x7b]))), /not valid utf-16le/);
  const path = setUp(t);
  await assert.rejects(openFile(dirname(path)), /not a regular file/);
  await assert.rejects(openFile(`${path}5`), /no such file/);
  fs.truncateSync(path, 65 * 2 ** 20);
  await assert.rejects(openFile(path), /larger than 64 MiB/);
});

test('a missing file is made with its folders, and one of comments is filled', async (t) => {
  const path = setUp(t, '// c');
  await save(path);
  assert.equal(read(path), '// c\n{\n  "a": 2\n}\n');
  const missing = join(dirname(path), 'new', 'c.toml');
  assert.deepEqual(await save(missing, 2, { create: true }), { backup: undefined });
  assert.equal(read(missing), 'a = 2\n');
  assert.deepEqual(await save(missing), { backup: undefined });
});

test(
  'a save keeps the mode, the owner and a symlink, and leaves a private backup',
  async (t) => {
    const path = setUp(t);
    fs.chmodSync(path, 0o664);
    if (process.getuid() === 0) fs.chownSync(path, 1234, 1234);
    const { uid, gid } = fs.statSync(path);
    fs.symlinkSync('c.json', `${path}c`);
    const { backup } = await save(`${path}c`);
    assert.deepEqual(
      [read(path), modeOf(path), fs.readlinkSync(`${path}c`)],
      ['{ "a": 2 }', 0o664, 'c.json'],
    );
    assert.deepEqual([fs.statSync(path).uid, fs.statSync(path).gid], [uid, gid]);
    assert.deepEqual([read(backup), modeOf(backup), modeOf(dirname(backup))], [OLD, 0o600, 0o700]);
  },
  POSIX,
);

test('the first backup outlives the limit on later ones', async (t) => {
  const path = setUp(t);
  const [first, second] = [await save(path, 2), await save(path, 3)];
  for (let old = 0; old < 60; old++) fs.writeFileSync(`${second.backup}${old}`, '');
  await save(path, 4);
  assert.equal(fs.readdirSync(dirname(second.backup)).length, 50);
  assert.equal(read(first.backup), OLD);
});

test(
  'a read-only file or folder, and a file with hard links, are left as they are',
  async (t) => {
    const path = setUp(t);
    fs.chmodSync(dirname(path), 0o555);
    await assert
      .rejects(save(path), /its folder .* is read-only/)
      .finally(() => fs.chmodSync(dirname(path), 0o700));
    fs.linkSync(path, `${path}c`);
    await assert.rejects(save(path), /hard links/);
    fs.chmodSync(path, 0o444);
    await assert.rejects(save(path), /it is read-only/);
    assert.equal(read(path), OLD);
  },
  POSIX,
);

test('of two edits at once one is saved, and the other is told that the file changed', async (t) => {
  const path = setUp(t);
  const drafts = [await draft(path, 2), await draft(path, 3)];
  const results = await Promise.allSettled(drafts.map((each) => each.save()));
  const winner = results.findIndex(({ status }) => status === 'fulfilled');
  assert.match(results[1 - winner].reason.message, /changed since it was read/);
  assert.equal(read(path), `{ "a": ${2 + winner} }`);
});

test('what a harness writes just before the rename is not lost', async (t) => {
  const path = setUp(t);
  const { fsyncSync } = fs;
  t.after(() => Object.assign(fs, { fsyncSync }));
  fs.fsyncSync = () => fs.writeFileSync(path, '{}');
  await assert.rejects(save(path), /changed since it was read/);
  assert.deepEqual([read(path), fs.readdirSync(dirname(path))], ['{}', ['c.json']]);
});

/** The child kills itself after the call of the file system that `point` names. */
const KILLED = `
  import fs from 'node:fs';
  const [face, path, point] = process.argv.slice(1);
  const draft = (await (await import(face)).openFile(path)).edit([{ set: ['a'], to: 2 }]);
  const call = fs[point];
  fs[point] = (...args) => {
    const result = call(...args);
    if (point !== 'openSync' || args[1] === 'wx') process.kill(process.pid, 'SIGKILL');
    return result;
  };
  await draft.save();`;

test(
  'an edit that is killed leaves the old file or the new, and the next save clears up',
  async (t) => {
    const steps = fc.constantFrom('rmSync', 'writeFileSync', 'fchmodSync', 'fsyncSync');
    for (const point of ['openSync', ...fc.sample(steps, { seed: 15, numRuns: 3 }), 'renameSync']) {
      const path = setUp(t);
      const child = spawn(process.execPath, ['--input-type=module', '-e', KILLED, FACE, path, point], {
        stdio: 'ignore',
      });
      assert.deepEqual(await once(child, 'exit'), [null, 'SIGKILL']);
      assert.equal(read(path), point === 'renameSync' ? '{ "a": 2 }' : OLD);
      // The lock is made old, so that the test need not wait until it is.
      const locks = join(process.env.WAKELOOP_HOME, 'state', 'edits');
      for (const lock of fs.readdirSync(locks)) fs.utimesSync(join(locks, lock), 1, 1);
      await save(path, 3);
      assert.deepEqual([read(path), fs.readdirSync(dirname(path))], ['{ "a": 3 }', ['c.json']]);
    }
  },
  POSIX,
);
