// JSON as `JSON.parse` and `JSON.stringify` have it, but numbers past 2^53 keep their digits and half a character is mended.
import { type Fields, fieldsOf, MIB } from '../../../../src/base/index.ts';
import { type Message, META } from '../../protocol/index.ts';
import { MAX_DEPTH } from '../limits.ts';
import {
  carryDigits,
  digitsOf,
  isBig,
  isOrdinary,
  mayHaveDigits,
  rememberDigits,
  takeDigits,
} from './big-numbers.ts';

/** `JSON.stringify` writes a surrogate as an escape only when it stands alone. */
const LONE_SURROGATE = /\\ud[89a-f][\da-f]{2}/g;
const WHOLE_NUMBER = /^-?\d{1,100}$/;
/**
 * To measure a text costs up to as much as to parse it, and to walk its value far less. A longer text is still measured
 * first, since `JSON.parse` takes tens of bytes of memory for each bracket that is open.
 */
const MAX_UNMEASURED = MIB;

/**
 * Parses JSON as `JSON.parse` does, but a request id or progress token past 2^53 becomes an exact bigint.
 * Any other such number is a plain number, whose digits `serializeJsonRpc` writes again.
 * Check the outcome with `isMessage`.
 * @throws A `SyntaxError` for what is not JSON, and a `RangeError` for more than 1,000 levels of nesting.
 *
 * @example
 * const value = parseJsonRpc(text);
 * if (isMessage(value)) this.emit('message', value);
 */
export function parseJsonRpc(text: string): unknown {
  const shape = text.length > MAX_UNMEASURED ? checkedShapeOf(text) : undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    if (!shape) checkedShapeOf(text);
    throw error;
  }
  if (shape?.hasLongNumber === false || isOrdinary(value, MAX_DEPTH)) return value;
  if ((shape ?? checkedShapeOf(text))?.hasLongNumber !== false) keepDigits(value, text);
  return value;
}

/** Throws if `text` is nested too deep. Returns nothing for a text that is too short for that. */
function checkedShapeOf(text: string): { hasLongNumber: boolean } | undefined {
  if (text.length <= 2 * MAX_DEPTH) return undefined;
  const shape = measure(text, 0);
  if (shape.depth > MAX_DEPTH) throw new RangeError(`it is nested more than ${MAX_DEPTH} levels deep`);
  return shape;
}

/**
 * Returns a message as one line of JSON, with no newline. Unlike `JSON.stringify`, it writes a bigint id
 * exactly, a number that `parseJsonRpc` read with the digits that it had, and half a surrogate pair as U+FFFD.
 * @throws A `TypeError` if the message has no JSON form.
 *
 * @example
 * socket.send(serializeJsonRpc(message));
 */
export function serializeJsonRpc(message: Message): string {
  return withWholeCharacters(withExactNumbers(message));
}

/** The first half of `serializeJsonRpc`. It does not read the text that it makes, which would cost a copy of it. */
export function withExactNumbers(message: Message): string {
  let json: string | undefined;
  try {
    json = JSON.stringify(message);
  } catch {
    // The message may have a bigint id. Any other flaw throws again below.
  }
  return json === undefined || mayHaveDigits(json) ? serializeExactly(message) : json;
}

/**
 * How deep the object or array that opens at `start` goes, and the index after it: -1 if it never closes. A long
 * number has more digits than a double is sure to keep.
 */
export function measure(text: string, start: number): { end: number; depth: number; hasLongNumber: boolean } {
  let digits = 0;
  let hasLongNumber = false;
  let level = 0;
  let depth = 0;
  for (let index = start; index < text.length; index++) {
    const code = text.charCodeAt(index);
    // The codes are those from the point to 9, then of the quote, the opening brackets and the closing ones.
    if (code >= 0x2e && code <= 0x39) {
      if (++digits > 15) hasLongNumber = true;
      continue;
    }
    digits = 0;
    if (code === 0x22) index = closingQuote(text, index);
    else if (code === 0x7b || code === 0x5b) depth = Math.max(depth, ++level);
    else if ((code === 0x7d || code === 0x5d) && --level === 0)
      return { end: index + 1, depth, hasLongNumber };
  }
  return { end: -1, depth, hasLongNumber };
}

/** The id that `digits` spell, if they are a whole number. */
export function exactInteger(digits: unknown): number | bigint | undefined {
  if (typeof digits !== 'string' || !WHOLE_NUMBER.test(digits)) return undefined;
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : BigInt(digits);
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    if (!isEscaped(text, at)) return at;
  }
  return text.length;
}

function isEscaped(text: string, at: number): boolean {
  let backslashes = 0;
  while (text.charCodeAt(at - 1 - backslashes) === 0x5c) backslashes++;
  return backslashes % 2 === 1;
}

/**
 * The second half of `serializeJsonRpc`, which takes any number of lines at once. Some parsers, such as that of the
 * Python SDK, drop a whole message for one lone surrogate.
 */
export function withWholeCharacters(json: string): string {
  if (!json.includes('\\ud')) return json;
  return json.replace(LONE_SURROGATE, (escape, at: number) => (isEscaped(json, at) ? escape : '\ufffd'));
}

/** Node 20 gives a reviver no source text, so the digits come from a twin whose big numbers are quoted. */
function keepDigits(value: unknown, text: string): void {
  rememberDigits(value, JSON.parse(withBigNumbersQuoted(text)));
  for (const message of [value].flat()) {
    for (const [holder, key] of idSlots(message)) {
      const id = exactInteger(takeDigits(holder, key));
      if (id !== undefined) holder[key] = id;
    }
    carryDigits(bodyOf(message));
  }
}

/** Strings are skipped by hand, since a pattern for them runs out of stack on millions of escapes. */
function withBigNumbersQuoted(text: string): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  let quoted = '';
  let copied = 0;
  for (let match; (match = token.exec(text));) {
    if (match[0] === '"') {
      token.lastIndex = closingQuote(text, match.index) + 1;
    } else if (isBig(Number(match[0]))) {
      quoted += `${text.slice(copied, match.index)}"${match[0]}"`;
      copied = token.lastIndex;
    }
  }
  return quoted + text.slice(copied);
}

function serializeExactly(message: Message): string {
  const slots = idSlots(message);
  const body = bodyOf(message);
  const mark = crypto.randomUUID();
  const text = JSON.stringify(message, function (this: object, key, value: unknown) {
    const isId = typeof value === 'bigint' && slots.some((slot) => slot[0] === this && slot[1] === key);
    const digits = isId ? value : isBig(value) ? digitsOf(body, this, key, value) : undefined;
    return digits === undefined ? value : `${mark}${digits}`;
  });
  return text.replace(new RegExp(`"${mark}([^"]+)"`, 'g'), '$1');
}

function bodyOf(message: unknown): Fields {
  const { params, result } = fieldsOf(message);
  return fieldsOf(params ?? result);
}

/** Every place in a message where an id may stand. */
function idSlots(value: unknown): [holder: Fields, key: string][] {
  const message = fieldsOf(value);
  const body = bodyOf(message);
  const meta = fieldsOf(body._meta);
  return [
    [message, 'id'],
    [body, 'requestId'],
    [body, 'progressToken'],
    [meta, 'progressToken'],
    [meta, META.subscriptionId],
  ];
}
