// Measures pairs of a client and a server side by side.
import { startHost } from './processes.js';
import { interleave } from './rounds.js';

export const SHARE = 'share of the floor';
export const WARM_UP = 1500;
export const SLICE = 50;

export function pairing(folder, rounds) {
  /** Connects each pair of a client and a server, lets `use` measure them, and ends them. */
  async function connected(pairs, use) {
    const hosts = {};
    for (const [name, [client, launch]] of Object.entries(pairs)) {
      const host = await startHost(folder, client);
      hosts[name] = { ...host, server: (await host.ask('open', launch))[0] };
    }
    const outcome = await use(hosts);
    for (const host of Object.values(hosts)) await host.ask('close').then(host.end);
    return outcome;
  }

  /** `options` is the load, or gives it for each contender. */
  async function rates(hosts, options, count = rounds) {
    const run = (name, millis) =>
      hosts[name].ask('load', { millis, ...(typeof options === 'function' ? options(name) : options) });
    for (const name of Object.keys(hosts)) await run(name, WARM_UP);
    return interleave(Object.keys(hosts), count, async (name) => (await run(name, SLICE)).rate);
  }

  return { connected, rates };
}
