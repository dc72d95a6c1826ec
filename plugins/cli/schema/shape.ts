import { type Fields, fieldsOf, isList, isRecord, isStrings } from '../../../src/base/index.ts';
import { targetOf } from './reference.ts';

const MAX_BRANCHES = 256;

/**
 * Describes what a peer's JSON Schema allows, following its local `$ref`s and its unions. It validates
 * nothing.
 */
export class Shape {
  readonly #root: unknown;
  readonly #branches: Fields[];

  constructor(schema: unknown, root: unknown = schema) {
    this.#root = root;
    this.#branches = branchesOf(schema, root);
  }

  /** The types that the schema allows. Empty if it names none. */
  get types(): string[] {
    const named = this.#values('type').flat();
    return [...new Set([...named, ...this.choices.map(typeOf)])].filter((type) => typeof type === 'string');
  }

  get choices(): unknown[] {
    return [...this.#values('enum').flat(), ...this.#values('const')];
  }

  get items(): Shape {
    return new Shape({ anyOf: this.#values('items') }, this.#root);
  }

  /** A property that several branches have may be what any of them allows. */
  get properties(): Map<string, Shape> {
    const schemas = new Map<string, unknown[]>();
    for (const [name, schema] of this.#values('properties').flatMap((each) =>
      Object.entries(fieldsOf(each)),
    )) {
      schemas.set(name, [...(schemas.get(name) ?? []), schema]);
    }
    return new Map([...schemas].map(([name, anyOf]) => [name, new Shape({ anyOf }, this.#root)]));
  }

  /** The shape of additional properties, which the schema does not name. */
  get others(): Shape {
    return new Shape({ anyOf: this.#values('additionalProperties') }, this.#root);
  }

  /** The properties that are required in every branch of a union. */
  get required(): string[] {
    const required = this.#branches[0]?.required;
    return isStrings(required) ? required : [];
  }

  /** The properties that each branch with properties requires, which suits a value that may also be `null`. */
  get requiredOfObjects(): string[] {
    const objects = this.#branches.filter(({ properties }) => properties !== undefined);
    const [first = [], ...others] = objects.map(({ required }) => (isStrings(required) ? required : []));
    return first.filter((key) => others.every((required) => required.includes(key)));
  }

  keyword(name: string): unknown {
    return this.#values(name)[0];
  }

  #values(keyword: string): unknown[] {
    return this.#branches.map((branch) => branch[keyword]).filter((value) => value !== undefined);
  }
}

/** The JSON Schema type of a JSON value. Any number is a `number`. */
export function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return isList(value) ? 'array' : typeof value;
}

function branchesOf(schema: unknown, root: unknown): Fields[] {
  const found = new Set([fieldsOf(schema)]);
  for (const { $ref, anyOf, oneOf, allOf } of found) {
    for (const branch of [targetOf($ref, root), anyOf, oneOf, allOf].flat()) {
      if (isRecord(branch) && found.size < MAX_BRANCHES) found.add(branch);
    }
  }
  return [...found];
}
