// What wakeloop keeps for a user: where it lies, and how it is read and written.
import { builtin, codeOf, ConfigError, type Fields, isRecord, messageOf, MIB } from '../../base/index.ts';

const fs = builtin('node:fs');
const paths = builtin('node:path');

const MAX_BYTES = 64 * MIB;

/** `cache` may be deleted at any time, `data` cannot be made again, and `state` describes what is running. */
export type UserFolder = 'cache' | 'data' | 'state';

let systemFolders: Promise<Record<UserFolder, string>> | undefined;

/** Returns a path in one of the user's folders: under `WAKELOOP_HOME`, else where the system has it. It creates nothing. */
export async function userPath(folder: UserFolder, ...parts: string[]): Promise<string> {
  const home = process.env.WAKELOOP_HOME;
  if (home) {
    // No shell expands a `~` that was typed into an editor's config file.
    const expanded = home.replace(/^~(?=$|[\\/])/, () => process.getBuiltinModule('node:os').homedir());
    return paths.resolve(expanded, folder, ...parts);
  }
  systemFolders ??= import('env-paths').then(({ default: envPaths }) => {
    const { cache, data, log } = envPaths('wakeloop', { suffix: '' });
    // On Linux, `log` is XDG_STATE_HOME. Other systems have no folder for state, and users share their log folders.
    const hasOwn = process.platform !== 'darwin' && process.platform !== 'win32';
    return { cache, data, state: hasOwn ? log : paths.join(data, 'state') };
  });
  return paths.resolve((await systemFolders)[folder], ...parts);
}

/** Creates a folder, and those above it, for the user alone. If the folder itself exists, it is closed to others. */
export async function makeUserFolder(path: string): Promise<void> {
  await fs.promises.mkdir(path, { recursive: true, mode: 0o700 });
  await fs.promises.chmod(path, 0o700);
}

/**
 * Writes `fields` as JSON, under the format's `version`, for the user alone. A reader sees the old file or the new one,
 * and of two writers the later wins.
 *
 * @throws the system's error if the file cannot be written.
 */
export async function writeUserFile(path: string, version: number, fields: Readonly<Fields>): Promise<void> {
  const { default: writeAtomically } = await import('write-file-atomic');
  await makeUserFolder(paths.dirname(path));
  await writeAtomically(path, `${JSON.stringify({ ...fields, version })}\n`, { mode: 0o600 });
}

/**
 * Returns the fields that `writeUserFile` wrote, or nothing if there is no such file.
 *
 * @throws `ConfigError` if the file cannot be read, is larger than 64 MiB, is damaged or has another version. The
 * message never quotes the file, which may hold a secret.
 */
export function readUserFile(path: string, version: number): Fields | undefined {
  let stored: unknown;
  try {
    const stats = fs.statSync(path);
    if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error('it is no file of up to 64 MiB');
    stored = JSON.parse(fs.readFileSync(path, 'utf8'));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    if (!(error instanceof SyntaxError)) throw new ConfigError(`Cannot read ${path}: ${messageOf(error)}.`);
  }
  if (!isRecord(stored) || typeof stored.version !== 'number')
    throw new ConfigError(`${path} is damaged, or was not written by wakeloop. Delete it.`);
  const { version: found, ...fields } = stored;
  if (found === version) return fields;
  throw new ConfigError(
    `${path} has format ${found}, and this wakeloop reads format ${version}. Use the wakeloop that wrote it, or delete it.`,
  );
}

/** How much a folder of files that can be made again may hold. */
export interface FolderLimits {
  /** Milliseconds since a file was last written. */
  readonly maxAge: number;
  readonly maxBytes: number;
  readonly maxFiles: number;
}

/** Deletes the files of a folder that are too old, and then the oldest until the rest fit. Others may do so meanwhile. */
export async function pruneUserFolder(path: string, limits: FolderLimits): Promise<void> {
  const files = (await fs.promises.readdir(path)).flatMap((name) => {
    const file = paths.join(path, name);
    const stats = fs.lstatSync(file, { throwIfNoEntry: false });
    return stats?.isFile() ? [{ file, size: stats.size, writtenAt: stats.mtimeMs }] : [];
  });
  files.sort((one, other) => other.writtenAt - one.writtenAt);
  let bytes = 0;
  for (const [index, { file, size, writtenAt }] of files.entries()) {
    bytes += size;
    if (index >= limits.maxFiles || bytes > limits.maxBytes || Date.now() - writtenAt > limits.maxAge)
      await fs.promises.rm(file, { force: true });
  }
}
