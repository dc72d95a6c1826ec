// The lines of JSON that two ends exchange before their messages begin.
import type { Socket } from 'node:net';
import { formatDuration } from '../../src/app/index.ts';
import { deferred, type Fields, formatBytes, isRecord } from '../../src/base/index.ts';
import type { Loop } from '../../src/loop/index.ts';

const TIMEOUT = 20_000;

export function writeLine(socket: Socket, fields: object): void {
  socket.write(`${JSON.stringify(fields)}\n`);
}

/**
 * Resolves to the next line's object, and leaves what follows it unread. An error never quotes the line.
 *
 * @throws if the line is late, too long or no object, or with the code `ECONNRESET` if the socket ends first.
 */
export async function readLine(socket: Socket, loop: Loop, maxBytes: number): Promise<Fields> {
  const { promise, resolve, reject } = deferred<string>();
  const parts: Buffer[] = [];
  let bytes = 0;
  const woke = (): void => {
    const chunk: unknown = socket.read();
    if (!Buffer.isBuffer(chunk)) {
      if (!socket.readable)
        reject(Object.assign(new Error('The other end hung up.'), { code: 'ECONNRESET' }));
      return;
    }
    const end = chunk.indexOf('\n');
    parts.push(end < 0 ? chunk : chunk.subarray(0, end));
    bytes += end < 0 ? chunk.length : end;
    if (bytes > maxBytes)
      return reject(new Error(`The opening message is longer than ${formatBytes(maxBytes)}.`));
    if (end < 0) return;
    handle.remove();
    if (end + 1 < chunk.length) socket.unshift(chunk.subarray(end + 1));
    resolve(Buffer.concat(parts).toString());
  };
  const handle = loop.add({ wakes: () => [{ kind: 'readable', stream: socket }], woke });
  const timer = loop.after(TIMEOUT, () =>
    reject(new Error(`The other end sent no opening message within ${formatDuration(TIMEOUT)}.`)),
  );
  try {
    return objectIn(await promise);
  } finally {
    timer.cancel();
    handle.remove();
  }
}

function objectIn(line: string): Fields {
  try {
    const value: unknown = JSON.parse(line);
    if (isRecord(value)) return value;
  } catch {
    // The parser's message would quote the line, which may hold a secret.
  }
  throw new Error('The opening message is no JSON object.');
}
