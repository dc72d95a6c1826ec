/** How many keys are set, beyond four for each entry, before the entries move to a new `Map`. */
const RENEWAL = 1000;

/**
 * A map of calls that come and go all the time. Once a `Map` has grown old, V8 makes each of its later tables in the old
 * generation too, and a discarded table keeps what it held alive until a full collection. Every finished call would
 * then be copied and promoted, so this moves to a young `Map` now and then. An iterator holds only until the next `set`.
 */
export class BusyMap<Key, Value> {
  #map = new Map<Key, Value>();
  #sets = 0;

  get size(): number {
    return this.#map.size;
  }

  has(key: Key): boolean {
    return this.#map.has(key);
  }

  get(key: Key): Value | undefined {
    return this.#map.get(key);
  }

  set(key: Key, value: Value): void {
    if (++this.#sets > RENEWAL + 4 * this.#map.size) {
      this.#map = new Map(this.#map);
      this.#sets = 0;
    }
    this.#map.set(key, value);
  }

  delete(key: Key): boolean {
    return this.#map.delete(key);
  }

  clear(): void {
    this.#map.clear();
  }

  entries(): IterableIterator<[Key, Value]> {
    return this.#map.entries();
  }

  values(): IterableIterator<Value> {
    return this.#map.values();
  }
}
