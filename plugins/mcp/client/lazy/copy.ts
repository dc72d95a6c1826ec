import { type Fields, fieldsOf, isList, isRecord } from '../../../../src/base/index.ts';
import { type ListMethod, LISTS, REVISIONS } from '../../protocol/index.ts';
import { parseJsonRpc, serializeJsonRpc } from '../../transport/index.ts';
import type { Greeting } from '../lifecycle/negotiation.ts';
import type { Pages } from '../requests/reading.ts';

export const LIST_METHODS: readonly ListMethod[] = [
  'tools/list',
  'prompts/list',
  'resources/list',
  'resources/templates/list',
];

/** What a server said in one run. */
export interface Copy {
  /** When the server said it, by the wall clock. */
  readonly takenAt: number;
  readonly greeting: Greeting;
  /** Whether the server asks for roots at its start, if that is known. */
  asksForRoots?: boolean | undefined;
  /** The pages of each list, as `listText` writes them. A list is parsed only for a caller, who then owns the outcome. */
  readonly lists: Map<ListMethod, string>;
}

/** Writes pages as a message, so that the digits of a large number are kept. */
export function listText(pages: readonly Fields[]): string {
  return serializeJsonRpc({ jsonrpc: '2.0', id: 0, result: { pages } });
}

/** Returns one line for the greeting, and one for each of `LIST_METHODS`, which is empty if the list is unknown. */
export function textOf({ takenAt, greeting, asksForRoots, lists }: Copy): string {
  return [
    JSON.stringify({ takenAt, greeting, asksForRoots }),
    ...LIST_METHODS.map((method) => lists.get(method)),
  ].join('\n');
}

/** Returns the copy that `textOf` wrote, or nothing if the text holds none that this client can use. */
export function copyFrom(text: string): Copy | undefined {
  const [head = '', ...lines] = text.split('\n');
  const { takenAt, greeting, asksForRoots } = fieldsOf(JSON.parse(head));
  if (typeof takenAt !== 'number' || !isGreeting(greeting)) return undefined;
  const copy: Copy = { takenAt, greeting, lists: new Map() };
  if (typeof asksForRoots === 'boolean') copy.asksForRoots = asksForRoots;
  for (const [index, method] of LIST_METHODS.entries())
    if (lines[index]) copy.lists.set(method, lines[index]);
  return copy;
}

/** Whether the pages reach the end of their list. */
export function isWhole(pages: readonly Fields[]): boolean {
  return pages.length > 0 && typeof pages.at(-1)?.nextCursor !== 'string';
}

/** Returns a stored list by its cursors. It has no time to live, since the server may now say otherwise. */
export function byCursor(list: string): Pages {
  const pages = pagesIn(list);
  return {
    byCursor: new Map(pages.map((page, index) => [pages[index - 1]?.nextCursor, page])),
    expires: -Infinity,
    isForOneCaller: true,
  };
}

/** Whether a stored list has the items of these pages, whatever their cursors and times to live. */
export function hasItemsOf(method: ListMethod, list: string, pages: readonly Fields[]): boolean {
  const itemsOf = (all: readonly Fields[]): string =>
    listText([{ items: all.flatMap((page) => page[LISTS[method].key]) }]);
  return itemsOf(pagesIn(list)) === itemsOf(pages);
}

function pagesIn(list: string): Fields[] {
  // The text is our own, so the slower parser is needed only to keep the digits of a large number.
  const parsed: unknown = /\d{16}/.test(list) ? parseJsonRpc(list) : JSON.parse(list);
  const { pages } = fieldsOf(fieldsOf(parsed).result);
  return isList(pages) ? pages.filter(isRecord) : [];
}

function isGreeting(value: unknown): value is Greeting {
  const { revision, serverInfo, capabilities, instructions = '' } = fieldsOf(value);
  return (
    REVISIONS.some((known) => known === revision) &&
    (serverInfo === undefined || typeof fieldsOf(serverInfo).name === 'string') &&
    isRecord(capabilities) &&
    typeof instructions === 'string'
  );
}
