// What an edit is, and what it does to parsed values. The edited text is checked against those.
import { isList, isRecord, printable } from '../../../src/base/index.ts';

/** The keys and array positions that lead from the top of a document to a value. */
export type KeyPath = readonly (string | number)[];

/** One change. Its paths mean the document as the edits before it left it. */
export type Edit =
  /** Replaces or adds a value, and makes missing parents. `to` is plain data, and may be or hold a `moved(path)`. */
  | { readonly set: KeyPath; readonly to: unknown }
  /** Removes a key or an item, with its comma or line. A key that is not there is no error. */
  | { readonly remove: KeyPath }
  /** Drops and adds items of an array, whose other items keep their bytes. */
  | {
      readonly splice: KeyPath;
      readonly at: number;
      readonly drop: number;
      readonly add: readonly (string | { readonly from: KeyPath })[];
    };

/** Stands for another value of the document. It is a class so that no data can be mistaken for it. */
export class Moved {
  readonly from: KeyPath;

  constructor(from: KeyPath) {
    this.from = from;
  }
}

/** Stands for the source text of the value at `from`, with its quoting and escapes. The value also stays where it is. */
export function moved(from: KeyPath): Moved {
  return new Moved(from);
}

/** Says why an edit cannot be made. Whoever catches it adds the name of the file. */
export class Refusal extends Error {
  /** A sentence that tells the user what to do. */
  readonly fix: string;

  constructor(cause: string, fix = 'Make the change by hand.') {
    super(cause);
    this.fix = fix;
  }
}

/** Returns a path as a message shows it. */
export function showPath(path: KeyPath): string {
  return printable(path.join('.'));
}

/** Returns whether `path` is `prefix` or lies below it. */
export function startsWith(path: KeyPath, prefix: KeyPath): boolean {
  return prefix.every((key, index) => path[index] === key);
}

/** Returns whether `value` is an object of keys, which a date of TOML and a `Moved` are not. */
export function isTable(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !(value instanceof Date) && !(value instanceof Moved);
}

/** Returns the value at `path`, or nothing. */
export function valueAt(root: unknown, path: KeyPath): unknown {
  return path.reduce((value, key) => {
    if (typeof key === 'number') return isList(value) ? value[key] : undefined;
    return isTable(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }, root);
}

/** Returns a copy of `root` with `value` at `path`, or without that key or item if `value` is `undefined`. */
export function withValue(root: unknown, path: KeyPath, value: unknown, depth = 0): unknown {
  const key = path[depth];
  if (key === undefined) return value;
  const child = withValue(valueAt(root, [key]), path, value, depth + 1);
  const parent = showPath(path.slice(0, depth));
  if (typeof key === 'number') {
    if (!isList(root) || root[key] === undefined) throw new Refusal(`${parent} has no item ${key}`);
    return child === undefined ? root.toSpliced(key, 1) : root.with(key, child);
  }
  if (root !== undefined && !isTable(root)) throw new Refusal(`${parent} is not an object`);
  const copy = { ...root, [key]: child };
  if (child === undefined) delete copy[key];
  return copy;
}

/** Returns `value` with each `Moved` replaced by what it stands for in `root`, and without keys that are `undefined`. */
export function resolve(value: unknown, root: unknown): unknown {
  if (value instanceof Moved) {
    const found = valueAt(root, value.from);
    if (found === undefined) throw new Refusal(`there is no ${showPath(value.from)}`);
    return found;
  }
  if (isList(value)) return value.map((item) => resolve(item, root));
  if (!isTable(value)) return value;
  return Object.fromEntries(entriesOf(value).map(([key, item]) => [key, resolve(item, root)]));
}

/** Returns the entries of a table that have a value. */
export function entriesOf(table: Record<string, unknown>): [string, unknown][] {
  return Object.entries(table).filter(([, value]) => value !== undefined);
}

/** Compares parsed values, whatever the order of their keys and the prototype that a parser chose. */
export function isSame(one: unknown, other: unknown): boolean {
  if (isList(one))
    return isList(other) && one.length === other.length && one.every((item, at) => isSame(item, other[at]));
  if (one instanceof Date) return other instanceof Date && one.toISOString() === other.toISOString();
  if (!isTable(one) || !isTable(other)) return Object.is(one, other);
  const keys = Object.keys(one);
  return (
    keys.length === Object.keys(other).length &&
    keys.every((key) => Object.hasOwn(other, key) && isSame(one[key], other[key]))
  );
}
