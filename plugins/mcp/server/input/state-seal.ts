import type { Kind } from '../../../../src/app/index.ts';
import { builtin, type Fields, isRecord } from '../../../../src/base/index.ts';
import type { McpRequest } from '../../protocol/index.ts';

export interface RequestState {
  /** Names the process that holds the handler. */
  readonly holder: string;
  readonly ticket: number;
  /** By the wall clock, since another process may judge it. */
  readonly expires: number;
  /** The answers so far. Present only if the handler may be run again. */
  readonly answers: [key: string, answer: Fields][] | undefined;
}

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

const MIN_KEY_LENGTH = 16;

export const sealingKey: Kind<string> = {
  expected: `a string of ${MIN_KEY_LENGTH} characters or more`,
  secret: true,
  read: (value) => (typeof value === 'string' && value.length >= MIN_KEY_LENGTH ? value : undefined),
};

/** What a state is bound to: the request, and who made it. */
export function bindingOf({ method, params, caller }: McpRequest & { caller: string | undefined }): string {
  return JSON.stringify([method, params.name, params.uri, params.arguments ?? {}, caller]);
}

/** Encrypts a state, so that a client can neither read it, change it, nor use it for another request. */
export class StateSeal {
  readonly #secret: string | undefined;
  #derived: Buffer | undefined;

  constructor(secret: string | undefined) {
    this.#secret = secret;
  }

  close(state: RequestState, binding: string): string {
    const { createCipheriv, randomBytes } = builtin('node:crypto');
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key, iv).setAAD(canonical(binding));
    const body = Buffer.concat([cipher.update(JSON.stringify(state), 'utf8'), cipher.final()]);
    return Buffer.concat([iv, cipher.getAuthTag(), body]).toString('base64url');
  }

  open(sealed: unknown, binding: string): RequestState | undefined {
    if (typeof sealed !== 'string') return undefined;
    const bytes = Buffer.from(sealed, 'base64url');
    // Decoding skips stray characters, so a changed text could give the same bytes.
    if (bytes.toString('base64url') !== sealed) return undefined;
    try {
      const decipher = builtin('node:crypto')
        .createDecipheriv(CIPHER, this.#key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES })
        .setAAD(canonical(binding))
        .setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      const body = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
      // The tag has shown that `close` wrote this.
      const state: RequestState = JSON.parse(body.toString());
      return state;
    } catch {
      return undefined;
    }
  }

  get #key(): Buffer {
    const { hkdfSync, randomBytes } = builtin('node:crypto');
    return (this.#derived ??= Buffer.from(
      hkdfSync('sha256', this.#secret ?? randomBytes(32), '', 'wakeloop requestState 1', 32),
    ));
  }
}

/** A client may write the keys of a retry in another order. */
function canonical(json: string): Buffer {
  const sorted: unknown = JSON.parse(json, (_key, value: unknown) =>
    isRecord(value)
      ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
  return Buffer.from(JSON.stringify(sorted));
}
