// Where values lie in a document's text, in the shape that both formats share.
import { type KeyPath, startsWith } from './edits.ts';

/** A stretch of text, with `end` just past it. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A value. It has `items` if it is written between brackets or braces. */
export interface Value extends Span {
  readonly items?: readonly Item[];
}

/** An item of an array, or a key with its value. Only a dotted key of TOML has several parts. */
export interface Item extends Span {
  readonly key: KeyPath;
  readonly value: Value;
}

/** Returns the source text of a value that is written as it stands, such as a string or a `Moved`, or nothing. */
export type Literal = (value: unknown) => string | undefined;

/** One text of a format, with its values located. Each change returns a new text. */
export interface Document {
  /** Returns the value at `path`, unless it is missing or, like a table under a header, has no one span. */
  find(path: KeyPath): Value | undefined;
  /** Returns the source text for `value` in the place of `old`. */
  render(value: unknown, old: Span): string;
  /** Adds a key that is not there, with its missing parents. */
  add(path: KeyPath, value: unknown): string;
  remove(path: KeyPath): string;
}

/** What editing needs of JSON or TOML. */
export interface Format {
  /** Returns one character as an escape in a string. */
  escape(character: string): string;
  /** Returns `text` with what an empty document needs before a key can be added. */
  complete(text: string): string;
  /** Parses a text whose lines end in `\n`, and throws if it is not valid. */
  parse(text: string): unknown;
  /** Locates the values of a valid text. */
  scan(text: string, literal: Literal): Document;
}

/** How far a path leads: to `item` of `parent`, or only to `parent`, which lacks the keys in `rest`. */
export interface Place {
  readonly parent: Value;
  readonly item?: Item;
  readonly rest: KeyPath;
}

/** Follows a path through brackets and braces. Of two equal keys it takes the later, as JSON's parsers do. */
export function follow(parent: Value, path: KeyPath): Place {
  const item = parent.items?.findLast(({ key }) => startsWith(path, key));
  if (!item) return { parent, rest: path };
  const rest = path.slice(item.key.length);
  return rest.length === 0 ? { parent, item, rest } : follow(item.value, rest);
}

/** Returns `text` with `insert` in the place of what lies from `start` to `end`. */
export function replace(text: string, start: number, end: number, insert = ''): string {
  return text.slice(0, start) + insert + text.slice(end);
}

/** Returns the position after what the sticky `pattern` matches at `at`. */
export function skip(text: string, at: number, pattern: RegExp): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}

/** Returns the position after the spaces and tabs at `at`. */
export function skipSpaces(text: string, at: number): number {
  return skip(text, at, /[ \t]*/y);
}

/** Returns the position before the spaces and tabs that end at `at`. */
export function backOverSpaces(text: string, at: number): number {
  while (text[at - 1] === ' ' || text[at - 1] === '\t') at--;
  return at;
}

/** Returns the position before the line end that ends at `at`, if one does. */
export function backOverLineEnd(text: string, at: number): number {
  if (text[at - 1] !== '\n') return text[at - 1] === '\r' ? at - 1 : at;
  do at--;
  while (text[at - 1] === '\r');
  return at;
}

/** Returns the end of the line of `at`, after any comments. A block comment may take that to a later line. */
export function endOfLine(text: string, at: number): number {
  for (;;) {
    const next = skip(text, at, /[ \t]+|(?:#|\/\/)[^\r\n]*|\/\*[^]*?\*\//y);
    if (next === at) return at;
    at = next;
  }
}

/** Returns the position after the white space and comments at `at`. Where one format has a comment, the other has no token. */
export function skipBlank(text: string, at: number): number {
  for (;;) {
    const next = skip(text, endOfLine(text, at), /[\r\n]*/y);
    if (next === at) return at;
    at = next;
  }
}

/** Returns whether a line or the text ends at `at`. */
export function isLineEnd(text: string, at: number): boolean {
  return at < 0 || at >= text.length || text[at] === '\n' || text[at] === '\r';
}

/** Returns whether only indentation stands before `at` on its line. */
export function startsLine(text: string, at: number): boolean {
  return isLineEnd(text, backOverSpaces(text, at) - 1);
}

/** Returns the indentation of the line of `at`. */
export function indentAt(text: string, at: number): string {
  while (!isLineEnd(text, at - 1)) at--;
  return text.slice(at, skipSpaces(text, at));
}

/** Returns the line end that the text uses. */
export function lineEndOf(text: string): string {
  const at = text.search(/[\r\n]/);
  return at < 0 ? '\n' : text.slice(at, skip(text, at, /\r*\n|\r/y));
}

/** Returns one step of the text's indentation. */
export function indentStepOf(text: string): string {
  return /^[ \t]+(?=["'\w])/m.exec(text)?.[0] ?? '  ';
}

/** Removes a span, and its line if nothing else is on it. A comment beside it stays. */
export function removeWithLine(text: string, { start, end }: Span): string {
  const [before, after] = [backOverSpaces(text, start), skipSpaces(text, end)];
  if (!isLineEnd(text, after)) return replace(text, start, after);
  if (!startsLine(text, start)) return replace(text, before, end);
  if (before === 0) return text.slice(skip(text, after, /\r*\n|\r/y));
  return replace(text, backOverLineEnd(text, before), after);
}
