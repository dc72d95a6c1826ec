// Remembers the digits of each number past 2^53 that was read, so that it is written as it came. The value itself
// stays a plain number.
import { type Fields, fieldsOf, isList, isRecord } from '../../../../src/base/index.ts';

/** The numbers of one object or array as they were written, by key. */
type Spellings = Map<string, string>;

const spellings = new WeakMap<object, Spellings>();
/**
 * A proxy copies `params` and `result` with spreads and rebuilds their `_meta`, which a WeakMap cannot follow. So
 * a body with such a number directly in either place carries the spellings under this key, which a spread copies.
 */
const CARRIED = Symbol('digits');
let hasRemembered = false;

class Carried {
  readonly own: Spellings | undefined;
  readonly meta: Spellings | undefined;

  constructor(body: Fields) {
    this.own = spellings.get(body);
    this.meta = spellings.get(fieldsOf(body._meta));
  }
}

/** A number too large for a double is left out: it is read as `Infinity`, which JSON cannot hold. */
export function isBig(value: unknown): value is number {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER && Number.isFinite(value);
}

/** Whether parsed JSON has no number past 2^53, and no more than `levels` levels of nesting. */
export function isOrdinary(value: unknown, levels: number): boolean {
  if (isList(value)) {
    if (levels === 0) return false;
    for (const item of value)
      if (typeof item === 'object' ? !isOrdinary(item, levels - 1) : isBig(item)) return false;
    return true;
  }
  if (!isRecord(value)) return !isBig(value);
  if (levels === 0) return false;
  for (const key in value) {
    const member = value[key];
    if (typeof member === 'object' ? !isOrdinary(member, levels - 1) : isBig(member)) return false;
  }
  return true;
}

/** Records the digits of the big numbers in `value`. `twin` is the same JSON with those numbers as strings. */
export function rememberDigits(value: unknown, twin: unknown): void {
  if (typeof value !== 'object' || !value || typeof twin !== 'object' || !twin) return;
  for (const [key, member] of Object.entries(value)) {
    const written: unknown = Reflect.get(twin, key);
    if (!isBig(member) || typeof written !== 'string') rememberDigits(member, written);
    else spellings.set(value, (spellings.get(value) ?? new Map<string, string>()).set(key, written));
  }
}

/** Returns the digits that `holder[key]` was read from, and forgets them. */
export function takeDigits(holder: Fields, key: string): string | undefined {
  const known = spellings.get(holder);
  const digits = known?.get(key);
  if (known?.delete(key) && known.size === 0) spellings.delete(holder);
  return digits;
}

/** Returns `copy`, whose numbers are now written with the digits that those of `original` were read from. */
export function withDigitsOf<Copy extends object>(original: object, copy: Copy): Copy {
  const known = hasRemembered ? spellings.get(original) : undefined;
  if (known) spellings.set(copy, known);
  return copy;
}

/** Lets the digits in a message's `params` or `result` outlast a shallow copy of it. */
export function carryDigits(body: Fields): void {
  const carried = new Carried(body);
  if (carried.own ?? carried.meta) Reflect.set(body, CARRIED, carried);
  hasRemembered = true;
}

/** Whether `json` may show a number whose digits were remembered. It costs nothing until one has been read. */
export function mayHaveDigits(json: string): boolean {
  return hasRemembered && /[:,[]-?\d(?:\d{15}|(?:\.\d+)?e\+)/.test(json);
}

/** Returns the digits that a number in `body` was read from, unless it has been changed since. */
export function digitsOf(body: Fields, holder: object, key: string, value: number): string | undefined {
  const carried: unknown = Reflect.get(body, CARRIED);
  let known = spellings.get(holder);
  if (carried instanceof Carried && holder === body) known ??= carried.own;
  if (carried instanceof Carried && holder === body._meta) known ??= carried.meta;
  const digits = known?.get(key);
  return Number(digits) === value ? digits : undefined;
}
