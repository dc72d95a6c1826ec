import type { Writable } from 'node:stream';
import { ignore, writeStderr } from '../base/index.ts';
import { keepFromChildren } from './child-guard.ts';

/** The methods of a console that may print on stdout, and those that share a count, a timer or an indent with them. */
const PRINTING = [
  'clear',
  'count',
  'countReset',
  'debug',
  'dir',
  'dirxml',
  'group',
  'groupCollapsed',
  'groupEnd',
  'info',
  'log',
  'table',
  'time',
  'timeEnd',
  'timeLog',
  'trace',
] as const;

let claimed: Writable | undefined;

/**
 * Sends whatever the process prints to stderr from now on, and returns the one stream that still reaches
 * stdout. The methods are replaced on the stream itself, because `console` and others already hold it.
 */
export function claimStdout(): Writable {
  if (claimed) return claimed;
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  const { Writable } = process.getBuiltinModule('node:stream');
  const stream = new Writable({
    decodeStrings: false,
    highWaterMark: 64 * 1024,
    write: (chunk: string | Uint8Array, encoding, done) => void write(chunk, encoding, done),
  });
  stream.on('error', ignore);
  stdout.on('error', (error: Error) => stream.destroy(error));
  stderr.on('error', ignore);
  stdout.write = divert;
  stdout.end = (...args: unknown[]) => {
    divert(...args);
    return stdout;
  };
  if (process.versions.bun || process.versions.deno) divertConsole();
  keepFromChildren('stdout');
  return (claimed = stream);
}

/** The consoles of Bun and Deno write to the descriptor itself. They get the methods of one that writes to the streams. */
function divertConsole(): void {
  const { Console } = process.getBuiltinModule('node:console');
  const diverted = new Console(process.stdout, process.stderr);
  for (const name of PRINTING) Reflect.set(console, name, diverted[name].bind(diverted));
  // Only Bun has this method.
  if ('write' in console) console.write = (...chunks: unknown[]) => chunks.forEach((chunk) => divert(chunk));
}

function divert(...args: unknown[]): true {
  const [chunk, encoding] = args;
  if (typeof chunk === 'string' || chunk instanceof Uint8Array) {
    writeStderr(chunk, typeof encoding === 'string' && Buffer.isEncoding(encoding) ? encoding : undefined);
  }
  const done = args.at(-1);
  if (typeof done === 'function') process.nextTick(done);
  return true;
}
