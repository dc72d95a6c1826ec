/**
 * Ends a request early, as an `AbortController` does. Making a signal and listening to it would take a sixth of a small
 * call's time, so `signal` is made only for those who ask.
 */
export class Stop {
  #stopped: { readonly reason: unknown } | undefined;
  #listeners: Set<(reason: unknown) => void> | undefined;
  #controller: AbortController | undefined;

  get aborted(): boolean {
    return this.#stopped !== undefined;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#stopped) this.#controller.abort(this.#stopped.reason);
    return this.#controller.signal;
  }

  /** Only the first call counts. */
  abort(reason: unknown = new DOMException('This operation was aborted', 'AbortError')): void {
    if (this.#stopped) return;
    this.#stopped = { reason };
    this.#controller?.abort(reason);
    for (const listener of this.#listeners ?? []) listener(reason);
  }

  throwIfAborted(): void {
    if (this.#stopped) throw this.#stopped.reason;
  }

  /** Calls `listener` at a later `abort`, and returns a function that unsubscribes. */
  onAbort(listener: (reason: unknown) => void): () => void {
    const listeners = (this.#listeners ??= new Set()).add(listener);
    return () => void listeners.delete(listener);
  }
}
