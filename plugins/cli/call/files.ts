// Puts the text of a file, or of stdin, in place of each `key=@file`.
import { isFile, readTextFile } from '../../../src/app/index.ts';
import { messageOf, quote, UsageError } from '../../../src/base/index.ts';
import type { Given, Written } from './arguments.ts';

const fs = process.getBuiltinModule('node:fs');

/** The most that the files of one command may hold together. */
const MAX_BYTES = 8 * 2 ** 20;
/** Matches what starts as only a path does, and one word with the extension of a text file. */
const CLEAR_PATH =
  /^(?:(?:\.{1,2}|~)?[\\/]|[a-z]:[\\/])|^\S+\.(?:txt|md|jsonl?|ya?ml|toml|[ct]sv|xml|html?|sql|log)$/i;
/** Matches what may be a path, but may as well be a package or a handle, such as `types/node` or `ada.example`. */
const POSSIBLE_PATH = /^(?=\S*$)[^@]*[\\/.]\w/;

/** Reads the files that the values name. A value that names no file, and is not clearly a path, stays as it is. */
export async function withFiles(
  written: Written,
  warn: (message: string) => void,
  signal: AbortSignal,
): Promise<Written> {
  if ('json' in written) return written;
  let bytesLeft = MAX_BYTES;
  let hasReadStdin = false;

  function spend(bytes: number): void {
    bytesLeft -= bytes;
    if (bytesLeft < 0)
      throw new Error(`The files of one command may hold ${MAX_BYTES / 2 ** 20} MiB in all.`);
  }

  async function readStdin(): Promise<string> {
    if (hasReadStdin) throw new Error('Only one value can come from stdin.');
    hasReadStdin = true;
    const chunks: Buffer[] = [];
    const input: AsyncIterable<Buffer> = process
      .getBuiltinModule('node:stream')
      .addAbortSignal(signal, process.stdin);
    for await (const chunk of input) {
      spend(chunk.length);
      chunks.push(chunk);
    }
    const bytes = Buffer.concat(chunks);
    if (!process.getBuiltinModule('node:buffer').isUtf8(bytes)) throw new Error('The input is not UTF-8.');
    return new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
  }

  async function read(name: string): Promise<string | undefined> {
    if (name === '-') return readStdin();
    // A shell leaves the tilde of `key=@~/file` as it is.
    const path = name.replace(/^~(?=[\\/])/, () => process.getBuiltinModule('node:os').homedir());
    if (isFile(path)) {
      spend(fs.statSync(path).size);
      return readTextFile(path);
    }
    if (!CLEAR_PATH.test(name)) return undefined;
    throw new Error(
      fs.existsSync(path) ? 'It is no regular file; @- reads a pipe.' : 'There is no such file.',
    );
  }

  async function resolve(key: string, given: Given): Promise<Given> {
    const { text: source, isLiteral } = given;
    if (isLiteral || !source.startsWith('@')) return given;
    const name = source.slice(1);
    const literal = quote(`${key}:=${source}`);
    const text = await read(name).catch((error: unknown) => {
      signal.throwIfAborted();
      throw new UsageError(
        `Cannot read ${quote(source)}. ${messageOf(error)} To send it as text, write ${literal}.`,
      );
    });
    if (text !== undefined) return { text, source };
    if (POSSIBLE_PATH.test(name))
      warn(`There is no file ${quote(name)}, so the text is sent. ${literal} sends it with no warning.`);
    return given;
  }

  const pairs = new Map<string, Given[]>();
  for (const [key, values] of written.pairs) {
    const resolved: Given[] = [];
    for (const given of values) resolved.push(await resolve(key, given));
    pairs.set(key, resolved);
  }
  return { pairs };
}
