// `mcp:http` against bare node:http. The peers that take a web `Request` are served by @hono/node-server.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { pairing, SHARE, SLICE } from './pairs.js';
import { canInspect, peakMiB } from './processes.js';
import { interleave, mapValues, median, quantile, ratios } from './rounds.js';

const DRIVER = 'http-driver:raw';
/** The length of a JWT with an RS256 signature and a few claims. */
const TOKEN_LENGTH = 700;

export function httpServerScenarios({ folder }, rounds) {
  const { connected, rates } = pairing(folder, rounds);
  const bin = join(folder, 'node_modules/wakeloop/dist/plugins/cli/bin.js');
  const ours = (era, token) => [
    DRIVER,
    {
      args: [bin, 'mcp:http', 'echo', '--port', '0', '--root', join(folder, 'http/wakeloop')],
      env: { BENCH_TOKEN: token, WAKELOOP_HOME: join(folder, 'home') },
      era,
      token,
    },
  ];

  function serving(era) {
    const script = (name) => [DRIVER, { args: [join(folder, `http/${name}.js`), era], era }];
    const pairs = { floor: script('floor'), wakeloop: ours(era), tmcp: script('tmcp'), sdk2: script('sdk2') };
    if (era === 'legacy') pairs.sdk1 = script('sdk1');
    return connected(pairs, async (hosts) => {
      const title = (pace) => `HTTP server, ${pace}, ${era}`;
      const share = (pace, measured, target) => ({
        title: title(pace),
        unit: SHARE,
        figures: ratios(measured, 'floor'),
        target,
        floorRate: median(measured.floor),
      });
      const run = (inFlight, timed) =>
        interleave(Object.keys(hosts), rounds, (name) =>
          hosts[name].ask('load', { inFlight, millis: SLICE, timed }),
        );
      const crowded = await rates(hosts, { inFlight: 64 });
      const timed = await run(64, true);
      const single = mapValues(await run(1), (all) => all.map(({ rate }) => rate));
      const p99 = (all) =>
        quantile(
          all.flatMap(({ latencies }) => latencies),
          0.99,
        );
      const rows = [
        share('one at a time', single, 0.7),
        share('64 in flight', crowded, 0.6),
        {
          title: title('64 in flight'),
          unit: 'times as fast as tmcp',
          figures: { wakeloop: ratios(crowded, 'tmcp').wakeloop },
          target: 2,
        },
        { title: title('p99 latency at 64 in flight'), unit: 'ms', figures: mapValues(timed, p99) },
      ];
      if (!canInspect) return rows;
      const figures = mapValues(hosts, ({ server }) => peakMiB(server));
      return [...rows, { title: title('peak memory'), unit: 'MiB', figures }];
    });
  }

  function guarding() {
    const token = randomBytes(TOKEN_LENGTH / 2).toString('hex');
    const [, open] = ours('modern');
    const pairs = {
      open: [DRIVER, open],
      ignoring: [DRIVER, { ...open, token }],
      wakeloop: ours('modern', token),
    };
    return connected(pairs, async (hosts) => {
      const rows = [];
      for (const [inFlight, pace] of [
        [64, '64 in flight'],
        [1, 'one at a time'],
      ]) {
        const measured = await rates(hosts, { inFlight });
        const row = (base, unit) => ({
          title: `bearerAuth with a checked token, ${pace}`,
          unit,
          figures: { wakeloop: ratios(measured, base).wakeloop },
          target: 0.85,
        });
        rows.push(
          row('open', 'times as fast as with no guard and no token'),
          row('ignoring', 'times as fast as with no guard and the same token'),
        );
      }
      return rows;
    });
  }

  return {
    'http-server': () => serving('modern'),
    'http-server-legacy': () => serving('legacy'),
    'http-guard': guarding,
  };
}
