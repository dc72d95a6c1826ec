import type { App } from '../../../src/app/index.ts';
import { fieldsOf } from '../../../src/base/index.ts';
import type { Entry, Message } from '../../mcp/index.ts';
import { serializeJsonRpc, type TransportOwner } from '../../mcp/plugin.ts';
import type { Keeper } from '../oauth/index.ts';
import type { Reply, Stop } from './wire/index.ts';

type Attempt = (authorization: string | undefined) => Promise<Reply>;

const logins = new WeakMap<TransportOwner, Login>();

/** Returns the login that all connections of one client and entry share, unless the entry does without OAuth. */
export function loginFor(app: App, entry: Entry, owner: TransportOwner): Login | undefined {
  if (!usesOAuth(entry)) return undefined;
  const known = logins.get(owner);
  // Variables are expanded anew at each start, and a token must not go to another URL.
  const login = known?.isFor(entry) ? known : new Login(app, entry, owner);
  logins.set(owner, login);
  return login;
}

/** Resolves to what tells the entry's stored login from any other, if it has one. */
export async function loginIdOf(entry: Entry): Promise<string | undefined> {
  if (!usesOAuth(entry)) return undefined;
  return (await (await import('../oauth/index.ts')).loginOf(entry))?.id;
}

function usesOAuth({ oauth, fetch, headers }: Entry): boolean {
  return oauth !== false && !fetch && !Object.keys(headers).some((name) => /^authorization$/i.test(name));
}

/** Joins a client to the keeper of its tokens. */
export class Login {
  readonly #app: App;
  readonly #entry: Entry;
  readonly #owner: TransportOwner;
  #keeper: Keeper | undefined;
  #last: { authorization: string | undefined } | undefined;

  constructor(app: App, entry: Entry, owner: TransportOwner) {
    this.#app = app;
    this.#entry = entry;
    this.#owner = owner;
  }

  /** The time that stands still while a person logs in. */
  get clock(): TransportOwner['clock'] {
    return this.#owner.clock;
  }

  isFor({ url, oauth }: Entry): boolean {
    const { isDeepStrictEqual } = process.getBuiltinModule('node:util');
    return url === this.#entry.url && isDeepStrictEqual(oauth, this.#entry.oauth);
  }

  redact(text: string): string {
    return this.#keeper?.redact(text) ?? text;
  }

  /**
   * Returns a server's error, failed result or log message with our tokens hidden, since those go on to traces, logs and
   * models. Any other message is data, and stays as it came.
   */
  withoutTokens(message: Message): Message {
    if (this.#last?.authorization === undefined) return message;
    const { error, result, method } = fieldsOf(message);
    if (!error && fieldsOf(result).isError !== true && method !== 'notifications/message') return message;
    const text = serializeJsonRpc(message);
    if (this.redact(text) === text) return message;
    return JSON.parse(text, (_key, value: unknown) =>
      typeof value === 'string' ? this.redact(value) : value,
    );
  }

  /** Makes `attempt` with the current token, and again with a better one if the server refuses that. */
  send(attempt: Attempt, stop: Stop, mayLogIn: boolean): Promise<Reply> {
    const noting: Attempt = (authorization) => {
      if (this.#last && this.#last.authorization !== authorization) this.#owner.credentialsChanged();
      this.#last = { authorization };
      return attempt(authorization);
    };
    const send = (keeper: Keeper): Promise<Reply> => keeper.send(noting, stop, { mayLogIn });
    return this.#keeper ? send(this.#keeper) : this.#load().then(send);
  }

  async #load(): Promise<Keeper> {
    const { Keeper } = await import('../oauth/index.ts');
    const owner = this.#owner;
    return (this.#keeper ??= new Keeper({
      entry: this.#entry,
      logger: this.#app.logger,
      owner,
      onLogin: owner.onLogin,
      whileWaiting: (work) => owner.whileWaiting(work),
    }));
  }
}
