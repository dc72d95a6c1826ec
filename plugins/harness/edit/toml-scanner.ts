// Locates the tables, keys and values of TOML. smol-toml has accepted the text, so nothing is checked here.
import { type KeyPath, Refusal } from './edits.ts';
import { type Item, skip, skipBlank, skipSpaces, type Span, type Value } from './source.ts';

const STRING = /"""(?:\\[^]|[^\\])*?"{3,5}|'''[^]*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'/y;
const ESCAPES: Record<string, string> = { b: '\b', e: '\x1b', f: '\f', n: '\n', r: '\r', t: '\t' };
const BARE_KEY = /[\w-]+/y;
/** A number, a boolean or a date, which may have a space before its time. */
const BARE_VALUE = /[\w.:+-]+(?: \d\d:[\w.:+-]+)?/y;

/** A header and the keys below it. The keys at the top of the file have no header. */
export interface Section {
  /** It has the position of each table that is an item of a `[[list]]`. */
  readonly path: KeyPath;
  readonly header?: Span;
  readonly items: Item[];
}

/** Returns the sections of a valid document, in the order of its text. */
export function scanSections(text: string): Section[] {
  let section: Section = { path: [], items: [] };
  const sections = [section];
  const lastItems = new Map<string, number>();
  for (let at = skipBlank(text, 0); at < text.length; at = skipBlank(text, at)) {
    if (text[at] !== '[') {
      const pair = scanPair(text, at);
      section.items.push(pair);
      at = pair.end;
      continue;
    }
    const brackets = text[at + 1] === '[' ? 2 : 1;
    const { key, end } = scanKey(text, at + brackets);
    const path: (string | number)[] = [];
    for (const [index, part] of key.entries()) {
      path.push(part);
      const name = JSON.stringify(path);
      if (brackets === 2 && index === key.length - 1) lastItems.set(name, (lastItems.get(name) ?? -1) + 1);
      const position = lastItems.get(name);
      if (position !== undefined) path.push(position);
    }
    section = { path, header: { start: at, end: end + brackets }, items: [] };
    sections.push(section);
    at = end + brackets;
  }
  return sections;
}

function scanKey(text: string, at: number): { key: string[]; end: number } {
  const key: string[] = [];
  for (;;) {
    const start = skipSpaces(text, at);
    const end = endOfToken(text, start, BARE_KEY);
    const written = text.slice(start, end);
    key.push(/^["']/.test(written) ? unquote(written) : written);
    at = skipSpaces(text, end);
    if (text[at] !== '.') return { key, end: at };
    at++;
  }
}

function unquote(key: string): string {
  const inner = key.slice(1, -1);
  if (key.startsWith("'")) return inner;
  return inner.replace(/\\(x..|u.{4}|U.{8}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number.parseInt(code.slice(1), 16)) : (ESCAPES[code] ?? code),
  );
}

function scanPair(text: string, start: number): Item {
  const { key, end } = scanKey(text, start);
  const value = scanValue(text, skipSpaces(text, end + 1));
  return { start, end: value.end, key, value };
}

function scanValue(text: string, start: number): Value {
  const isArray = text[start] === '[';
  if (!isArray && text[start] !== '{') return { start, end: endOfToken(text, start, BARE_VALUE) };
  const items: Item[] = [];
  let at = skipBlank(text, start + 1);
  while (text[at] !== (isArray ? ']' : '}')) {
    const value = isArray ? scanValue(text, at) : undefined;
    const item = value ? { start: at, end: value.end, key: [items.length], value } : scanPair(text, at);
    items.push(item);
    at = skipBlank(text, item.end);
    if (text[at] === ',') at = skipBlank(text, at + 1);
  }
  return { start, end: at + 1, items };
}

function endOfToken(text: string, start: number, bare: RegExp): number {
  const end = skip(text, start, /["']/.test(text.charAt(start)) ? STRING : bare);
  if (end > start) return end;
  throw new Refusal(`line ${text.slice(0, start).split('\n').length} has TOML that wakeloop cannot follow`);
}
