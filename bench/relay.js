// The relay and the gateway between the floor's driver and the floor's server, beside a relay with no library.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pairing, SHARE, SLICE } from './pairs.js';
import { canInspect, peakMiB } from './processes.js';
import { interleave, mapValues, median, quantile, ratios } from './rounds.js';

const MIB = 2 ** 20;
const CROWD = { inFlight: 64, pace: '64 in flight', target: 0.6 };
const SINGLE = { inFlight: 1, pace: 'one at a time', target: 0.7 };

export function relayScenarios({ folder }, rounds) {
  const { connected, rates } = pairing(folder, rounds);
  const bin = join(folder, 'node_modules/wakeloop/dist/plugins/cli/bin.js');
  const server = (era) => [join(folder, 'floor-server.js'), era];

  /** Returns a folder that is both home and working folder, so that none of the user's files is read or written. */
  function newPlace() {
    const cwd = mkdtempSync(join(folder, 'home-'));
    return { cwd, env: { HOME: cwd, USERPROFILE: cwd, WAKELOOP_HOME: cwd } };
  }

  function pairsOf(era, place, words, prefix = '') {
    const driven = (...args) => ['floor', { ...place, era, tool: `${prefix}echo`, args }];
    return {
      floor: driven(join(folder, 'relay-floor.js'), prefix, ...server(era)),
      wakeloop: driven(bin, ...words),
    };
  }

  const relayPairs = (era, place = newPlace(), ...flags) =>
    pairsOf(era, place, ['mcp:relay', '--lazy', ...flags, '--', process.execPath, ...server(era)]);

  function gatewayPairs(era) {
    const place = newPlace();
    const config = join(place.cwd, 'servers.json');
    const mcpServers = { floor: { command: process.execPath, args: server(era) } };
    writeFileSync(config, JSON.stringify({ mcpServers }));
    return pairsOf(era, place, ['mcp:gateway', '--config', config], 'floor__');
  }

  async function shareRow(title, hosts, load, target) {
    const measured = await rates(hosts, load);
    const floorRate = load.size ? undefined : median(measured.floor);
    return { title, unit: SHARE, figures: ratios(measured, 'floor'), target, floorRate };
  }

  async function tailRow(title, hosts) {
    const run = async (name) => (await hosts[name].ask('load', { millis: SLICE, timed: true })).latencies;
    const samples = await interleave(Object.keys(hosts), rounds, run);
    return { title, unit: 'µs', figures: mapValues(samples, (all) => 1000 * quantile(all.flat(), 0.99)) };
  }

  const peakRows = (title, hosts) =>
    canInspect ? [{ title, unit: 'MiB', figures: mapValues(hosts, ({ server: pid }) => peakMiB(pid)) }] : [];

  async function throughput(subject, pairsIn) {
    const rows = [];
    for (const era of ['legacy', 'modern']) {
      await connected(pairsIn(era), async (hosts) => {
        for (const { inFlight, pace, target } of [CROWD, SINGLE])
          rows.push(await shareRow(`${subject}, ${pace}, ${era}`, hosts, { inFlight }, target));
        if (era === 'modern') return;
        rows.push(await tailRow(`${subject} latency, p99`, hosts));
        rows.push(...peakRows(`${subject} peak RSS, 64 in flight`, hosts));
      });
    }
    return rows;
  }

  const large = () =>
    connected(relayPairs('legacy'), async (hosts) => [
      await shareRow('relay, 3 MiB echo', hosts, { size: 3 * MIB }),
      ...peakRows('relay peak RSS, 3 MiB echo', hosts),
    ]);

  /** A shared server is two hops away, and the floor's one. */
  async function shared() {
    const place = newPlace();
    try {
      return await connected(relayPairs('legacy', place, '--shared'), async (hosts) => {
        // Single calls are too few for V8 to optimise both processes within a warm-up.
        await rates(hosts, { inFlight: CROWD.inFlight }, 0);
        return [await shareRow(`shared relay, ${SINGLE.pace}, legacy`, hosts, { inFlight: 1 })];
      });
    } finally {
      const options = { cwd: place.cwd, env: { ...process.env, ...place.env }, stdio: 'pipe' };
      execFileSync(process.execPath, [bin, 'mcp:stop'], options);
    }
  }

  return {
    relay: () => throughput('relay', relayPairs),
    gateway: () => throughput('gateway', gatewayPairs),
    'relay-large': large,
    'relay-shared': shared,
  };
}
