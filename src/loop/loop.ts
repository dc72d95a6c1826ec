import { type Clock, systemClock, type Timer, type TimerOptions } from './clock.ts';
import { Registration } from './registration.ts';
import type { SourceHandle, WakeSource } from './wake.ts';

export interface LoopOptions {
  clock?: Clock;
  /** Told of whatever a source, a timer or a frame throws. The default prints it to stderr. */
  onError?: (error: unknown) => void;
}

/** Takes the loop's mail. */
export interface FrameTaker<Mail> {
  frame(mail: readonly Mail[]): void;
  /** Frames a second, at most. */
  readonly refreshRate?: number | undefined;
}

const MAX_MAIL = 1_000_000;

/**
 * Works in turns, each on one `setImmediate`: every source that woke runs once, then the mail gets its
 * frame. What fires meanwhile waits for the next turn, so no source can starve the rest.
 */
export class Loop<Mail = unknown> {
  readonly #clock: Clock;
  readonly #report: (error: unknown) => void;
  #state: 'asleep' | 'due' | 'turning' = 'asleep';
  #woken: Registration[] = [];
  #mail: Mail[] = [];
  #taker: FrameTaker<Mail> | undefined;
  #lastFrameAt = -Infinity;
  #rest: Timer | undefined;

  constructor({ clock = systemClock, onError = (error) => console.error(error) }: LoopOptions = {}) {
    this.#clock = clock;
    this.#report = onError;
  }

  now(): number {
    return this.#clock.now();
  }

  add(source: WakeSource): SourceHandle {
    const registration = new Registration(source, (woken) => this.#enqueue(woken), this.#report);
    registration.refresh();
    return registration;
  }

  after(ms: number, run: () => void, options?: TimerOptions): Timer {
    return this.#clock.after(ms, () => this.#attempt(run), options);
  }

  /** Each wait starts when the last one ended, so a long pause is not made up for in a burst. */
  every(ms: number, run: () => void, options?: TimerOptions): Timer {
    const tick = (): void => {
      timer = this.after(ms, tick, options);
      run();
    };
    let timer = this.after(ms, tick, options);
    return { cancel: () => timer.cancel() };
  }

  /** Keeps `mail` for the next frame. */
  post(mail: Mail): void {
    if (this.#mail.length >= MAX_MAIL) {
      throw new RangeError(`${MAX_MAIL} pieces of mail wait for a frame. Pause the source that posts them.`);
    }
    if (this.#mail.push(mail) === 1) this.#wake();
  }

  /** Hands the mail to `taker`, frame by frame, until cancelled. An app does this for its sketch. */
  frames(taker: FrameTaker<Mail>): Timer {
    if (this.#taker) throw new Error('This loop already has a frame taker. Cancel that one first.');
    const { refreshRate = Infinity } = taker;
    if (!(refreshRate > 0)) {
      throw new RangeError(`refreshRate must be above 0, or Infinity for no cap, not ${refreshRate}.`);
    }
    this.#taker = taker;
    this.#wake();
    return {
      cancel: () => {
        if (this.#taker !== taker) return;
        this.#rest?.cancel();
        this.#taker = this.#rest = undefined;
      },
    };
  }

  #enqueue(registration: Registration): void {
    this.#woken.push(registration);
    this.#wake();
  }

  #wake(): void {
    if (this.#state !== 'asleep') return;
    this.#state = 'due';
    setImmediate(this.#turn);
  }

  readonly #turn = (): void => {
    this.#state = 'turning';
    const woken = this.#woken;
    this.#woken = [];
    for (const registration of woken) registration.run();
    this.#state = 'asleep';
    if (this.#woken.length > 0) this.#wake();
    this.#frame();
  };

  #frame(): void {
    const taker = this.#taker;
    if (!taker || this.#mail.length === 0 || this.#rest) return;
    const gap = 1000 / (taker.refreshRate ?? Infinity);
    if (gap > 0 && !this.#hasRested(gap)) return;
    const mail = this.#mail;
    this.#mail = [];
    this.#attempt(() => taker.frame(mail));
  }

  #hasRested(gap: number): boolean {
    const now = this.now();
    const left = this.#lastFrameAt + gap - now;
    if (left > 0) {
      this.#rest = this.after(left, () => {
        this.#rest = undefined;
        this.#frame();
      });
    } else {
      this.#lastFrameAt = now;
    }
    return left <= 0;
  }

  #attempt(run: () => void): void {
    try {
      run();
    } catch (error) {
      this.#report(error);
    }
  }
}
