import { printable } from '../printable.ts';
import { writtenSecrets } from './written-secrets.ts';

/** Returns `text` with its secrets hidden. */
export type Redact = (text: string) => string;

/** Shorter values, such as `true` or a port, turn up by chance, and hiding them would garble the text. */
const MIN_LENGTH = 6;
/**
 * How much of a text `excerpt` searches for secrets. It must exceed the longest excerpt, so that cutting the text
 * here cannot leave half a secret in view.
 */
const MAX_SEARCHED = 8192;

interface Span {
  readonly start: number;
  end: number;
  readonly name: string;
}

/** Hides secret values in text. It finds them as they are, escaped for JSON or a URL, and line by line. */
export class Secrets {
  readonly #names = new Map<string, string>();

  constructor(secrets: Iterable<readonly [name: string, value: string]> = []) {
    this.add(secrets);
  }

  /**
   * Adds values to hide, and the secrets inside them, such as a URL's password. `PATH`, and values shorter than six
   * characters, are left visible.
   */
  add(secrets: Iterable<readonly [name: string, value: string]>): void {
    for (const [name, value] of secrets) {
      if (value.length < MIN_LENGTH || name.toUpperCase() === 'PATH') continue;
      const parts = writtenSecrets([value]).map(([, part]) => part);
      for (const form of [value, ...parts].flatMap(formsOf)) {
        if (form.length >= MIN_LENGTH && !this.#names.has(form)) this.#names.set(form, name);
      }
    }
  }

  /** Replaces each secret by `${NAME}`. */
  readonly redact: Redact = (text) => {
    let safe = '';
    let taken = 0;
    for (const { start, end, name } of this.#spansIn(text)) {
      safe += `${text.slice(taken, start)}\${${name}}`;
      taken = end;
    }
    return safe + text.slice(taken);
  };

  /** Like `redact`, for text that was cut off. If it ends in the first part of a secret, that part is dropped. */
  readonly redactFragment: Redact = (text) => {
    const start = this.#startOfUnfinished(text);
    const hidesIt = (span: Span): boolean => span.start <= start && span.end === text.length;
    if (text.length - start < MIN_LENGTH || this.#spansIn(text).some(hidesIt)) return this.redact(text);
    return `${this.split(text)[0]}…`;
  };

  /**
   * Splits a stream's text into a redacted part that is safe to print now, and a rest that may be the start of a
   * secret. Put the rest before the next chunk.
   */
  split(text: string): [safe: string, rest: string] {
    const unfinished = this.#startOfUnfinished(text);
    if (unfinished === text.length) return [this.redact(text), ''];
    // A whole secret may overlap the unfinished one. The cut then moves back to its start, so that it stays whole.
    const reachesPast = (index: number) => (span: Span) => span.start < index && index < span.end;
    const cut = this.#findIn(text).find(reachesPast(unfinished))?.start ?? unfinished;
    const end = this.#spansIn(text).find(reachesPast(cut))?.end ?? cut;
    return [this.redact(text.slice(0, end)), text.slice(cut)];
  }

  /** Returns every place where a secret stands in `text`, in order. */
  #findIn(text: string): Span[] {
    const found: Span[] = [];
    for (const [form, name] of this.#names) {
      for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + 1)) {
        found.push({ start, end: start + form.length, name });
      }
    }
    return found.sort((one, other) => one.start - other.start || other.end - one.end);
  }

  /** Secrets that overlap make one span, so that hiding one leaves nothing of the other. */
  #spansIn(text: string): Span[] {
    const spans: Span[] = [];
    for (const span of this.#findIn(text)) {
      const last = spans.at(-1);
      if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
      else spans.push(span);
    }
    return spans;
  }

  /** Returns where `text` ends in the first part of a secret, or its length if it does not. */
  #startOfUnfinished(text: string): number {
    let earliest = text.length;
    for (const form of this.#names.keys()) {
      let start = text.indexOf(form.charAt(0), text.length - form.length + 1);
      while (start >= 0 && start < earliest && !form.startsWith(text.slice(start))) {
        start = text.indexOf(form.charAt(0), start + 1);
      }
      if (start >= 0) earliest = Math.min(earliest, start);
    }
    return earliest;
  }
}

function formsOf(value: string): string[] {
  const inUrl = encodeURIComponent(Buffer.from(value).toString());
  const lines = value.split('\n').map((line) => line.trim());
  return [value.replace(/[\r\n]+$/, ''), JSON.stringify(value).slice(1, -1), inUrl, ...lines];
}

/** Returns a peer's text as one short line that is safe to print. Secrets are hidden before it is cut to `limit`. */
export function excerpt(text: string, redact: Redact, limit?: number): string {
  return printable(redact(text.slice(0, MAX_SEARCHED)), limit);
}
