// Where one server's login lies: in a file, in the entry's own store, or in memory.
import { createHash } from 'node:crypto';
import { type Stats, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { readUserFile, userPath, writeUserFile } from '../../../../src/app/index.ts';
import {
  abortable,
  ConfigError,
  fieldsOf,
  isThenable,
  messageOf,
  printable,
  webUrl,
} from '../../../../src/base/index.ts';
import type { Entry } from '../../../mcp/index.ts';
import { type FlowContext, OAuthError } from '../flow/index.ts';
import { type Release, tryFileLock, tryLocalLock } from './locks.ts';
import { isLogin, type Login } from './login.ts';

type Settings = Exclude<Entry['oauth'], false | undefined>;
type OwnStore = NonNullable<Settings['store']>;

const VERSION = 1;
const STORE_TIMEOUT = 10_000;
const LOCK_TIMEOUT = 60_000;
const LOCK_POLL = 50;
/** The coarsest step of a file's times. A file that is younger may change again and keep them. */
const FILE_TIME_STEP = 2000;

const memories = new WeakMap<object, OwnStore>();

/** What is stored cannot be read as a login. A new login or a logout replaces it. */
export class DamagedLogin extends ConfigError {}

export class LoginStore {
  readonly settings: Settings;
  readonly context: FlowContext;
  /** Whether the tokens end with this process, so that no command can supply them. */
  readonly isMemory: boolean;
  readonly #key: string;
  readonly #own: OwnStore | undefined;
  #lastRead: { readonly path: string; readonly stats: Stats; readonly login: Login } | undefined;

  /** Tokens that are kept in memory last as long as `owner`. */
  constructor(entry: Entry, owner: object = entry) {
    const settings = (this.settings = entry.oauth || {});
    const url = webUrl(entry.url ?? '', 'Its "url"');
    url.hash = '';
    this.context = { url, settings };
    const client: unknown[] = [settings.clientId, settings.clientMetadataUrl, settings.grant];
    // With no person, an entry may use only a token that its own credentials and scopes would get.
    if (settings.grant) client.push(settings.clientSecret, settings.privateKey, settings.scopes?.toSorted());
    this.#key = createHash('sha256')
      .update(JSON.stringify([url.href, ...client]))
      .digest('hex');
    // A program may take an entry from someone else, who must not get the user's login by naming its URL.
    this.isMemory = entry.isLiteral === true && !entry.oauth;
    if (this.isMemory && !memories.has(owner)) memories.set(owner, new Map<string, string>());
    this.#own = this.isMemory ? memories.get(owner) : settings.store;
  }

  /** @throws `DamagedLogin`, or `ConfigError` if the entry's store fails. */
  async read(): Promise<Login> {
    const own = this.#own;
    const stored = own ? parse(await this.#ask('get', (key) => own.get(key))) : await this.#readFile();
    if (isLogin(stored)) return stored;
    throw new DamagedLogin(`${await this.#path()} is damaged.`);
  }

  /** Returns the login that was last read, if it lies in a file that has not changed since. It costs one `stat`. */
  unchanged(): Login | undefined {
    if (!this.#lastRead) return undefined;
    const { path, stats, login } = this.#lastRead;
    const now = statsOf(path);
    const isSame = now?.ino === stats.ino && now.ctimeMs === stats.ctimeMs && now.mtimeMs === stats.mtimeMs;
    return isSame && now.size === stats.size ? login : undefined;
  }

  /** Like `read`, but what is damaged counts as no login. */
  readOrEmpty(): Promise<Login> {
    return this.read().catch((error: unknown) => {
      if (error instanceof DamagedLogin) return {};
      throw error;
    });
  }

  /** Call it within `locked`, as `delete` too. */
  async write(login: Login): Promise<void> {
    const own = this.#own;
    if (own) await this.#ask('set', (key) => own.set(key, JSON.stringify({ ...login, version: VERSION })));
    else await writeUserFile(await this.#path(), VERSION, { ...login }).catch(cannotChange);
  }

  async delete(): Promise<void> {
    const own = this.#own;
    if (own) await this.#ask('delete', (key) => own.delete(key));
    else await rm(await this.#path(), { force: true }).catch(cannotChange);
  }

  /** Runs `work` while nobody else changes the login. `work` must read the login anew, and never wait for a person. */
  async locked<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (const end = performance.now() + LOCK_TIMEOUT; performance.now() < end; await sleep(LOCK_POLL)) {
      signal?.throwIfAborted();
      const release = await this.#tryLock('tokens', !this.isMemory);
      if (release) return work().finally(release);
    }
    throw new OAuthError(
      'unreachable',
      'Another process has been renewing its tokens for a minute. Try again.',
    );
  }

  /**
   * Takes the right to show a person a login, or returns nothing if another has it. Two stores of a program's own may
   * belong to two people, so those are not locked against each other.
   */
  tryLoginLock(): Promise<Release | undefined> {
    return this.#tryLock('login', !this.#own);
  }

  async #tryLock(kind: string, isShared: boolean): Promise<Release | undefined> {
    const name = `${this.#key}.${kind}`;
    return isShared
      ? tryFileLock(await userPath('data', 'oauth', name))
      : tryLocalLock(this.#own ?? this, name);
  }

  #path(): Promise<string> {
    return userPath('data', 'oauth', `${this.#key}.json`);
  }

  async #readFile(): Promise<unknown> {
    try {
      const path = await this.#path();
      const stats = statsOf(path);
      const login = readUserFile(path, VERSION) ?? {};
      const isSettled = stats && Date.now() - stats.mtimeMs > FILE_TIME_STEP;
      this.#lastRead = isSettled && isLogin(login) ? { path, stats, login } : undefined;
      return login;
    } catch (error) {
      throw new DamagedLogin(messageOf(error));
    }
  }

  async #ask(method: string, call: (key: string) => unknown): Promise<unknown> {
    try {
      const answer = call(`wakeloop:oauth:${this.#key}`);
      if (!isThenable(answer)) return answer;
      return await abortable(Promise.resolve(answer), AbortSignal.timeout(STORE_TIMEOUT));
    } catch (error) {
      // A database's message may quote the value that it could not write.
      const { code, name } = fieldsOf(error);
      const cause = method === 'set' ? messageOf(typeof code === 'string' ? code : name) : messageOf(error);
      throw new ConfigError(
        `"oauth.store" failed to ${method} the login: ${printable(cause)}. Check that store.`,
      );
    }
  }
}

/** A failure is left for the reading of the file to report. */
function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function parse(text: unknown): Login {
  if (text === undefined || text === null) return {};
  let stored: unknown;
  try {
    if (typeof text === 'string') stored = JSON.parse(text);
  } catch {
    // The parser's message would quote the tokens.
  }
  if (fieldsOf(stored).version === VERSION && isLogin(stored)) return stored;
  throw new DamagedLogin('The login in "oauth.store" is damaged, or was written by a newer wakeloop.');
}

function cannotChange(error: unknown): never {
  throw new ConfigError(
    `Cannot change the stored login: ${messageOf(error)}. Set WAKELOOP_HOME to a folder that you can write to.`,
  );
}
