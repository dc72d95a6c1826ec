import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { ELDERS } from './fleet.js';

/** Each gets a client that is connected, so its `pid` is a child of ours, and resolves when the fault is over. */
const KINDS = {
  kills: (client) =>
    new Promise((resolve) => {
      const forget = client.on('status', () => resolve(forget()));
      process.kill(client.pid, 'SIGKILL');
    }),
  stops: async ({ pid }, length) => {
    process.kill(pid, 'SIGSTOP');
    await sleep(length);
    process.kill(pid, 'SIGCONT');
  },
  restarts: (client) => client.close(),
};

/** A seeded series of faults. Those of one server follow each other; those of several overlap. */
export class Faults {
  done = { kills: 0, stops: 0, restarts: 0 };
  #fleet;
  #series;
  #latest = new Map();

  constructor(fleet, count, seed) {
    const fault = fc.constantFrom(...Object.keys(KINDS)).chain((kind) =>
      fc.record({
        kind: fc.constant(kind),
        server: fc.constantFrom(...fleet.servers.slice(kind === 'stops' ? 0 : ELDERS)),
        length: fc.integer({ min: 10, max: 300 }),
      }),
    );
    this.#fleet = fleet;
    this.#series = fc.sample(fault, { seed, numRuns: count, unbiased: true });
  }

  strike() {
    const { kind, server, length } = this.#series.pop();
    const inflict = async (previous) => {
      await previous;
      const client = this.#fleet.client(server);
      // With an answer behind it, the server has taken up the calls that waited for its start.
      await client.listTools();
      await KINDS[kind](client, length);
      this.done[kind]++;
    };
    this.#latest.set(server, inflict(this.#latest.get(server)));
  }

  async over() {
    await Promise.all(this.#latest.values());
  }
}
