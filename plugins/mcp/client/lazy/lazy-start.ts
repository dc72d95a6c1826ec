import { type Fields, ignore, messageOf, printable, quote } from '../../../../src/base/index.ts';
import type { Loop } from '../../../../src/loop/index.ts';
import { type ListKind, type ListMethod, LISTS } from '../../protocol/index.ts';
import type { Entry } from '../entry.ts';
import type { ClientStatus, Connection } from '../lifecycle/connection.ts';
import type { Greeting } from '../lifecycle/negotiation.ts';
import { listKindOf } from '../requests/lists.ts';
import type { Pages } from '../requests/reading.ts';
import { CopyFile, isFresh } from './copy-file.ts';
import { byCursor, type Copy, hasItemsOf, isWhole, LIST_METHODS, listText } from './copy.ts';
import type { Launch } from './launch.ts';
import { Recording } from './recording.ts';

/** What a lazy start needs of its client. */
export interface LazyHost {
  readonly entry: Entry;
  readonly loop: Loop;
  readonly connection: Connection;
  readonly asksForRoots: boolean | undefined;
  readonly options: { readonly onLogin?: unknown };
  readonly identity: { readonly capabilities: Fields };
  readonly lists: { refresh(method: ListMethod): Promise<unknown> };
  /** Throws if the entry cannot be used, as when a variable is not set. */
  readonly launch: (() => Launch) | undefined;
  announce(kind: ListKind): void;
  warn(warning: Error): void;
}

/** The copy for one entry and one set of client capabilities. */
interface Slot {
  readonly entry: Entry;
  readonly capabilities: Fields;
  /** Resolves once the disk has been read. */
  loaded?: Promise<void>;
  copy?: Copy;
}

/** Answers for a lazy entry's server, from a copy of what it said, until a real call starts it. */
export class LazyStart {
  readonly #host: LazyHost;
  /** The lists that callers got from a copy, and that the server has not confirmed yet. */
  readonly #told = new Map<ListMethod, string>();
  #slot: Slot | undefined;
  /** The slot that the latest start began under. */
  #started: Slot | undefined;
  #recording: Recording | undefined;
  #ended: Promise<unknown> | undefined;
  #hasFailed = false;
  #hasWarned = false;

  constructor(host: LazyHost) {
    this.#host = host;
  }

  /** The greeting of the copy, once that has been read. */
  get greeting(): Greeting | undefined {
    return this.#slot && this.#fits(this.#slot) ? this.#slot.copy?.greeting : undefined;
  }

  /** Resolves once nothing is being written any more. */
  get ended(): Promise<unknown> | undefined {
    return this.#ended;
  }

