import type { TokenAuth } from './auth.ts';

const MAX_TOKENS = 1000;
/** After this long, a token is checked again, so that a revoked one or one of a withdrawn key stops working. */
const MAX_AGE = 60_000;

/** Looked up once, since every guarded request needs it. */
let hash: typeof import('node:crypto').hash | undefined;

/** The tokens that were found good lately. When it is full, the oldest makes room. */
export class CheckedTokens {
  readonly #entries = new Map<string, { readonly auth: TokenAuth; readonly until: number }>();

  get(token: string): TokenAuth | undefined {
    const entry = this.#entries.get(keyOf(token));
    return entry && Date.now() < entry.until ? entry.auth : undefined;
  }

  /** A token with no `exp` is not kept. */
  add(token: string, auth: TokenAuth): void {
    const { exp } = auth.claims;
    if (typeof exp !== 'number') return;
    const key = keyOf(token);
    this.#entries.delete(key);
    const [oldest] = this.#entries.keys();
    if (oldest !== undefined && this.#entries.size >= MAX_TOKENS) this.#entries.delete(oldest);
    this.#entries.set(key, { auth, until: Math.min(exp * 1000, Date.now() + MAX_AGE) });
  }
}

/** A digest keeps tokens out of a heap dump, and the time of a lookup says nothing about them. */
function keyOf(token: string): string {
  hash ??= process.getBuiltinModule('node:crypto').hash;
  return hash('sha256', token, 'base64');
}
