import * as fs from 'node:fs';
import { join } from 'node:path';
import { readUserFile, userPath } from '../../src/app/index.ts';
import { codeOf, ConfigError, printable } from '../../src/base/index.ts';
import { checkPrivate, makePrivateFolder } from './private-folder.ts';
import { isPipe } from './socket-path.ts';

const FORMAT = 1;

/** Returns the secret that both ends must prove at `address`. Only a named pipe needs one, since Node cannot restrict it. */
export async function secretFor(address: string): Promise<string | undefined> {
  return isPipe(address) ? secretIn(await userPath('state', 'pipes')) : undefined;
}

/** Returns the secret that a private folder holds. Both are made if they are missing, and all who ask at once get the same. */
export function secretIn(folder: string): string {
  makePrivateFolder(folder);
  const file = join(folder, 'secret');
  if (!fs.existsSync(file)) create(file);
  checkPrivate(file, fs.lstatSync(file));
  const secret = readUserFile(file, FORMAT)?.secret;
  if (typeof secret === 'string' && secret.length >= 64) return secret;
  throw new ConfigError(`${printable(file, 1000)} is damaged. Delete it.`);
}

/** A link appears whole and, unlike a rename, never replaces the file of a process that was faster. */
function create(file: string): void {
  const { randomBytes, randomUUID } = process.getBuiltinModule('node:crypto');
  const draft = `${file}.${randomUUID()}`;
  const text = JSON.stringify({ version: FORMAT, secret: randomBytes(32).toString('hex') });
  try {
    fs.writeFileSync(draft, text, { mode: 0o600, flag: 'wx', flush: true });
    fs.linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
