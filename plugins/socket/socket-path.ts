import { ConfigError, printable } from '../../src/base/index.ts';

/** The longest path of a socket. The system would silently truncate a longer one. */
const MAX_BYTES = process.platform === 'linux' ? 107 : 103;
const PIPES = '\\\\.\\pipe\\';

/** Returns the address that a path stands for. On Windows that is a named pipe, which is named after the path. */
export function socketPath(given: string, from: string): string {
  if (isPipe(given)) return given;
  const path = process.getBuiltinModule('node:path').resolve(from, given);
  if (process.platform === 'win32')
    return pipeNamed(
      process.getBuiltinModule('node:crypto').createHash('sha256').update(path.toLowerCase()).digest('hex'),
    );
  if (fitsSocket(path)) return path;
  throw new ConfigError(
    `The socket path ${printable(path)} is longer than ${MAX_BYTES} bytes. Choose a shorter one.`,
  );
}

export function fitsSocket(path: string): boolean {
  return Buffer.byteLength(path) <= MAX_BYTES;
}

export function pipeNamed(name: string): string {
  return `${PIPES}wakeloop-${name}`;
}

export function isPipe(address: string): boolean {
  return process.platform === 'win32' && address.toLowerCase().startsWith(PIPES);
}
