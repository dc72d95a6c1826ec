// Our HTTP client beside `node:http` and the official ones, all against one server with no library.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pairing, SHARE, SLICE, WARM_UP } from './pairs.js';
import { canInspect, peakMiB } from './processes.js';
import { interleave, mapValues, median, quantile, ratios } from './rounds.js';

const TOKEN = 'bench-token';
/** Writes the file that `mcp:login` would have left a minute ago. The server refuses a client that does not use it. */
function storeLogin(home, url) {
  const key = createHash('sha256')
    .update(JSON.stringify([url, null, null, null]))
    .digest('hex');
  const file = join(home, 'data/oauth', `${key}.json`);
  const issuer = new URL(url).origin;
  const grant = {
    id: 'bench',
    authority: { issuer, resource: url, metadata: { issuer } },
    registration: { clientId: 'bench' },
    tokens: { accessToken: TOKEN, scopes: [] },
    asked: [],
  };
  mkdirSync(join(file, '..'), { recursive: true });
  writeFileSync(file, JSON.stringify({ version: 1, grant }));
  const then = new Date(Date.now() - 60_000);
  utimesSync(file, then, then);
}

export function httpClientScenarios({ folder }, rounds) {
  const { connected } = pairing(folder, rounds);
  const home = join(folder, 'http-client-home');
  const pair = (name, launch) => [`http-client-all:${name}`, { home, ...launch }];

  async function serving(args, use) {
    const server = spawn(process.execPath, [join(folder, 'http-client-server.js'), ...args], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const exited = once(server, 'exit');
    try {
      return await use(String((await once(server.stdout, 'data'))[0]).trim());
    } finally {
      server.stdin.end();
      await exited;
    }
  }

  /** One warm-up serves all of a host's measures, since they run the same code. */
  const warmed = (pairs, use) =>
    connected(pairs, async (hosts) => {
      for (const host of Object.values(hosts)) await host.ask('load', { inFlight: 64, millis: WARM_UP });
      return use(hosts);
    });
  const slices = (hosts, inFlight) =>
    interleave(Object.keys(hosts), rounds, (name) =>
      hosts[name].ask('load', { inFlight, millis: SLICE, timed: true }),
    );
  const ratesOf = (loads) => mapValues(loads, (all) => all.map(({ rate }) => rate));

  function shareRow(title, loads, target) {
    const rates = ratesOf(loads);
    return { title, unit: SHARE, figures: ratios(rates, 'floor'), target, floorRate: median(rates.floor) };
  }

  function compare(era, form, names, measure) {
    return serving([era, form], (url) =>
      warmed(Object.fromEntries(names.map((name) => [name, pair(name, { url, era })])), measure),
    );
  }

  const plain = (era) =>
    compare(
      era,
      'json',
      ['floor', 'wakeloop', ...(era === 'legacy' ? ['sdk1'] : []), 'sdk2'],
      async (hosts) => {
        const title = `HTTP client, 64 in flight, ${era}`;
        const crowded = await slices(hosts, 64);
        const { sdk1, sdk2, wakeloop } = ratesOf(crowded);
        const best = sdk2.map((rate, round) => Math.max(rate, sdk1?.[round] ?? 0));
        const lead = ratios({ best, wakeloop }, 'best').wakeloop;
        const p99 = (all) =>
          quantile(
            all.flatMap(({ latencies }) => latencies),
            0.99,
          );
        return [
          shareRow(title, crowded, 0.7),
          { title, unit: 'times as fast as the faster SDK', figures: { wakeloop: lead }, target: 2 },
          shareRow(`HTTP client, one at a time, ${era}`, await slices(hosts, 1)),
          { title: `${title}, p99`, unit: 'ms', figures: mapValues(crowded, p99) },
          ...(canInspect
            ? [
                {
                  title: `${title}, peak RSS`,
                  unit: 'MiB',
                  figures: mapValues(hosts, ({ pid }) => peakMiB(pid)),
                },
              ]
            : []),
        ];
      },
    );

  const streamed = () =>
    compare('legacy', 'events', ['floor', 'wakeloop', 'sdk2'], async (hosts) => [
      shareRow('HTTP client, 64 in flight, replies as event streams', await slices(hosts, 64), 0.7),
    ]);

  const cost = (title, token, usual) =>
    serving(['modern', 'json', token], (url) => {
      if (token) storeLogin(home, url);
      const pairs = { wakeloop: pair('wakeloop', { url }), usual: pair('wakeloop', { url, entry: usual }) };
      return warmed(pairs, async (hosts) => ({
        title: `HTTP client, 64 in flight, ${title}`,
        unit: `times as fast as with ${token ? 'a fixed header' : 'oauth: false'}`,
        figures: { wakeloop: ratios(ratesOf(await slices(hosts, 64)), 'usual').wakeloop },
      }));
    });

  return {
    'http-client-legacy': () => plain('legacy'),
    'http-client-modern': () => plain('modern'),
    'http-client-streams': streamed,
    'http-client-oauth': async () => [
      await cost('no login', '', { oauth: false }),
      await cost('logged in', TOKEN, { headers: { Authorization: `Bearer ${TOKEN}` } }),
    ],
  };
}
