import { readdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { readUserFile, userPath } from '../../../src/app/index.ts';
import { codeOf, type Fields, messageOf, printable } from '../../../src/base/index.ts';
import type { Loop } from '../../../src/loop/index.ts';
import { checkPrivateFolder, reach, readLine, secretIn, writeLine } from '../../socket/index.ts';
import { RECORD_FORMAT } from '../place.ts';
import { CONTROL_VERSION, MAX_OPENING_BYTES } from '../protocol.ts';

/** The codes that mean that no process serves at an address, or that it is just leaving. */
const ABSENT = new Set<unknown>(['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE']);

export interface Answer {
  readonly socket: Socket;
  readonly reply: Fields;
}

export function shareFolder(): Promise<string> {
  return userPath('state', 'share');
}

/** Sends the background process at `address` an opening message. Resolves to nothing if none is there, and throws its refusal. */
export async function ask(
  { address, secret }: { address: string; secret: string },
  request: Fields,
  loop: Loop,
): Promise<Answer | undefined> {
  if (process.platform !== 'win32' && !checkPrivateFolder(dirname(address))) return undefined;
  let socket: Socket | undefined;
  try {
    socket = await reach(address, loop, secret);
    writeLine(socket, { version: CONTROL_VERSION, ...request });
    const reply = await readLine(socket, loop, MAX_OPENING_BYTES);
    if (typeof reply.refusal === 'string') throw new Error(printable(reply.refusal, 1000));
    return { socket, reply };
  } catch (error) {
    socket?.destroy();
    if (ABSENT.has(codeOf(error))) return undefined;
    throw error;
  }
}

/** Asks the background process of every build, and starts none. One that fails is a problem, and hides no other. */
export async function askAll<T>(
  request: Fields,
  loop: Loop,
  read: (reply: Fields) => T,
): Promise<{ replies: T[]; problems: string[] }> {
  const folder = await shareFolder();
  const records = checkPrivateFolder(folder)
    ? readdirSync(folder).filter((name) => name.endsWith('.json'))
    : [];
  const problems: string[] = [];
  const askOne = async (record: string): Promise<T[]> => {
    try {
      const address = readUserFile(join(folder, record), RECORD_FORMAT)?.address;
      const answer =
        typeof address === 'string' && (await ask({ address, secret: secretIn(folder) }, request, loop));
      if (!answer) return [];
      answer.socket.destroy();
      return [read(answer.reply)];
    } catch (error) {
      problems.push(
        printable(
          `Cannot ask the background process that ${join(folder, record)} names. ${messageOf(error)}`,
          2000,
        ),
      );
      return [];
    }
  };
  return { replies: (await Promise.all(records.toSorted().map(askOne))).flat(), problems };
}
