import { Holds } from './holds.ts';
import type { Fired, SourceHandle, Wake, WakeSource } from './wake.ts';
import { Watch } from './watch.ts';

/** A source on the loop: keeps its watches in step with what it asks for. */
export class Registration implements SourceHandle {
  #source: WakeSource | undefined;
  #watches: Watch[] = [];
  #queued = false;
  readonly #holds = new Holds();
  readonly #enqueue: (registration: Registration) => void;
  readonly #report: (error: unknown) => void;

  constructor(
    source: WakeSource,
    enqueue: (registration: Registration) => void,
    report: (error: unknown) => void,
  ) {
    this.#source = source;
    this.#enqueue = enqueue;
    this.#report = report;
  }

  run(): void {
    this.#queued = false;
    let fired: Fired[] | undefined;
    for (const watch of this.#watches) {
      const own = watch.collect();
      if (own) fired = fired ? fired.concat(own) : own;
    }
    if (!fired) return;
    try {
      this.#source?.woke(fired);
    } catch (error) {
      this.#report(error);
    }
    this.refresh();
  }

  readonly refresh = (): void => {
    try {
      const wakes = this.#source?.wakes() ?? [];
      const all = this.#watches;
      const wanted = this.#isWatching(wakes) ? all : this.#watchesFor(wakes);
      this.#watches = wanted;
      for (const watch of all) {
        if (wanted === all || wanted.includes(watch)) watch.fireIfReady();
        else watch.stop();
      }
    } catch (error) {
      this.#report(error);
    }
  };

  readonly remove = (): void => {
    this.#source = undefined;
    this.refresh();
    this.#holds.release();
  };

  /** Whether the source asks for what it did before, as it does after nearly every turn. */
  #isWatching(wakes: readonly Wake[]): boolean {
    const watches = this.#watches;
    return wakes.length === watches.length && wakes.every((wake, at) => watches[at]?.matches(wake));
  }

  #watchesFor(wakes: readonly Wake[]): Watch[] {
    return wakes.map((wake) => this.#watches.find((watch) => watch.matches(wake)) ?? this.#watch(wake));
  }

  /** Records the new watch at once, so that it can still be stopped if a later wake in the same list throws. */
  #watch(wake: Wake): Watch {
    const watch = new Watch(wake, this.#onFire);
    this.#watches.push(watch);
    if (wake.kind === 'readable') this.#holds.add(wake.stream);
    return watch;
  }

  readonly #onFire = (): void => {
    if (this.#queued) return;
    this.#queued = true;
    this.#enqueue(this);
  };
}
