// Adds and removes the items between brackets or braces. Each way to add has a way to remove that undoes it exactly.
import {
  backOverLineEnd,
  backOverSpaces,
  endOfLine,
  indentAt,
  indentStepOf,
  isLineEnd,
  type Item,
  lineEndOf,
  removeWithLine,
  replace,
  skipBlank,
  skipSpaces,
  type Span,
  startsLine,
  type Value,
} from './source.ts';

/** Returns the source text of new items. `indent` is that of their lines, or nothing if they share a line with others. */
export type NewItems = (indent: string | undefined) => readonly string[];

/** Adds items before position `at`, laid out as their neighbours are. */
export function insertItems(text: string, parent: Value, at: number, write: NewItems): string {
  const items = parent.items ?? [];
  const [previous, next, afterNext] = [items[at - 1], items[at], items[at + 1]];
  const comma = previous && commaAfter(text, previous);
  // New lines go below the comment of the item before them, and above the comments of the item after them.
  const lineEnd = endOfLine(text, comma === undefined ? (previous?.end ?? parent.start + 1) : comma + 1);
  const model = next ?? previous;
  const hasOwnLines = [model, afterNext].every((item) => !item || startsLine(text, item.start));
  if (hasOwnLines && isLineEnd(text, lineEnd)) {
    const indent = model ? indentAt(text, model.start) : indentAt(text, parent.start) + indentStepOf(text);
    const lines = write(indent).map((item) => lineEndOf(text) + indent + item);
    const lastComma = next || comma !== undefined ? ',' : '';
    const added = replace(text, lineEnd, lineEnd, lines.join(',') + lastComma);
    return previous && comma === undefined ? replace(added, previous.end, previous.end, ',') : added;
  }
  const separator = separatorOf(text, items);
  const run = write(undefined).join(separator);
  if (next) return replace(text, next.start, next.start, run + separator);
  if (previous) return replace(text, previous.end, previous.end, separator + run);
  return replace(text, parent.start + 1, parent.start + 1, run);
}

/** Removes an item with one comma, and with its line if it had one to itself. Comments stay. */
export function removeItem(text: string, parent: Value, item: Item): string {
  const items = parent.items ?? [];
  const at = items.indexOf(item);
  const [previous, next] = [items[at - 1], items[at + 1]];
  const comma = commaAfter(text, item);
  const isFirstOnLine = startsLine(text, item.start);
  if (previous && !next && !isFirstOnLine && text.slice(previous.end, item.start).trim() === ',')
    return replace(text, previous.end, item.end);
  if (comma !== undefined) {
    if (comma === skipSpaces(text, item.end))
      return removeWithLine(text, { start: item.start, end: comma + 1 });
    return removeWithLine(replace(text, comma, comma + 1), item);
  }
  const removed = isFirstOnLine ? removeWithLine(text, item) : replace(text, item.start, item.end);
  const spare = previous && commaAfter(text, previous);
  return spare === undefined ? removed : replace(removed, spare, spare + 1);
}

/**
 * Opens braces that hold only white space, and puts a key on a line between them. Braces that were open already
 * get an empty line too, by which `closeBraces` tells the two apart.
 */
export function openBraces(text: string, parent: Value, write: (indent: string) => string): string {
  const outer = indentAt(text, parent.start);
  const indent = outer + indentStepOf(text);
  const at = skipSpaces(text, parent.start + 1);
  const end = lineEndOf(text);
  return replace(text, at, at, end + indent + write(indent) + end + (isLineEnd(text, at) ? '' : outer));
}

/** Undoes `openBraces`. It returns nothing unless `item` stands between the braces as that would have put it. */
export function closeBraces(text: string, parent: Value, item: Span): string | undefined {
  const before = text.slice(parent.start + 1, item.start);
  const after = /^(?:\r*\n|\r)(?:[ \t]*$|(?=[\r\n]\s*$))/.exec(text.slice(item.end, parent.end - 1));
  if (!after || before.trim() !== '' || !startsLine(text, item.start)) return undefined;
  return replace(text, backOverLineEnd(text, backOverSpaces(text, item.start)), item.end + after[0].length);
}

function commaAfter(text: string, item: Span): number | undefined {
  const at = skipBlank(text, item.end);
  return text[at] === ',' ? at : undefined;
}

function separatorOf(text: string, [first, second]: readonly Item[]): string {
  const isTight = first && second ? text.slice(first.end, second.start) === ',' : /^\{"[^"]*":\S/.test(text);
  return isTight ? ',' : ', ';
}
