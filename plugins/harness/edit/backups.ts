// Copies of a user's files from before each edit.
import { makeUserFolder, pruneUserFolder, userPath } from '../../../src/app/index.ts';
import { MIB } from '../../../src/base/index.ts';

const crypto = process.getBuiltinModule('node:crypto');
const fs = process.getBuiltinModule('node:fs');
const paths = process.getBuiltinModule('node:path');

/** A file's first backup shows it before wakeloop touched it, so it lies apart, where no later one pushes it out. */
const LIMITS = {
  first: { maxAge: Infinity, maxBytes: 1024 * MIB, maxFiles: 1000 },
  later: { maxAge: Infinity, maxBytes: 256 * MIB, maxFiles: 50 },
};

/** Returns a short name that stands for one real path. */
export function idOf(target: string): string {
  return crypto.createHash('sha256').update(target).digest('hex').slice(0, 16);
}

/** Keeps `bytes` as a backup of `target`, and returns where. The caller holds the lock of `target`. */
export async function keepBackup(target: string, bytes: Buffer): Promise<string> {
  const root = await userPath('data', 'backups');
  const name = `${idOf(target)}-${paths.basename(target).slice(-50)}`;
  const kind = fs.existsSync(paths.join(root, 'first', name)) ? 'later' : 'first';
  const time = new Date().toISOString().replace(/[-:.]/g, '');
  const backup = paths.join(root, kind, kind === 'first' ? name : `${time}-${name}`);
  const { default: writeAtomically } = await import('write-file-atomic');
  await makeUserFolder(paths.dirname(backup));
  await writeAtomically(backup, bytes, { mode: 0o600 });
  await pruneUserFolder(paths.dirname(backup), LIMITS[kind]);
  return backup;
}
