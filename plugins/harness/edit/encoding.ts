// Turns a file's bytes into text and back, with its line ends and BOM as they are.
import { encodingOf } from '../../../src/app/index.ts';
import { Refusal } from './edits.ts';

/** A file's text, without its BOM. */
export interface Decoded {
  readonly text: string;
  /** Whether the file is in Windows-1252. Harnesses read it as UTF-8, so only ASCII means the same to all. */
  readonly isAscii: boolean;
  encode(text: string): Buffer;
}

/**
 * Decodes UTF-8, UTF-16 or Windows-1252.
 *
 * @throws `Refusal` unless the text encodes back to the same bytes.
 */
export async function decode(bytes: Buffer): Promise<Decoded> {
  const encoding = await encodingOf(bytes);
  const marked = new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes);
  const mark = marked.startsWith('\ufeff') ? '\ufeff' : '';
  const encode = (text: string): Buffer => {
    const encoded = Buffer.from(mark + text, encoding === 'utf-8' ? 'utf8' : 'utf16le');
    return encoding === 'utf-16be' ? encoded.swap16() : encoded;
  };
  const text = marked.slice(mark.length);
  if (encode(text).equals(bytes)) return { text, isAscii: false, encode };
  if (encoding !== 'utf-8' || mark) throw new Refusal(`it is not valid ${encoding}`, 'Save it as UTF-8.');
  // Every byte has a character of its own in Windows-1252, so this text always encodes back.
  const { windows1252fromString, windows1252toString } = await import('@exodus/bytes/single-byte.js');
  return {
    text: windows1252toString(bytes),
    isAscii: true,
    encode: (edited) => Buffer.from(windows1252fromString(edited)),
  };
}
