import { type Fields, ignore, type Redact } from '../../../../src/base/index.ts';
import { type Loop, type Timer, within } from '../../../../src/loop/index.ts';
import type { ListMethod } from '../../protocol/index.ts';
import type { Greeting } from '../lifecycle/negotiation.ts';
import type { CopyFile } from './copy-file.ts';
import { type Copy, hasItemsOf, listText } from './copy.ts';

/** How long a caller's list waits for the server's other lists, so that one write holds them all. */
const OTHERS_TIMEOUT = 250;
/** How long a list, or a close, waits for the disk. */
const WRITE_TIMEOUT = 2000;
/** The changes that a server announces within this time cost one reading of each list. */
const QUIET_TIME = 250;

export interface RecordingHost {
  readonly loop: Loop;
  readonly file: Promise<CopyFile | undefined>;
  readonly redact: Redact;
  /** Asks the server for a list, which then comes to `take`. */
  fetch(method: ListMethod): Promise<unknown>;
  failed(error: unknown): void;
}

/** Takes down what a lazy server says in one run, and writes it to disk. */
export class Recording {
  readonly copy: Copy;
  readonly #host: RecordingHost;
  readonly #wanted = new Set<ListMethod>();
  #fetching: Promise<unknown> | undefined;
  #quiet: Timer | undefined;
  #writing: Promise<void> = Promise.resolve();
  #isWritten = false;
  #isOver = false;

  constructor(host: RecordingHost, greeting: Greeting) {
    this.#host = host;
    this.copy = { takenAt: Date.now(), greeting, lists: new Map() };
  }

  /** Reads these lists anew, and then writes the copy. */
  refresh(methods: readonly ListMethod[]): void {
    for (const method of methods) this.#wanted.add(method);
    if (this.#fetching || this.#quiet || this.#isOver) return;
    const fetches = [...this.#wanted].map((method) => this.#host.fetch(method).catch(ignore));
    this.#wanted.clear();
    this.#fetching = Promise.all(fetches).then(() => this.#fetched());
  }

  take(method: ListMethod, pages: readonly Fields[]): void {
    const before = this.copy.lists.get(method);
    if (before && hasItemsOf(method, before, pages)) return;
    this.copy.lists.set(method, listText(pages));
    this.#isWritten = false;
  }

  noteRoots(asks: boolean | undefined): void {
    if (this.copy.asksForRoots === asks) return;
    this.copy.asksForRoots = asks;
    this.#isWritten = false;
    if (!this.#fetching) void this.#write();
  }

  /** Resolves once what was taken is on disk, so that the process may exit. It never rejects. */
  async saved(): Promise<void> {
    const { loop } = this.#host;
    if (this.#fetching && !this.#isWritten) await within(loop, OTHERS_TIMEOUT, this.#fetching);
    await within(loop, WRITE_TIMEOUT, this.#write());
  }

  /** Resolves once the write that is under way has ended. */
  async end(): Promise<void> {
    this.#isOver = true;
    this.#quiet?.cancel();
    await within(this.#host.loop, WRITE_TIMEOUT, this.#writing);
  }

  #fetched(): void {
    this.#fetching = undefined;
    // A run that ended before its lists came must not replace a whole copy.
    if (this.#isOver) return;
    void this.#write();
    const again = (): void => {
      this.#quiet = undefined;
      if (this.#wanted.size > 0) this.refresh([]);
    };
    this.#quiet = this.#host.loop.after(QUIET_TIME, again, { keepAlive: false });
  }

  #write(): Promise<void> {
    if (this.#isWritten || this.#isOver) return this.#writing;
    this.#isWritten = true;
    const { file, redact } = this.#host;
    return (this.#writing = this.#writing
      .then(async () => (await file)?.write(this.copy, redact))
      .catch((error: unknown) => this.#host.failed(error)));
  }
}
