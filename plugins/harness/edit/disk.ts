// Reads a user's file, and replaces it in one step if nobody else has changed it.
import type { Stats } from 'node:fs';
import { makeUserFolder, readBytes, userPath } from '../../../src/app/index.ts';
import { codeOf } from '../../../src/base/index.ts';
import { idOf, keepBackup } from './backups.ts';
import { Refusal } from './edits.ts';

const fs = process.getBuiltinModule('node:fs');
const paths = process.getBuiltinModule('node:path');

/** The lock of a killed edit is taken over after 5 s, and an edit waits 15 s for its turn. */
const LOCK = { stale: 5000, retries: { retries: 300, factor: 1, minTimeout: 50 } };
const TEMPORARY = /^\.wakeloop-(\d+)-[\da-f]{16}\.tmp$/;

/** A file as it was read. */
export interface Snapshot {
  /** The path without symlinks. */
  readonly target: string;
  /** It is `undefined` if there is no such file. */
  readonly bytes: Buffer | undefined;
}

/** Reads the regular file at `path`, which may be missing. */
export function readSnapshot(path: string): Snapshot {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) throw new Refusal('it is not a regular file', 'Name the config file itself.');
  return { target: targetOf(path), bytes: stats && readBytes(path) };
}

/** Replaces the file that was `read` from `path` with `bytes`, and returns the path of its backup, if it existed. */
export async function replaceFile(path: string, read: Snapshot, bytes: Buffer): Promise<string | undefined> {
  const folder = paths.dirname(read.target);
  const temporary = paths.join(folder, `.wakeloop-${process.pid}-${idOf(read.target)}.tmp`);
  const release = await lock(read.target);
  try {
    refuseIfChanged(path, read);
    const stats = refuseIfProtected(read.target);
    const backup = read.bytes && (await keepBackup(read.target, read.bytes));
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    // Nothing is awaited from here on, so that a harness has the least time to write between the check and the rename.
    fs.rmSync(temporary, { force: true });
    try {
      writeLike(temporary, bytes, stats);
      refuseIfChanged(path, read);
      fs.renameSync(temporary, read.target);
    } catch (error) {
      fs.rmSync(temporary, { force: true });
      throw error;
    }
    return backup;
  } finally {
    await release();
  }
}

/** Deletes what killed edits left beside `target`. A failure is ignored, since no edit depends on this. */
export function clearLitter(target: string): void {
  const folder = paths.dirname(target);
  try {
    for (const name of fs.readdirSync(folder)) {
      const pid = TEMPORARY.exec(name)?.[1];
      if (pid && !isRunning(Number(pid))) fs.rmSync(paths.join(folder, name), { force: true });
    }
  } catch {
    // The folder is missing or read-only.
  }
}

/** Resolves symlinks, also those that lead to a file or folder that is yet to be made. */
function targetOf(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync.native(path);
  if (paths.dirname(path) === path) return path;
  const folder = targetOf(paths.dirname(path));
  const isLink = fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink
    ? targetOf(paths.resolve(folder, fs.readlinkSync(path)))
    : paths.join(folder, paths.basename(path));
}

async function lock(target: string): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  const folder = await userPath('state', 'edits');
  await makeUserFolder(folder);
  try {
    // An edit that has lost its lock is still stopped by the check before the rename.
    const options = { ...LOCK, realpath: false, onCompromised() {} };
    const release = await lockfile.lock(paths.join(folder, idOf(target)), options);
    return () => release().catch(() => {});
  } catch (error) {
    if (codeOf(error) !== 'ELOCKED') throw error;
    throw new Refusal(
      'another wakeloop has been editing it for 15 s',
      'Run the command again when that has ended.',
    );
  }
}

function refuseIfChanged(path: string, read: Snapshot): void {
  const { target, bytes } = readSnapshot(path);
  const isUnchanged = bytes && read.bytes ? bytes.equals(read.bytes) : bytes === read.bytes;
  if (!isUnchanged || target !== read.target)
    throw new Refusal('it changed since it was read', 'Run the command again.');
}

/** Returns the file's stats, if it exists. */
function refuseIfProtected(target: string): Stats | undefined {
  const stats = fs.statSync(target, { throwIfNoEntry: false });
  if (stats && !isWritable(target))
    throw new Refusal('it is read-only', 'Make it writable, or make the change by hand.');
  if (stats && stats.nlink > 1)
    throw new Refusal(
      'it has other hard links, which would keep the old content',
      'Use symlinks instead, or make the change by hand.',
    );
  let folder = paths.dirname(target);
  while (!fs.existsSync(folder) && paths.dirname(folder) !== folder) folder = paths.dirname(folder);
  if (isWritable(folder)) return stats;
  throw new Refusal(`its folder ${folder} is read-only`, 'Make that writable, or make the change by hand.');
}

/** The mode counts too, because the system lets root write anything. On Windows a folder's mode means nothing. */
function isWritable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.W_OK);
  } catch {
    return false;
  }
  const stats = fs.statSync(path);
  return (stats.mode & 0o222) !== 0 || (process.platform === 'win32' && stats.isDirectory());
}

/** Writes a new file through to the disk, with the mode and owner of `model`, or else for the user alone. */
function writeLike(path: string, bytes: Buffer, model: Stats | undefined): void {
  const file = fs.openSync(path, 'wx', 0o600);
  try {
    fs.writeFileSync(file, bytes);
    if (model) {
      // Only root may give a file away, but a member of its group may still keep the group.
      ifAllowed(() => fs.fchownSync(file, -1, model.gid));
      ifAllowed(() => fs.fchownSync(file, model.uid, -1));
      ifAllowed(() => fs.fchmodSync(file, modeLike(model, fs.fstatSync(file))));
    }
    fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}

/**
 * Returns the mode of `model` for a new file. If that has another group, people move between the group and the others,
 * so each of the two keeps only the rights that both had.
 */
function modeLike({ mode, gid }: Stats, file: Stats): number {
  if (file.gid === gid) return mode & 0o7777;
  const common = mode & (mode >> 3) & 0o7;
  return (mode & 0o700) | (common << 3) | common;
}

/** Makes a change of owner or mode, unless the user or the file system cannot. */
function ifAllowed(change: () => void): void {
  try {
    change();
  } catch (error) {
    if (!['EPERM', 'EINVAL', 'ENOSYS', 'ENOTSUP'].includes(String(codeOf(error)))) throw error;
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
