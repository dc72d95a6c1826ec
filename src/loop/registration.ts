import type { Fired, SourceHandle, WakeSource } from './wake.ts';
import { Watch } from './watch.ts';

/** A source on the loop: keeps its watches in step with what it asks for. */
export class Registration implements SourceHandle {
  #source: WakeSource | undefined;
  #watches: Watch[] = [];
  #queued = false;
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
    const fired: Fired[] = [];
    for (const watch of this.#watches) watch.collect(fired);
    if (fired.length === 0) return;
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
      const old = this.#watches;
      this.#watches = wakes.map(
        (wake) => old.find((watch) => watch.matches(wake)) ?? new Watch(wake, this.#onFire),
      );
      for (const watch of old) if (!this.#watches.includes(watch)) watch.stop();
      for (const watch of this.#watches) watch.fireIfReady();
    } catch (error) {
      this.#report(error);
    }
  };

  readonly remove = (): void => {
    this.#source = undefined;
    this.refresh();
  };

  readonly #onFire = (): void => {
    if (this.#queued) return;
    this.#queued = true;
    this.#enqueue(this);
  };
}
