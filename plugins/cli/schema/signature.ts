import { printable, quote } from '../../../src/base/index.ts';
import type { Tool } from '../../mcp/index.ts';
import { Shape, typeOf } from './shape.ts';

export const MAX_CHOICES = 12;
const MAX_DEPTH = 3;

/** `search(query: string, limit?: integer = 10)` */
export function signature({ name, inputSchema }: Tool): string {
  const shape = new Shape(inputSchema);
  const parameters = [...shape.properties].map(([key, property]) => {
    const fallback = property.keyword('default');
    const mark = shape.required.includes(key) ? '' : '?';
    return `${printable(key)}${mark}: ${typeName(property)}${fallback === undefined ? '' : ` = ${quote(fallback, 40)}`}`;
  });
  return `${printable(name)}(${parameters.join(', ')})`;
}

/** As TypeScript would write it, such as `("a" | "b")[]`. */
export function typeName(shape: Shape, depth = 0): string {
  const { choices, types } = shape;
  const literals = choices.slice(0, MAX_CHOICES).map((choice) => quote(choice, 40));
  if (choices.length > MAX_CHOICES) literals.push('…');
  const spelt = new Set(choices.map(typeOf));
  const names = types
    .filter((type) => !spelt.has(type === 'integer' ? 'number' : type))
    .map((type) => {
      if (type !== 'array' || depth === MAX_DEPTH) return printable(type, 40);
      const item = typeName(shape.items, depth + 1);
      return item.includes(' | ') ? `(${item})[]` : `${item}[]`;
    });
  return [...literals, ...names].join(' | ') || 'any';
}
