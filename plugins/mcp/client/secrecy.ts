import { printable, quote } from '../../../src/app/printable.ts';
import type { Entry } from '../config/entry.ts';
import { Secrets } from '../transport/secrets.ts';

/** More than any error shows of a server's text. */
const MAX_SEARCHED = 16_384;

/** Keeps the secrets of an entry out of errors that repeat what its server said. */
export class Secrecy {
  readonly #secrets = new Secrets();

  /** `entry` has its variables expanded. */
  learn({ secrets, env }: Entry): void {
    const given = [...Object.entries(secrets ?? {}), ...Object.entries(env ?? {})];
    this.#secrets.add(given.filter((pair): pair is [string, string] => typeof pair[1] === 'string'));
  }

  redact(text: string): string {
    return this.#secrets.redactFragment(text.slice(0, MAX_SEARCHED));
  }

  /** The secrets go before the text is cut, so that no part of one is left. */
  quote(value: unknown, limit?: number): string {
    if (typeof value === 'string') return quote(this.redact(value), limit);
    return printable(this.redact(quote(value, MAX_SEARCHED)), limit);
  }
}
