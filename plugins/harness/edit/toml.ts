// Changes TOML. A table may be spread over headers and dotted keys, so it has no one span.
import { isList } from '../../../src/base/index.ts';
import { insertItems, removeItem } from './brackets.ts';
import { entriesOf, isTable, type KeyPath, Refusal, startsWith } from './edits.ts';
import {
  backOverLineEnd,
  backOverSpaces,
  type Document,
  endOfLine,
  follow,
  type Format,
  indentAt,
  lineEndOf,
  type Literal,
  type Place,
  removeWithLine,
  replace,
  type Span,
  type Value,
} from './source.ts';
import { scanSections, type Section } from './toml-scanner.ts';

/** A new table gets a header down to this depth, as in `[mcp_servers.name]`. A deeper one is written inline. */
const HEADER_DEPTH = 2;

/** Loads what edits TOML. */
export async function loadToml(): Promise<Format> {
  const { parse } = await import('smol-toml');
  return {
    escape: (character) => `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, '0')}`,
    complete: (text) => text,
    parse: (text) => parse(text),
    scan: (text, literal) => new TomlDocument(text, literal),
  };
}

class TomlDocument implements Document {
  readonly #text: string;
  readonly #literal: Literal;
  readonly #sections: readonly Section[];
  /** It holds the keys of all sections, each under its whole path. */
  readonly #root: Value;

  constructor(text: string, literal: Literal) {
    this.#text = text;
    this.#literal = literal;
    this.#sections = scanSections(text);
    const items = this.#sections.flatMap(({ path, items: own }) =>
      own.map((item) => ({ ...item, key: [...path, ...item.key] })),
    );
    this.#root = { start: 0, end: text.length, items };
  }

  find(path: KeyPath): Value | undefined {
    return follow(this.#root, path).item?.value;
  }

  render(value: unknown): string {
    if (isList(value)) return `[${value.map((item) => this.render(item)).join(', ')}]`;
    if (isTable(value)) {
      const pairs = entriesOf(value).map(([key, item]) => this.#writePair([key], item));
      return pairs.length === 0 ? '{}' : `{ ${pairs.join(', ')} }`;
    }
    const written = this.#literal(value);
    if (written === undefined) throw new Refusal('TOML has no null');
    return written;
  }

  add(path: KeyPath, value: unknown): string {
    const { parent, rest } = follow(this.#root, path);
    if (parent !== this.#root)
      return insertItems(this.#text, parent, parent.items?.length ?? 0, () => [this.#writePair(rest, value)]);
    const section = this.#sections
      .filter((each) => each.path.length < path.length && startsWith(path, each.path))
      .reduce((one, other) => (other.path.length > one.path.length ? other : one));
    const key = path.slice(section.path.length);
    // A table that dotted keys have made cannot be opened again by a header.
    const sibling = section.items.findLast((item) => item.key[0] === key[0]);
    if (!sibling && isTable(value) && path.length <= HEADER_DEPTH) return this.#addSection(path, value);
    if (!sibling && key.length > 1)
      return this.#addSection(path.slice(0, -1), { [String(path.at(-1))]: value });
    return this.#addLine(sibling ?? section.items.at(-1) ?? section.header, this.#writePair(key, value));
  }

  remove(path: KeyPath): string {
    const place = follow(this.#root, path);
    if (place.parent !== this.#root) return this.#removeInline(path, place);
    let text = this.#text;
    for (const { path: base, header, items } of this.#sections.toReversed()) {
      for (const item of items.toReversed())
        if (startsWith([...base, ...item.key], path)) text = removeWithLine(text, item);
      if (header && startsWith(base, path)) text = removeHeader(text, header);
    }
    return text;
  }

  /** Removes a key of an inline table, or one by one the dotted keys that make it up. */
  #removeInline(path: KeyPath, { parent, item, rest }: Place): string {
    if (item) return removeItem(this.#text, parent, item);
    const part = parent.items?.find(({ key }) => startsWith(key, rest));
    if (!part) return this.#text;
    return new TomlDocument(removeItem(this.#text, parent, part), this.#literal).remove(path);
  }

  #addLine(after: Span | undefined, line: string): string {
    const text = this.#text;
    if (!after) return line + lineEndOf(text) + text;
    const at = endOfLine(text, after.end);
    return replace(text, at, at, lineEndOf(text) + indentAt(text, after.start) + line);
  }

  #addSection(path: KeyPath, table: Record<string, unknown>): string {
    const text = this.#text;
    const end = lineEndOf(text);
    const pairs = entriesOf(table).map(([key, value]) => this.#writePair([key], value));
    const lines = [`[${this.#writeKey(path)}]`, ...pairs].join(end);
    if (text === '') return lines + end;
    const at = backOverLineEnd(text, text.length);
    return replace(text, at, at, end + end + lines);
  }

  #writePair(key: KeyPath, value: unknown): string {
    return `${this.#writeKey(key)} = ${this.render(value)}`;
  }

  #writeKey(key: KeyPath): string {
    const names = key.filter((part) => typeof part === 'string');
    return names.map((name) => (/^[\w-]+$/.test(name) ? name : this.render(name))).join('.');
  }
}

/** Removes a header with the empty line above it. */
function removeHeader(text: string, header: Span): string {
  const above = backOverLineEnd(text, backOverSpaces(text, header.start));
  const start = backOverLineEnd(text, above);
  const removed = removeWithLine(text, header);
  const hasComment = text.slice(header.end, endOfLine(text, header.end)).trim() !== '';
  return hasComment ? removed : replace(removed, start, above);
}
