// Sends a server's requests with its token, and gets a better token when the server refuses that.
import {
  abortable,
  commandLine,
  excerpt,
  ignore,
  type Logger,
  messageOf,
  printable,
  type Redact,
  Secrets,
} from '../../../../src/base/index.ts';
import { ConnectionError, type Entry } from '../../../mcp/index.ts';
import { discard } from '../../client/bodies.ts';
import { type Challenge, challengeOf, discover, OAuthError } from '../flow/index.ts';
import { DamagedLogin, LoginStore } from './login-store.ts';
import { type Grant, union } from './login.ts';
import { grantToClient, hasExpired, isNewer, refreshStored } from './renewal.ts';
import { pauseLogins, SharedLogin } from './shared-login.ts';
import type { Reply } from '../../client/wire/index.ts';

export interface KeeperHost {
  readonly entry: Entry;
  readonly logger: Logger;
  /** What outlives a connection. Tokens that are kept in memory last as long as it does. */
  readonly owner?: object;
  readonly onLogin?: (login: { url: string; server: string }) => unknown;
  /** Stops the client's clocks until `work` settles, since a person's time counts against no timeout. */
  whileWaiting<T>(work: Promise<T>): Promise<T>;
}

/** What one request has tried so far. */
interface Tries {
  readonly signal: AbortSignal;
  readonly mayLogIn: boolean;
  hasRenewed?: boolean;
  hasLoggedIn?: boolean;
}

const MAX_SENDS = 5;
const MAX_STEP_UPS = 2;
const MAX_HIDDEN_TOKENS = 64;
const MAX_WANTED_SCOPES = 100;
const EARLY_RETRY = 5000;

export class Keeper {
  readonly #host: KeeperHost;
  readonly #store: LoginStore;
  #seen: string[] = [];
  #secrets = new Secrets();
  /** False while the server has no login and has asked for none. The store is then left unread. */
  #usesTokens = true;
  #retryEarlyAt = 0;
  #renewal: Promise<Grant | undefined> | undefined;
  #login: SharedLogin | undefined;

  constructor(host: KeeperHost) {
    this.#host = host;
    this.#store = new LoginStore(host.entry, host.owner);
  }

  /** Hides the latest 64 tokens that it has seen. */
  readonly redact: Redact = (text) => this.#secrets.redactFragment(text);

