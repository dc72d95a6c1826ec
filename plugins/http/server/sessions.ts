import type { Logger } from '../../../src/base/index.ts';
import type { Loop, Timer } from '../../../src/loop/index.ts';
import type { HttpSettings } from '../config.ts';
import type { HttpServerTransport } from './http-server-transport.ts';
import type { Peer } from './peer.ts';
import { Refusal } from './refusal.ts';

/** The least time between two of the same warning. */
const WARNING_INTERVAL = 60_000;

export interface HttpSession {
  readonly id: string;
  readonly peer: Peer;
  readonly owner: string | undefined;
  openReplies: number;
  expiry?: Timer;
}

/** The legacy sessions. Their number is limited, only its creator may use each, and an unused one expires. */
export class Sessions {
  readonly #transport: HttpServerTransport;
  readonly #loop: Loop;
  readonly #settings: HttpSettings;
  readonly #sessions = new Map<string, HttpSession>();
  /** The sessions with no reply open, the longest idle first. */
  readonly #idle = new Set<HttpSession>();
  readonly #logger: Logger;
  readonly #warnedAt = new Map<string, number>();

  constructor(transport: HttpServerTransport, loop: Loop, settings: HttpSettings, logger: Logger) {
    this.#logger = logger;
    this.#transport = transport;
    this.#loop = loop;
    this.#settings = settings;
    transport.on('close', () => {
      for (const session of this.#sessions.values()) this.#forget(session);
    });
  }

  create(caller: string | undefined): HttpSession {
    if (this.#sessions.size >= this.#settings.maxSessions) this.#makeRoom();
    const peer = this.#transport.join('legacy');
    const session = { id: crypto.randomUUID(), peer, owner: caller, openReplies: 0 };
    this.#sessions.set(session.id, session);
    return session;
  }

  /**
   * Returns the caller's session with this id. Another caller's session is treated as missing, so ids cannot
   * be probed.
   */
  find(id: string | null, caller: string | undefined): HttpSession | undefined {
    const session = this.#sessions.get(id ?? '');
    if (!session || session.owner === caller) return session;
    this.#warn(
      'Refused a session to a caller who did not open it. If they are one user, name them with identify.',
    );
    return undefined;
  }

  require(id: string | null, caller: string | undefined): HttpSession {
    if (id === null)
      throw new Refusal(400, 'The Mcp-Session-Id header is missing. Send initialize to get one.');
    const session = this.find(id, caller);
    if (!session) throw new Refusal(404, 'There is no such session. Send initialize to start a new one.');
    return session;
  }

  /** The session does not expire until `release` has been called as often. */
  hold(session: HttpSession): void {
    session.expiry?.cancel();
    this.#idle.delete(session);
    session.openReplies++;
  }

  release(session: HttpSession): void {
    if (--session.openReplies > 0 || !this.#sessions.has(session.id)) return;
    this.#idle.add(session);
    const { sessionTimeout } = this.#settings;
    session.expiry = this.#loop.after(sessionTimeout, () => void this.end(session), { keepAlive: false });
  }

  end(session: HttpSession): Promise<void> {
    this.#forget(session);
    return this.#transport.leave(session.peer);
  }

  /** Many clients leave with no DELETE, so a full table is mostly of sessions that nobody will use again. */
  #makeRoom(): void {
    const full = `${this.#settings.maxSessions} sessions are open, which is maxSessions`;
    const [longestIdle] = this.#idle;
    this.#warn(`${full}, so ${longestIdle ? 'the longest idle ones are ended' : 'new ones are refused'}.`);
    if (!longestIdle) throw new Refusal(503, `${full}. End one, or raise that key.`);
    void this.end(longestIdle);
  }

  #warn(warning: string): void {
    const now = this.#loop.now();
    if (now - (this.#warnedAt.get(warning) ?? -Infinity) < WARNING_INTERVAL) return;
    this.#warnedAt.set(warning, now);
    this.#logger.warn(warning);
  }

  #forget(session: HttpSession): void {
    session.expiry?.cancel();
    this.#idle.delete(session);
    this.#sessions.delete(session.id);
  }
}
