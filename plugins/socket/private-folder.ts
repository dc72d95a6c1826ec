import { lstatSync, mkdirSync, type Stats } from 'node:fs';
import { ConfigError, messageOf, printable } from '../../src/base/index.ts';

/** Creates a folder for this user alone, unless it exists. Throws if it is not private. */
export function makePrivateFolder(path: string): void {
  try {
    if (!checkPrivateFolder(path)) mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    if (error instanceof ConfigError) throw error;
    throw new ConfigError(
      `Cannot make a private folder: ${printable(messageOf(error), 1000)}. Set WAKELOOP_HOME to a folder that you may write.`,
    );
  }
  checkPrivateFolder(path);
}

/** Returns whether the folder exists. One that is open is refused and not mended, since anything may lie in it by now. */
export function checkPrivateFolder(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return false;
  if (stats.isSymbolicLink()) throw notPrivate(path, 'is a symbolic link');
  if (!stats.isDirectory()) throw notPrivate(path, 'is no folder');
  checkPrivate(path, stats);
  return true;
}

/** Windows has no owner or mode to check. There, the access list of the user's profile protects what lies in it. */
export function checkPrivate(path: string, { uid, mode }: Stats): void {
  const user = process.geteuid?.();
  if (user === undefined) return;
  if (uid !== user) throw notPrivate(path, `belongs to another user (${uid})`);
  if (mode & 0o077) throw notPrivate(path, `is open to other users (mode ${(mode & 0o777).toString(8)})`);
}

function notPrivate(path: string, flaw: string): ConfigError {
  return new ConfigError(
    `${printable(path, 1000)} ${flaw}, and must be yours alone. Remove it, or set WAKELOOP_HOME to another folder.`,
  );
}
