import { onAbort } from '../../../../src/base/index.ts';

/**
 * The abort of one call. Making an `AbortSignal` and listening to it costs more than all else that a proxy does for a
 * call, so this makes one only for whoever reads `signal`.
 */
export class LazySignal {
  aborted = false;
  reason: unknown;
  #controller: AbortController | undefined;
  #listeners: (() => void)[] | undefined;

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      if (this.aborted) this.#controller.abort(this.reason);
    }
    return this.#controller.signal;
  }

  /** Only the first abort counts. */
  abort(reason: Error): void {
    if (this.aborted) return;
    this.aborted = true;
    this.reason = reason;
    this.#controller?.abort(reason);
    const listeners = this.#listeners ?? [];
    while (listeners.length > 0) listeners.shift()?.();
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  /** Calls `listener` at the abort, and returns a function that unsubscribes. */
  listen(listener: () => void): () => void {
    const listeners = (this.#listeners ??= []);
    listeners.push(listener);
    return () => {
      if (listeners.at(-1) === listener) listeners.pop();
      else if (listeners.includes(listener)) listeners.splice(listeners.indexOf(listener), 1);
    };
  }
}

/** Like `onAbort`, for either kind of signal. */
export function whenAborted(signal: AbortSignal | LazySignal, listener: () => void): () => void {
  return signal instanceof LazySignal ? signal.listen(listener) : onAbort(signal, listener);
}
