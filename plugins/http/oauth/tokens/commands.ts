// What a person does on purpose: log in, log out, and look at a login.
import { ignore, type Logger, messageOf } from '../../../../src/base/index.ts';
import type { Entry } from '../../../mcp/index.ts';
import { discard } from '../../client/bodies.ts';
import { fetchWithoutTimeouts } from '../../client/wire/index.ts';
import { type Challenge, challengeOf, revoke } from '../flow/index.ts';
import { askConsent, type ConsentOptions, replaceLogin } from './consent.ts';
import { DamagedLogin, LoginStore } from './login-store.ts';
import type { Grant } from './login.ts';
import { grantToClient } from './renewal.ts';

const PROBE_TIMEOUT = 10_000;

export interface LoginSummary {
  /** It stays the same across refreshes. */
  readonly id: string;
  readonly scopes: string[];
  readonly expiresAt?: number;
}

/** Logs in and replaces what is stored. It does not wait for a login that is open elsewhere, which ends with this one. */
export async function logIn(
  entry: Entry,
  options: Omit<ConsentOptions, 'challenge'> & { readonly logger?: Logger },
): Promise<LoginSummary> {
  const store = new LoginStore(entry);
  const challenge = await probe(entry, store.context.url, options.signal);
  if (store.settings.grant) {
    const get = async (): Promise<Grant> =>
      grantToClient(store, (await store.readOrEmpty()).grant, challenge, options.scopes);
    return summaryOf(await store.locked(get, options.signal));
  }
  const release = await store.tryLoginLock();
  try {
    const grant = await askConsent(store, await store.readOrEmpty(), { ...options, challenge });
    await replaceLogin(store, grant);
    return summaryOf(grant);
  } finally {
    await release?.();
  }
}

/** Forgets the login, even a damaged one, and then asks its issuer to revoke the tokens. */
export async function logOut(
  entry: Entry,
  { signal, logger }: { readonly signal?: AbortSignal; readonly logger?: Logger } = {},
): Promise<{ existed: boolean; revoked: boolean }> {
  const store = new LoginStore(entry);
  const login = await store.locked(async () => {
    const found = await store.read().catch((error: unknown) => {
      if (!(error instanceof DamagedLogin)) throw error;
      logger?.warn('The stored login was damaged, so its tokens could not be read.');
      return undefined;
    });
    await store.delete();
    return found;
  }, signal);
  if (!login?.grant) return { existed: !login, revoked: false };
  const { authority, registration, tokens } = login.grant;
  try {
    return {
      existed: true,
      revoked: await revoke({ ...store.context, signal }, authority, registration, tokens),
    };
  } catch (error) {
    logger?.warn(messageOf(error));
    return { existed: true, revoked: false };
  }
}

/** Resolves to the stored login, if there is one. It rejects with a `ConfigError` if that is damaged. */
export async function loginOf(entry: Entry): Promise<LoginSummary | undefined> {
  const store = new LoginStore(entry);
  const { grant } = await store.read();
  return grant && summaryOf(grant);
}

function summaryOf({ id, tokens }: Grant): LoginSummary {
  return { id, scopes: tokens.scopes, expiresAt: tokens.expiresAt };
}

/** Asks the server with no token, since only its refusal may say where its metadata is. Discovery reports a failure. */
async function probe(entry: Entry, url: URL, signal: AbortSignal): Promise<Challenge | undefined> {
  const ping = { method: 'POST', body: '{"jsonrpc":"2.0","id":0,"method":"ping"}' };
  const response = await fetchWithoutTimeouts(url.href, {
    ...(entry.type !== 'sse' && ping),
    headers: {
      ...entry.headers,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    },
    redirect: 'manual',
    signal: AbortSignal.any([signal, AbortSignal.timeout(PROBE_TIMEOUT)]),
  }).catch(ignore);
  signal.throwIfAborted();
  if (!response) return undefined;
  discard(response);
  return challengeOf(response);
}
