// JSON with comments and trailing commas. jsonc-parser's `modify` lays out neighbours anew, so only its tree is used.
import type { Node, ParseError } from 'jsonc-parser';
import { isList } from '../../../src/base/index.ts';
import { closeBraces, insertItems, openBraces, removeItem } from './brackets.ts';
import { entriesOf, isTable, type KeyPath, Refusal, showPath, startsWith } from './edits.ts';
import {
  type Document,
  follow,
  type Format,
  indentAt,
  indentStepOf,
  isLineEnd,
  type Item,
  lineEndOf,
  type Literal,
  skipBlank,
  startsLine,
  type Value,
} from './source.ts';

/** Loads what edits JSON. */
export async function loadJson(): Promise<Format> {
  const { parse, parseTree } = await import('jsonc-parser');
  return {
    escape: (character) =>
      character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    complete(text) {
      if (skipBlank(text, 0) < text.length) return text;
      const end = lineEndOf(text);
      return `${text}${isLineEnd(text, text.length - 1) ? '' : end}{}${end}`;
    },
    parse(text) {
      try {
        return JSON.parse(text);
      } catch (error) {
        const errors: ParseError[] = [];
        const value: unknown = parse(text, errors, { allowTrailingComma: true });
        if (errors.length > 0) throw error;
        return value;
      }
    },
    scan: (text, literal) =>
      new JsonDocument(text, literal, parseTree(text, [], { allowTrailingComma: true })),
  };
}

class JsonDocument implements Document {
  readonly #text: string;
  readonly #literal: Literal;
  readonly #root: Value;

  constructor(text: string, literal: Literal, tree: Node | undefined) {
    if (!tree) throw new Refusal('it holds no JSON');
    this.#text = text;
    this.#literal = literal;
    this.#root = toValue(tree);
  }

  find(path: KeyPath): Value | undefined {
    return follow(this.#root, path).item?.value;
  }

  render(value: unknown, old: Value): string {
    const hasLines = /[\r\n]/.test(this.#text.slice(old.start, old.end));
    return this.#write(value, hasLines ? indentAt(this.#text, old.start) : undefined);
  }

  add(path: KeyPath, value: unknown): string {
    const text = this.#text;
    const { parent, rest } = follow(this.#root, path);
    const nested = rest.slice(1).reduceRight((inner, key) => ({ [key]: inner }), value);
    const write = (indent?: string): string => this.#writeKey(String(rest[0]), nested, indent);
    const owner = follow(this.#root, path.slice(0, -rest.length)).item;
    const isBlank = text.slice(parent.start + 1, parent.end - 1).trim() === '';
    if (isBlank && (!owner || startsLine(text, owner.start))) return openBraces(text, parent, write);
    return insertItems(text, parent, parent.items?.length ?? 0, (indent) => [write(indent)]);
  }

  remove(path: KeyPath): string {
    const text = this.#text;
    const { parent, item } = follow(this.#root, path);
    if (!item) return text;
    if (parent.items?.some((other) => other !== item && startsWith(other.key, item.key)))
      throw new Refusal(`${showPath(path)} is there twice`);
    const owner = follow(this.#root, path.slice(0, -1)).item;
    const mayClose = text[parent.start] === '{' && (!owner || startsLine(text, owner.start));
    return (mayClose ? closeBraces(text, parent, item) : undefined) ?? removeItem(text, parent, item);
  }

  #writeKey(key: string, value: unknown, indent: string | undefined): string {
    return `${this.#write(key, undefined)}: ${this.#write(value, indent)}`;
  }

  /** Writes an array on one line, and an object on many if there is an `indent`. */
  #write(value: unknown, indent: string | undefined): string {
    if (isList(value)) return `[${value.map((item) => this.#write(item, undefined)).join(', ')}]`;
    if (!isTable(value)) return this.#literal(value) ?? 'null';
    const inner = indent === undefined ? undefined : indent + indentStepOf(this.#text);
    const keys = entriesOf(value).map(([key, item]) => this.#writeKey(key, item, inner));
    if (keys.length === 0) return '{}';
    if (inner === undefined) return `{ ${keys.join(', ')} }`;
    const end = lineEndOf(this.#text);
    return `{${keys.map((key) => end + inner + key).join(',')}${end}${indent}}`;
  }
}

function toValue(node: Node): Value {
  const span = { start: node.offset, end: node.offset + node.length };
  return node.children ? { ...span, items: node.children.map(toItem) } : span;
}

function toItem(node: Node, index: number): Item {
  const [key, value = node] = node.type === 'property' ? (node.children ?? []) : [];
  return {
    start: node.offset,
    end: node.offset + node.length,
    key: [key ? String(key.value) : index],
    value: toValue(value),
  };
}
