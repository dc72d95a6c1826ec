import { printable, quote } from '../../../src/base/index.ts';
import type { Tool } from '../../mcp/index.ts';
import type { Paint } from '../output/paint.ts';
import { indent, safeLines } from '../output/text.ts';
import { Shape } from './shape.ts';
import { MAX_CHOICES, signature, typeName } from './signature.ts';

const MAX_LENGTH = 8000;
/** A schema may refer to itself, so the members of objects are shown only this deep, and only this many in all. */
const MAX_DEPTH = 2;
const MAX_MEMBERS = 500;

/** Renders a tool's signature and description, then each argument with its type, default and description. */
export function helpOf(tool: Tool, paint: Paint): string {
  let membersLeft = MAX_MEMBERS;

  function members(shape: Shape, depth: number): string[] {
    const required = depth === 0 ? shape.required : shape.requiredOfObjects;
    return [...shape.properties].flatMap(([key, property]) => {
      if (depth > 0 && membersLeft-- <= 0) return [];
      const fallback = property.keyword('default');
      const need = required.includes(key) ? 'required' : 'optional';
      const note = fallback === undefined ? need : `default ${quote(fallback, 1000)}`;
      const item = property.types.includes('array') ? property.items : property;
      const details = [
        ...prose(property.keyword('description')),
        ...(item.choices.length > MAX_CHOICES ? [`Choices: ${quote(item.choices, MAX_LENGTH)}`] : []),
        ...(depth < MAX_DEPTH ? members(item, depth + 1) : []),
      ];
      const heading = `${paint('cyan', printable(key))}: ${typeName(property)} (${note})`;
      return [heading, ...details.map((text) => indent(text))];
    });
  }

  const lines = members(new Shape(tool.inputSchema), 0);
  return [
    paint('bold', signature(tool)),
    ...prose(tool.description),
    lines.length > 0 ? `Arguments:\n${indent(lines.join('\n'))}` : 'It names no arguments.',
  ].join('\n\n');
}

function prose(text: unknown): string[] {
  if (typeof text !== 'string' || text.trim() === '') return [];
  return [safeLines(text.trim().slice(0, MAX_LENGTH)) + (text.length > MAX_LENGTH ? '…' : '')];
}