  /**
   * Calls `attempt` with the `Authorization` header, and again with a better one if the server refuses it, five times at
   * most. With `mayLogIn: false`, no person is asked.
   *
   * @throws `ConnectionError` with the code `DENIED` if no token can be had.
   */
  async send(
    attempt: (authorization: string | undefined) => Promise<Reply>,
    stop: AbortSignal | Pick<AbortController, 'signal'>,
    { mayLogIn = true }: { mayLogIn?: boolean } = {},
  ): Promise<Reply> {
    // A request's signal is made when it is first read, so one with a good token or none does not read it.
    const signal = (): AbortSignal => ('signal' in stop ? stop.signal : stop);
    let tries: Tries | undefined;
    let grant = this.#usesTokens ? this.#store.unchanged()?.grant : undefined;
    if (this.#usesTokens && (!grant || this.#isDue(grant)))
      grant = await this.#explained(this.#current(), signal());
    for (let sends = 1, stepUps = 0; ; sends++) {
      this.#hide(grant);
      const response = await attempt(grant && `Bearer ${grant.tokens.accessToken}`);
      if (response.status !== 401 && response.status !== 403) return response;
      const challenge = challengeOf(response);
      const lacksScope = challenge.error === 'insufficient_scope';
      if (response.status === 403 && !lacksScope) return response;
      if (sends === MAX_SENDS || (lacksScope && stepUps++ === MAX_STEP_UPS)) return response;
      discard(response);
      this.#usesTokens = true;
      tries ??= { signal: signal(), mayLogIn };
      grant = await this.#explained(this.#better(grant, challenge, tries), tries.signal);
    }
  }

  /** Reads the store. Each request does so unless it is sure to be unchanged, so a login or logout elsewhere counts at once. */
  async #current(): Promise<Grant | undefined> {
    // Damage is reported once the server asks for a token, since it may need none.
    const { grant } = await this.#store.readOrEmpty();
    this.#usesTokens = grant !== undefined;
    if (!grant || !this.#isDue(grant)) return grant;
    return this.#renew(grant).catch((error: unknown) => {
      // The token may still do. If not, the server's refusal leads to another try, which reports its failure.
      this.#retryEarlyAt = Date.now() + EARLY_RETRY;
      const cause = excerpt(messageOf(error), this.redact, 1000);
      this.#host.logger.debug(`The token of ${printable(this.#host.entry.name)} was not renewed: ${cause}`);
      return grant;
    });
  }

  /** Whether to renew a token before it is sent. */
  #isDue(grant: Grant): boolean {
    return Date.now() >= Math.max(grant.renewAt ?? Infinity, this.#retryEarlyAt) && this.#canRenew(grant);
  }

  async #better(used: Grant | undefined, challenge: Challenge, tries: Tries): Promise<Grant | undefined> {
    let { grant } = await this.#store.read();
    if (isNewer(grant, used)) return grant;
    if (grant && challenge.error === 'insufficient_scope') return this.#stepUp(grant, challenge, tries);
    if (tries.hasLoggedIn && used && !hasExpired(used)) {
      await pauseLogins(this.#store);
      throw this.#denied(
        'refused the token of a new login with HTTP 401',
        'Check that "url" is the address that the server goes by.',
      );
    }
    if (!tries.hasRenewed && this.#canRenew(grant)) {
      tries.hasRenewed = true;
      const stale = grant;
      grant = await this.#renew(stale, challenge).catch(async (error: unknown) => {
        // An issuer that fails does not matter if the server has moved to another.
        const named = stale && (await discover(this.#store.context, challenge).catch(ignore));
        if (!named || named.issuer === stale?.authority.issuer || this.#isMachine) throw error;
        return stale;
      });
      if (
        grant &&
        (grant.tokens.accessToken !== stale?.tokens.accessToken || grant.renewAt !== stale.renewAt)
      )
        return grant;
    }
    if (this.#isMachine)
      throw denied('refused a new token with HTTP 401', 'Check "url", and the rights of "oauth.clientId".');
    const cause = grant ? 'The stored login has expired or was revoked.' : '';
    return this.#logIn(grant, challenge, tries, 'needs a login (HTTP 401)', cause);
  }

  async #stepUp(grant: Grant, challenge: Challenge, tries: Tries): Promise<Grant | undefined> {
    const store = this.#store;
    const what = `needs more rights (HTTP 403, scope "${printable(challenge.scopes.join(' '))}")`;
    const held = store.settings.grant ? grant.asked : union(grant.asked, grant.tokens.scopes);
    if (challenge.scopes.every((scope) => held.includes(scope)))
      throw this.#denied(what, 'The last login asked for no less, so check the rights of the account.');
    if (this.#isMachine && store.settings.scopes)
      throw denied(what, 'Add that to "oauth.scopes", if this entry is meant to have it.');
    if (this.#isMachine) return this.#renew(grant, challenge);
    // The command cannot know which call was refused, so the store tells it what to ask for.
    await store.locked(async () => {
      const login = await store.read();
      const wanted = union(challenge.scopes, login.wanted).slice(0, MAX_WANTED_SCOPES);
      if (login.grant?.id === grant.id) await store.write({ ...login, wanted });
    }, tries.signal);
    return this.#logIn(grant, challenge, tries, what, '');
  }

  #logIn(
    used: Grant | undefined,
    challenge: Challenge,
    tries: Tries,
    what: string,
    cause: string,
  ): Promise<Grant> {
    const { onLogin, entry } = this.#host;
    if (!onLogin || !tries.mayLogIn) throw this.#denied(what, cause);
    tries.signal.throwIfAborted();
    tries.hasLoggedIn = true;
    const show = (url: string): unknown => onLogin({ url, server: entry.name });
    if (!this.#login || this.#login.hasEnded)
      this.#login = new SharedLogin(this.#store, used, { challenge, show });
    return this.#host.whileWaiting(this.#login.join(tries.signal));
  }

  get #isMachine(): boolean {
    return this.#store.settings.grant === 'client_credentials';
  }

  #canRenew(grant: Grant | undefined): boolean {
    return this.#isMachine || grant?.tokens.refreshToken !== undefined;
  }

  /** All calls share one renewal. */
  #renew(used: Grant | undefined, challenge?: Challenge): Promise<Grant | undefined> {
    const store = this.#store;
    const asClient = async (): Promise<Grant | undefined> => {
      const { grant } = await store.read();
      return isNewer(grant, used) ? grant : grantToClient(store, grant, challenge);
    };
    this.#hide(used);
    this.#renewal ??= (this.#isMachine ? store.locked(asClient) : refreshStored(store, used)).finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  #hide(grant: Grant | undefined): void {
    if (!grant || this.#seen.includes(grant.tokens.accessToken)) return;
    const { tokens, registration } = grant;
    const fresh = [tokens.accessToken, tokens.refreshToken ?? '', registration.clientSecret ?? ''];
    this.#seen = union(fresh, this.#seen).slice(0, MAX_HIDDEN_TOKENS);
    this.#secrets = new Secrets(this.#seen.map((token) => ['token', token]));
  }

  /** Waits for `work` until `signal` aborts, and turns its failure into the error of a call. */
  async #explained<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
    try {
      return await abortable(work, signal);
    } catch (error) {
      if (signal.aborted || error instanceof ConnectionError) throw error;
      const cause = excerpt(messageOf(error), this.redact, 1000);
      if (error instanceof DamagedLogin) throw this.#denied('has a stored login that cannot be used', cause);
      if (error instanceof OAuthError && error.kind === 'refused')
        throw this.#denied('asked for a login, which failed', cause);
      throw denied('asked for a login, which failed', cause);
    }
  }

  /** Returns an error that ends with how to log in. */
  #denied(what: string, cause: string): ConnectionError {
    const { isMemory } = this.#store;
    const inProgram = this.#host.onLogin
      ? 'A later call opens a new login.'
      : 'To log in, give the client an "onLogin". To use a stored login, give the entry oauth: {}.';
    const next = isMemory
      ? inProgram
      : `To log in, run: wakeloop mcp:login ${printable(commandLine([this.#host.entry.name]))}`;
    const orKey = what.startsWith('needs a login') && !cause;
    const key = 'If it takes a key, give the entry headers: { Authorization: "Bearer ${TOKEN}" }.';
    return denied(what, `${orKey ? key : cause} ${next}`.trim()).with({ needsLogin: !isMemory });
  }
}

function denied(what: string, hint: string): ConnectionError {
  return new ConnectionError('DENIED', what, { hint, neverRan: true });
}
