// Applies an edit to a text and to its values, and accepts it only if the two still agree.
import { isList } from '../../../src/base/index.ts';
import { insertItems } from './brackets.ts';
import {
  type Edit,
  isSame,
  type KeyPath,
  Moved,
  Refusal,
  resolve,
  showPath,
  valueAt,
  withValue,
} from './edits.ts';
import { type Document, type Format, type Literal, replace } from './source.ts';

/** A text, and what it parses to. */
export interface Version {
  readonly text: string;
  readonly values: unknown;
}

/** How a file is written. */
export interface Dialect {
  readonly format: Format;
  /** Whether new text must escape all that is not ASCII. */
  readonly isAscii: boolean;
}

/**
 * Returns the version that `edit` makes of `before`.
 *
 * @throws `Refusal` if the edit does not fit the document, or the edited text would mean anything else.
 */
export function applyEdit(before: Version, edit: Edit, { format, isAscii }: Dialect): Version {
  const path = 'set' in edit ? edit.set : 'remove' in edit ? edit.remove : edit.splice;
  if (path.length === 0) throw new Refusal('an edit names no key');
  let expected = expectedValues(before.values, edit);
  if (isSame(expected, before.values)) return before;

  const literal: Literal = (value) => {
    if (!(value instanceof Moved)) return writeScalar(value, format, isAscii);
    const source = document.find(value.from);
    if (!source) throw new Refusal(`${showPath(value.from)} is not written in one piece`);
    return before.text.slice(source.start, source.end);
  };
  const document = format.scan(before.text, literal);
  const text = editText(before, document, edit, (edited) => format.scan(edited, literal));

  const values = parseOrNothing(text, format);
  // A table of TOML that has no header of its own is gone with its last key.
  for (let parent = path.slice(0, -1); 'remove' in edit && parent.length > 0; parent = parent.slice(0, -1)) {
    const left = valueAt(expected, parent);
    if ((isSame(left, {}) || isSame(left, [])) && valueAt(values, parent) === undefined)
      expected = withValue(expected, parent, undefined);
  }
  if (isSame(values, expected)) return { text, values };
  throw new Refusal(`${showPath(path)} is written in a way that wakeloop cannot change safely`);
}

function expectedValues(values: unknown, edit: Edit): unknown {
  if ('remove' in edit)
    return valueAt(values, edit.remove) === undefined ? values : withValue(values, edit.remove, undefined);
  if ('set' in edit) {
    if (edit.to === undefined) throw new Refusal(`there is no value to set ${showPath(edit.set)} to`);
    return withValue(values, edit.set, resolve(edit.to, values));
  }
  const { splice: path, at, drop } = edit;
  const list = valueAt(values, path);
  if (!isList(list)) throw new Refusal(`${showPath(path)} is not an array`);
  if (![at, drop].every((count) => Number.isInteger(count) && count >= 0) || at + drop > list.length)
    throw new Refusal(`${showPath(path)} has ${list.length} items, so ${drop} cannot be dropped at ${at}`);
  const added = edit.add.map((item) => resolve(toItem(item), values));
  return withValue(values, path, list.toSpliced(at, drop, ...added));
}

function editText(before: Version, document: Document, edit: Edit, scan: (text: string) => Document): string {
  if ('remove' in edit) return document.remove(edit.remove);
  if ('set' in edit) {
    const old = document.find(edit.set);
    if (old) return replace(before.text, old.start, old.end, document.render(edit.to, old));
    const isSpread = valueAt(before.values, edit.set) !== undefined;
    return (isSpread ? scan(document.remove(edit.set)) : document).add(edit.set, edit.to);
  }
  const { splice: path, at, drop, add } = edit;
  const list = document.find(path);
  if (!list) throw new Refusal(`${showPath(path)} is not written in one piece`);
  const added = add.map((item) => document.render(toItem(item), { start: 0, end: 0 }));
  // The first new items take the places of dropped ones, so that the layout stays as it is.
  const replaced = list.items?.slice(at, at + Math.min(drop, added.length)) ?? [];
  let text = before.text;
  const next = at + replaced.length;
  if (added.length > drop) text = insertItems(text, list, next, () => added.slice(drop));
  for (let index = at + drop - 1; index >= next; index--) {
    const item: KeyPath = [...path, index];
    text = (text === before.text ? document : scan(text)).remove(item);
  }
  return replaced.reduceRight(
    (edited, { start, end }, index) => replace(edited, start, end, added[index]),
    text,
  );
}

function toItem(item: string | { readonly from: KeyPath }): string | Moved {
  return typeof item === 'string' ? item : new Moved(item.from);
}

/** Writes a string, number or boolean in the form that JSON and TOML share. TOML also wants DEL escaped. */
function writeScalar(value: unknown, format: Format, isAscii: boolean): string | undefined {
  if (value === null || value === undefined) return undefined;
  return JSON.stringify(value).replace(isAscii ? /[^ -~]/gu : /\x7f/g, (character) =>
    format.escape(character),
  );
}

function parseOrNothing(text: string, format: Format): unknown {
  try {
    return format.parse(text.replace(/\r+\n|\r/g, '\n'));
  } catch {
    return undefined;
  }
}
