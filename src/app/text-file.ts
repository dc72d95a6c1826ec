import { builtin, codeOf, ConfigError, messageOf } from '../base/index.ts';

const fs = builtin('node:fs');

const MAX_BYTES = 64 * 2 ** 20;
const LINE_END = /\r+\n|\r/g;

/** Returns whether `path` is a regular file, or a link to one. Never throws. */
export function isFile(path: string): boolean {
  try {
    return fs.statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

/**
 * Reads a file of UTF-8 or UTF-16, with or without a BOM, and turns every line end into `\n`.
 *
 * @throws `ConfigError` if the file cannot be read, is larger than 64 MiB or is in another encoding.
 */
export async function readTextFile(path: string): Promise<string> {
  const bytes = readBytes(path);
  const encoding = await encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(LINE_END, '\n');
  } catch {
    const line = new TextDecoder(encoding).decode(bytes).split('\ufffd', 1).join('').split('\n').length;
    throw new ConfigError(`${path}:${line}: this line is not valid ${encoding}. Save the file as UTF-8.`);
  }
}

/** Returns which of UTF-8 and the two kinds of UTF-16 a file claims to be. */
export async function encodingOf(bytes: Buffer): Promise<string> {
  const { getBOMEncoding } = await import('@exodus/bytes/encoding-lite.js');
  return getBOMEncoding(bytes) ?? unmarkedUtf16(bytes) ?? 'utf-8';
}

/**
 * Parses TOML, or JSON with comments, by the extension of `path`.
 *
 * @throws `ConfigError` with the line and column of a syntax error.
 */
export async function parseText(text: string, path: string): Promise<unknown> {
  const { parseData } = await import('./config/data-formats.ts');
  return parseData(text.replace(LINE_END, '\n'), path, []);
}

/**
 * Returns the variables of a `.env` file.
 *
 * @throws `ConfigError` as `readTextFile` does.
 */
export async function readEnvFile(path: string): Promise<NodeJS.Dict<string>> {
  const text = await readTextFile(path);
  const { parse } = await import('dotenv');
  // Without `fast`, dotenv takes quadratic time over blank lines.
  const plain = Object.entries(parse(text, { fast: true }));
  // dotenv skips a name such as `ProgramFiles(x86)` or `npm_config_@acme:registry`, which Node's parser reads.
  const unusual = Object.entries(process.getBuiltinModule('node:util').parseEnv(text)).filter(
    ([name]) => /[^\w.-]/.test(name) && !/[\s#]/.test(name),
  );
  // dotenv takes the `\r` of "C:\repo" for a carriage return. The text has no real ones left.
  return Object.fromEntries([
    ...unusual,
    ...plain.map(([name, value]) => [name, value.replaceAll('\r', '\\r')]),
  ]);
}

/**
 * Returns the bytes of a file.
 *
 * @throws `ConfigError` if the file cannot be read or is larger than 64 MiB.
 */
export function readBytes(path: string): Buffer {
  try {
    if (fs.statSync(path).size > MAX_BYTES) throw new Error('it is larger than 64 MiB');
    return fs.readFileSync(path);
  } catch (error) {
    const reason = codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error);
    throw new ConfigError(`Cannot read ${path}: ${reason}.`, { cause: error });
  }
}

/** Returns the kind of UTF-16 that shows in the zero byte of the first character, which is ASCII in every format here. */
function unmarkedUtf16([first, second]: Buffer): string | undefined {
  if (second === 0) return 'utf-16le';
  return first === 0 ? 'utf-16be' : undefined;
}
