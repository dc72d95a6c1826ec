import { Outcome } from './audit.js';

const CALLS_IN_FLIGHT = 10;
const MAX_SURPRISES = 10;
const ABORTED = new Error('The soak gave this call up.');
const FAILURES = { EXITED: Outcome.lost, CLOSED: Outcome.lost, TIMEOUT: Outcome.timedOut };

/** Makes numbered calls, and records where each was sent and how it ended. The records never grow. */
export class Load {
  made = 0;
  /** The first failures that no fault explains. */
  surprises = [];
  #fleet;

  constructor(fleet, calls) {
    this.#fleet = fleet;
    this.targets = new Uint8Array(calls);
    this.outcomes = new Uint8Array(calls);
  }

  /** Keeps every server busy until `calls` more have settled. `onCall` gets the number of each. */
  async run(calls, onCall) {
    const end = this.made + calls;
    const lane = async (server) => {
      while (this.made < end) {
        const call = this.made++;
        this.targets[call] = server;
        onCall(call);
        this.outcomes[call] = await this.#call(server, call);
      }
    };
    const lanes = this.#fleet.servers.flatMap((server) => Array(CALLS_IN_FLIGHT).fill(server));
    await Promise.all(lanes.map(lane));
  }

  async #call(server, call) {
    const options = optionsOf(call);
    try {
      const { content } = await this.#fleet.client(server).callTool('work', { call }, options);
      return content[0].text === `${server} ${call}` ? Outcome.answered : Outcome.misrouted;
    } catch (error) {
      if (error === ABORTED) return Outcome.aborted;
      const outcome = FAILURES[error.code];
      if (outcome === Outcome.lost || (outcome && options?.timeout)) return outcome;
      if (this.surprises.length < MAX_SURPRISES) this.surprises.push(`Call ${call}: ${error.message}`);
      return Outcome.lost;
    }
  }
}

/** Most calls have no timeout, so only the client can end them when their server dies. */
function optionsOf(call) {
  if (call % 23 === 0) return { timeout: 50 };
  if (call % 199 !== 0) return undefined;
  const controller = new AbortController();
  setImmediate(() => controller.abort(ABORTED));
  return { signal: controller.signal };
}
