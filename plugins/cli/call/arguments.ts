import {
  type Fields,
  fieldsOf,
  messageOf,
  nearest,
  printable,
  quote,
  unknownName,
  UsageError,
} from '../../../src/base/index.ts';
import type { Tool } from '../../mcp/index.ts';
import { Shape } from '../schema/shape.ts';
import { signature, typeName } from '../schema/signature.ts';
import { typedList, typedValue } from '../schema/typed-value.ts';

/** One value of a `key=value` pair. */
export interface Given {
  readonly text: string;
  /** Whether it was written `key:=@…`, so that it names no file. */
  readonly isLiteral?: boolean;
  /** The `@file` that the text was read from. Errors show this, since the text may be long or secret. */
  readonly source?: string;
}

/** Arguments as they were written: one JSON object, or the values given for each key. */
export type Written = { json: Fields } | { pairs: ReadonlyMap<string, readonly Given[]> };

/**
 * Parses the arguments on the command line. It needs no schema, so a syntax error is reported before any
 * server starts.
 */
export function readWords(words: readonly string[]): Written {
  const [first = ''] = words;
  if (words.length === 1 && first.trimStart().startsWith('{')) {
    try {
      return { json: fieldsOf(JSON.parse(first)) };
    } catch (error) {
      throw new UsageError(`The arguments are not valid JSON: ${printable(messageOf(error))}`);
    }
  }
  const pairs = new Map<string, Given[]>();
  for (const word of words) {
    const [, key, colon, text = ''] = /^([^={][^=]*?)(:(?==@))?=(.*)$/s.exec(word) ?? [];
    if (key === undefined)
      throw new UsageError(`Expected key=value, or one JSON object in quotes, but got ${quote(word)}.`);
    pairs.set(key, [...(pairs.get(key) ?? []), { text, isLiteral: colon !== undefined }]);
  }
  return { pairs };
}

/**
 * Checks the arguments' names, and converts each value to its type. The server enforces the schema's other
 * rules.
 */
export function argumentsFor(tool: Tool, written: Written, warn: (message: string) => void): Fields {
  const shape = new Shape(tool.inputSchema);
  const { properties } = shape;
  const refusal = (reason: string): UsageError => new UsageError(`${reason}\n  ${signature(tool)}`);

  const keys = 'json' in written ? Object.keys(written.json) : [...written.pairs.keys()];
  const others = shape.keyword('patternProperties') ?? shape.keyword('additionalProperties');
  const known = [...properties.keys()];
  const unused = known.filter((key) => !keys.includes(key));
  for (const key of others ? [] : keys.filter((each) => !properties.has(each))) {
    const complaint = unknownName('argument', key, known);
    if (others === false || nearest(key, unused) !== undefined) throw refusal(complaint);
    if (known.length > 0) warn(`${complaint} It is sent all the same.`);
  }

  const isNeeded = (key: string): boolean => properties.get(key)?.keyword('default') === undefined;
  const missing = shape.required.filter((key) => !keys.includes(key) && isNeeded(key));
  if (missing.length > 0) throw refusal(`Missing ${missing.map((key) => quote(key)).join(', ')}.`);
  if ('json' in written) return written.json;

  const values = [...written.pairs].map(([key, given]) => {
    const property = properties.get(key) ?? shape.others;
    const texts = given.map((each) => textFor(each, property));
    const takesList = property.types.includes('array');
    if (texts.length > 1 && !takesList) throw refusal(`${quote(key)} takes one value, not ${texts.length}.`);
    let value = texts.length === 1 ? typedValue(texts.join(''), property) : undefined;
    if (value === undefined && takesList) value = typedList(texts, property);
    if (value !== undefined) return [key, value] as const;
    const shown = given.map(({ text, source }) => (source ? `the text of ${quote(source)}` : quote(text)));
    throw refusal(`${quote(key)} takes ${typeName(property)}, not ${shown.join(', ')}.`);
  });
  return Object.fromEntries(values);
}

/** A file ends with a line end, which belongs to free text but not to a number, a flag or a choice. */
function textFor({ text, source }: Given, property: Shape): string {
  if (source === undefined) return text;
  const { types, choices } = property.types.join() === 'array' ? property.items : property;
  const isFreeText = types.length === 0 || types.includes('string');
  return isFreeText && !choices.includes(text.trim()) ? text : text.trim();
}