  /** Resolves to the copy, if there is one and it may stand in for the server now. */
  async standIn(): Promise<Copy | undefined> {
    if (!this.#isResting) return undefined;
    const slot = this.#currentSlot();
    await (slot.loaded ??= this.#load(slot));
    if (!this.#fits(slot)) return this.standIn();
    return this.#isResting && slot.copy && isFresh(slot.copy) ? slot.copy : undefined;
  }

  /** Resolves to a list from the copy, or to nothing if the server must be asked. */
  async pages(method: ListMethod): Promise<Pages | undefined> {
    const copy = await this.standIn();
    if (!copy) return undefined;
    const kind = listKindOf(method);
    // Some servers have tools that they do not declare, so only the server can say that it has none.
    const hasNone = kind !== 'tools' && !copy.greeting.capabilities[kind];
    const list = copy.lists.get(method) ?? (hasNone ? listText([{ [LISTS[method].key]: [] }]) : undefined);
    if (!list) return undefined;
    this.#told.set(method, list);
    return byCursor(list);
  }

  /** Takes a list that the server gave to a client of these capabilities, and announces it if callers were told otherwise. */
  listed(method: ListMethod, answer: Pages, capabilities: Fields): void {
    if (!this.#recording) return;
    const pages = [...answer.byCursor.values()];
    if (capabilities === this.#started?.capabilities && isWhole(pages)) this.#recording.take(method, pages);
    const told = this.#told.get(method);
    this.#told.delete(method);
    if (told && !hasItemsOf(method, told, pages)) this.#host.announce(listKindOf(method));
  }

  /** Resolves to whether the server that is starting asked for roots at an earlier start, if its copy tells. */
  async askedForRoots(): Promise<boolean | undefined> {
    const slot = this.#currentSlot();
    await (slot.loaded ??= this.#load(slot));
    return slot.copy?.asksForRoots;
  }

  noteRoots(asks: boolean | undefined): void {
    this.#recording?.noteRoots(asks);
  }

  /** Resolves once the lists so far are on disk. */
  saved(): Promise<void> | undefined {
    return this.#recording?.saved();
  }

  /** Follows a change that the server has announced by itself. */
  listChanged(kind: ListKind): void {
    const methods = LIST_METHODS.filter((method) => listKindOf(method) === kind);
    this.#recording?.refresh(methods);
  }

  statusChanged(status: ClientStatus): void {
    if (this.#recording) this.#ended = Promise.all([this.#ended, this.#recording.end()]).then(ignore);
    this.#recording = undefined;
    if (status !== 'connecting') this.#hasFailed = status === 'error';
    if (!this.#host.entry.lazy) return;
    if (status === 'connecting') this.#started = this.#currentSlot();
    else if (status === 'connected') this.#record();
  }

  /** A start that was under way goes on under the new entry. Callers are told of a change in any case. */
  entryReplaced(): void {
    this.#hasFailed = false;
    this.#told.clear();
    if (this.#host.connection.status === 'connecting') this.#started = this.#currentSlot();
  }

  /** A server that failed is not stood in for, so that its failure shows as any other's does. */
  get #isResting(): boolean {
    const { entry, connection } = this.#host;
    return (
      entry.lazy && (connection.status === 'idle' || (connection.status === 'connecting' && !this.#hasFailed))
    );
  }

  #fits({ entry, capabilities }: Slot): boolean {
    return entry === this.#host.entry && capabilities === this.#host.identity.capabilities;
  }

  #currentSlot(): Slot {
    const { entry, identity } = this.#host;
    if (!this.#slot || !this.#fits(this.#slot)) this.#slot = { entry, capabilities: identity.capabilities };
    return this.#slot;
  }

  /** Whatever is wrong with the file costs only a normal start, which also reports what is wrong with the entry. */
  async #load(slot: Slot): Promise<void> {
    const copy = await this.#fileOf(slot)
      .then((file) => file?.read())
      .catch(() => undefined);
    if (copy && isFresh(copy)) slot.copy ??= copy;
  }

  /** An entry's own `fetch` may log in as anyone, as may a login that is kept only in memory, and no key can show as whom. */
  async #fileOf({ entry, capabilities }: Slot): Promise<CopyFile | undefined> {
    const mayLogInUnstored =
      entry.url && entry.isLiteral && entry.oauth === undefined && this.#host.options.onLogin;
    const launch = entry.fetch || mayLogInUnstored ? undefined : this.#host.launch?.();
    // A literal entry has nothing to expand, and a relay may have fitted it to its host since the client was made.
    return launch && CopyFile.of(entry.isLiteral ? { ...launch, entry } : launch, capabilities);
  }

  #record(): void {
    const { loop, lists, connection } = this.#host;
    const { live, greeting } = connection;
    const slot = this.#started;
    if (!slot || !live || !greeting) return;
    const known = slot.copy?.lists;
    this.#recording = new Recording(
      {
        loop,
        // If the client changed during the start, it is unknown which capabilities the server saw.
        file: this.#fits(slot) ? this.#fileOf(slot).catch(() => undefined) : Promise.resolve(undefined),
        redact: (text) => live.transport.redact?.(text) ?? text,
        fetch: (method) => lists.refresh(method),
        failed: (error) => this.#notKept(error),
      },
      greeting,
    );
    slot.copy = this.#recording.copy;
    slot.copy.asksForRoots = this.#host.asksForRoots;
    this.#recording.refresh(
      LIST_METHODS.filter((method) => greeting.capabilities[listKindOf(method)] ?? known?.has(method)),
    );
  }

  #notKept(cause: unknown): void {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    const reason = printable(messageOf(cause), 500);
    const message = `MCP server ${quote(this.#host.entry.name)} is lazy, but no copy of its lists is kept: ${reason}.`;
    this.#host.warn(new Error(message, { cause }));
  }
}
