// Models often send an object as JSON text, or `null` for an argument that they mean to leave out.
import {
  andThen,
  type Awaitable,
  type Fields,
  fieldsOf,
  isList,
  isRecord,
} from '../../../../src/base/index.ts';
import { choicesOf, isRequired, partsOf, pointedTo, schemasAt } from './outline.ts';
import type { Validator } from './schema.ts';

/** Deeper values are left as they are. */
const MAX_DEPTH = 32;

/** Returns `sent` mended, if it is invalid as it is and valid once mended. Otherwise it returns `sent` itself. */
export function mended(validator: Validator, sent: Fields): Awaitable<Fields> {
  const meant = asDescribed(validator.json, sent);
  if (meant === sent) return sent;
  return andThen(validator.validate(sent), ({ issues }) =>
    issues ? andThen(validator.validate(meant), (verdict) => (verdict.issues ? sent : meant)) : sent,
  );
}

/** Mends only what `root` certainly refuses. Returns `sent` itself if there is no such part. */
export function asDescribed(root: Fields, sent: Fields): Fields {
  for (const key in sent) if (isSuspect(sent[key])) return withSuspectsMended(root, sent);
  return sent;
}

function withSuspectsMended(root: Fields, sent: Fields): Fields {
  const mend = (schemas: readonly unknown[], value: unknown, depth: number): unknown => {
    if (schemas.length === 0 || depth > MAX_DEPTH || !isSuspect(value)) return value;
    const takes = (some: readonly unknown[], kind: string): boolean =>
      some.some((each) => mayBe(root, each, kind, 0));
    if (typeof value === 'string') {
      const parsed = takes(schemas, 'string') ? undefined : parsedJson(value);
      const fits = isList(parsed) ? takes(schemas, 'array') : isRecord(parsed) && takes(schemas, 'object');
      return fits ? mend(schemas, parsed, depth) : value;
    }
    const parts = choicesOf(root, schemas);
    if (isList(value)) {
      const items = value.map((each, at) =>
        isSuspect(each) ? mend(schemasAt(parts, at), each, depth + 1) : each,
      );
      return items.every((each, at) => each === value[at]) ? value : items;
    }
    if (!isRecord(value)) return value;
    const chosen = parts.filter((part) => !isOtherBranch(part, value));
    const entries = Object.entries(value).flatMap(([key, each]): [string, unknown][] => {
      if (!isSuspect(each)) return [[key, each]];
      const narrowed = schemasAt(chosen, key);
      const own = narrowed.length > 0 ? narrowed : schemasAt(parts, key);
      if (each !== null) return [[key, mend(own, each, depth + 1)]];
      return own.length === 0 || takes(own, 'null') || isRequired(partsOf(root, schemas), key)
        ? [[key, each]]
        : [];
    });
    const isSame =
      entries.length === Object.keys(value).length && entries.every(([key, each]) => each === value[key]);
    return isSame ? value : Object.fromEntries(entries);
  };
  const meant = mend([root], sent, 0);
  return isRecord(meant) ? meant : sent;
}

/** Returns `undefined` for text that is no JSON. */
export function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether `part` is a choice of a union that a discriminating field of `value` rules out. */
function isOtherBranch({ properties }: Fields, value: Fields): boolean {
  return Object.entries(fieldsOf(properties)).some(([key, field]) => {
    if (!isRecord(field) || !Object.hasOwn(value, key) || isSuspect(value[key])) return false;
    const allowed = 'const' in field ? [field.const] : field.enum;
    return isList(allowed) && !allowed.includes(value[key]);
  });
}

function isSuspect(value: unknown): boolean {
  if (typeof value !== 'string') return typeof value === 'object';
  // Most text starts with a character between the space and the brace, and then needs no pattern.
  const first = value.charCodeAt(0);
  return first > 0x20 && first < 0x7b ? first === 0x5b : /^\s*[[{]/.test(value);
}

/** False only if `schema` takes no value of this JSON type. `seen` ends references that go round in a circle. */
function mayBe(
  root: Fields,
  schema: unknown,
  kind: string,
  depth: number,
  seen = new Map<Fields, boolean>(),
): boolean {
  if (!isRecord(schema) || depth > MAX_DEPTH) return schema !== false;
  const known = seen.get(schema);
  if (known !== undefined) return known;
  seen.set(schema, true);
  const { type = kind, $ref, allOf, anyOf, oneOf } = schema;
  const may = (each: unknown): boolean => mayBe(root, each, kind, depth + 1, seen);
  const values = 'const' in schema ? [schema.const] : schema.enum;
  const answer =
    [type].flat().includes(kind) &&
    (!isList(values) ||
      values.some((each) => (each === null ? 'null' : isList(each) ? 'array' : typeof each) === kind)) &&
    (typeof $ref !== 'string' || may(pointedTo(root, $ref))) &&
    (!isList(allOf) || allOf.every(may)) &&
    [anyOf, oneOf].every((choices) => !isList(choices) || choices.some(may));
  seen.set(schema, answer);
  return answer;
}
