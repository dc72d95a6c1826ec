import { createHmac } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { fitsSocket, pipeNamed, secretIn } from '../socket/index.ts';

/** The format of a place's `record`. */
export const RECORD_FORMAT = 1;

/** Where the background process of one build of wakeloop is found. */
export interface Place {
  readonly folder: string;
  /** The version of wakeloop, and a hash of the program. */
  readonly build: string;
  readonly secret: string;
  readonly address: string;
  /** The private folder that holds the socket. */
  readonly socketFolder: string;
  /** The file that tells other builds the address. */
  readonly record: string;
  readonly log: string;
}

/** Makes `given` and its secret if they are missing, and throws if they are not this user's alone. */
export function placeOf(given: string, build: string): Place {
  const secret = secretIn(given);
  // Every spelling of the folder must lead to one address.
  const folder = realpathSync.native(given);
  const files = {
    folder,
    build,
    secret,
    record: join(folder, `${build}.json`),
    log: join(folder, 'logs', `${build}.log`),
  };
  // Nobody can take this name beforehand, since it comes from the secret.
  const name = createHmac('sha256', secret).update(`${folder}\n${build}`).digest('hex').slice(0, 24);
  if (process.platform === 'win32') return { ...files, socketFolder: folder, address: pipeNamed(name) };
  // TMPDIR will not do, since it differs between one user's processes.
  const socketFolder = fitsSocket(join(folder, `${build}.sock`)) ? folder : `/tmp/wakeloop-${name}`;
  return { ...files, socketFolder, address: join(socketFolder, `${build}.sock`) };
}
