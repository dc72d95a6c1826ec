import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { ignore, type Logger, MIB, printable } from '../../../src/base/index.ts';

const MAX_BYTES = MIB;
const MAX_LINE_LENGTH = 4000;

/** Returns a logger that appends to `file`. A full file becomes `<file>.old`, in place of the one before. */
export function fileLogger(file: string): Logger {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const writer =
    (level: string) =>
    (message: string): void => {
      const line = `${new Date().toISOString()} ${process.pid} ${level} ${printable(message, MAX_LINE_LENGTH)}\n`;
      try {
        const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
        if (size + Buffer.byteLength(line) > MAX_BYTES) renameSync(file, `${file}.old`);
        appendFileSync(file, line, { mode: 0o600 });
      } catch {
        // A full disk or a deleted folder must not end the servers, and there is nowhere else to report it.
      }
    };
  return { debug: ignore, info: writer('info'), warn: writer('warn'), error: writer('error') };
}
