// Each scenario gives rows: `{ title, unit, figures, target? }`, with the figures by contender.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pairing, SHARE, SLICE, WARM_UP } from './pairs.js';
import { canInspect, cpuMillis, residentMiB, startHost } from './processes.js';
import { interleave, mapValues, median, quantile, ratios } from './rounds.js';

const MIB = 2 ** 20;
/** Long enough for 10,000 calls in flight to turn over several times. */
const LONG_SLICE = 700;
const IDLE = 5000;

export function scenarios({ folder, installedBytes }, rounds) {
  const { connected, rates } = pairing(folder, rounds);
  const ours = (env) => ({ args: [join(folder, 'wakeloop/app.js'), 'mcp:cli', 'echo'], env });
  const script = (name, ...args) => ({ args: [join(folder, `${name}-server.js`), ...args] });
  const only = (era, all) =>
    Object.fromEntries(Object.entries(all).filter(([name]) => era === 'legacy' || name !== 'sdk1'));
  const servers = (era) =>
    only(era, {
      floor: script('floor', era),
      wakeloop: ours(),
      tmcp: script('tmcp'),
      sdk1: script('sdk1'),
      sdk2: script('sdk2'),
    });
  const serverPairs = (era) => mapValues(servers(era), (server) => ['floor', { ...server, era }]);
  const clientPairs = (era) =>
    only(
      era,
      mapValues({ floor: 0, wakeloop: 0, sdk1: 0, sdk2: 0 }, (_, name) => [
        name,
        { ...script('floor', era), era },
      ]),
    );
  const SIDES = { server: serverPairs, client: clientPairs };
  const firstTwo = ({ floor, wakeloop }) => ({ floor, wakeloop });

  async function throughput(side) {
    const rows = [];
    for (const era of ['legacy', 'modern']) {
      await connected(SIDES[side](era), async (hosts) => {
        for (const [inFlight, pace, target] of [
          [64, '64 in flight', 0.7],
          [1, 'one at a time', 0.75],
        ]) {
          const measured = await rates(hosts, { inFlight });
          const title = `${side}, ${pace}, ${era}`;
          rows.push({
            title,
            unit: SHARE,
            figures: ratios(measured, 'floor'),
            target,
            floorRate: median(measured.floor),
          });
        }
      });
    }
    return rows;
  }

  async function large() {
    const rows = [];
    for (const [side, pairsOf] of Object.entries(SIDES)) {
      // The official SDKs refuse 30 MiB, and tmcp takes seconds for each call.
      for (const [mib, pairs] of [
        [3, pairsOf('legacy')],
        [30, firstTwo(pairsOf('legacy'))],
      ]) {
        const measured = await connected(pairs, (hosts) =>
          rates(hosts, { size: mib * MIB }, mib > 3 ? Math.ceil(rounds / 3) : rounds),
        );
        rows.push({
          title: `${side}, ${mib} MiB echo`,
          unit: SHARE,
          figures: ratios(measured, 'floor'),
          target: 0.85,
        });
        rows.push({
          title: `${side}, ${mib} MiB echo`,
          unit: 'ms for each MiB',
          figures: mapValues(measured, (all) => 1000 / median(all) / mib),
        });
      }
    }
    return rows;
  }

  async function startUp() {
    const typed = ours({ BENCH_ROOT: join(folder, 'wakeloop/typed') });
    const bin = {
      args: [
        join(folder, 'node_modules/wakeloop/dist/plugins/cli/bin.js'),
        'mcp:cli',
        'echo',
        '--root',
        join(folder, 'wakeloop'),
      ],
    };
    const oneCall = { args: [join(folder, 'wakeloop/run-stdio.js')] };
    const launches = { ...servers('legacy'), typed, bin, oneCall };
    const { open } = await import(join(folder, 'floor-client.js'));
    async function firstResult(name) {
      const began = performance.now();
      const server = await open({ ...launches[name], era: 'legacy' });
      if ((await server.echo('first')).content[0].text !== 'first')
        throw new Error(`${name} gave a wrong reply.`);
      const speed = 1 / (performance.now() - began);
      await server.close();
      return speed;
    }
    await interleave(Object.keys(launches), 1, firstResult);
    const speeds = await interleave(Object.keys(launches), rounds, firstResult);
    const split = ({ typed: ts, bin: viaBin, oneCall: viaCall, ...rest }) => [
      rest,
      { wakeloop: viaBin },
      { wakeloop: ts },
      { wakeloop: viaCall },
    ];
    const titles = [
      'spawn to first result',
      'the same through the wakeloop bin',
      'the same with a .ts config',
      'the same through runStdio',
    ];
    const [shares] = split(ratios(speeds, 'floor'));
    const [overTmcp, binOverTmcp] = split(ratios(speeds, 'tmcp'));
    return [
      { title: titles[0], unit: SHARE, figures: shares },
      { title: titles[0], unit: 'times as fast as tmcp', figures: overTmcp, target: 1.25 },
      { title: titles[1], unit: 'times as fast as tmcp', figures: binOverTmcp },
      {
        title: titles[3],
        unit: 'times as fast as mcp:cli',
        figures: split(ratios(speeds, 'wakeloop'))[3],
        target: 1,
      },
      ...split(mapValues(speeds, (all) => 1 / median(all))).map((figures, index) => ({
        title: titles[index],
        unit: 'ms',
        figures,
      })),
    ];
  }

  async function latencyOf(title, pairs, unit, scale) {
    const samples = await connected(pairs, async (hosts) => {
      const run = async (name, millis) => (await hosts[name].ask('load', { millis, timed: true })).latencies;
      for (const name of Object.keys(hosts)) await run(name, WARM_UP);
      return interleave(Object.keys(hosts), rounds, (name) => run(name, SLICE));
    });
    return [50, 99].map((percent) => ({
      title: `${title}, p${percent}`,
      unit,
      figures: mapValues(samples, (all) => scale * quantile(all.flat(), percent / 100)),
    }));
  }

  async function latency() {
    const paced = (hertz) => ({
      wakeloop: ['floor', { ...ours({ SKETCH_REFRESH_RATE: hertz }), era: 'legacy' }],
    });
    return [
      ...(await latencyOf('server latency', serverPairs('legacy'), 'µs', 1000)),
      ...(await latencyOf('client latency', clientPairs('legacy'), 'µs', 1000)),
      ...(await latencyOf('back-to-back latency at 60 Hz', paced('60'), 'ms', 1)),
      ...(await latencyOf('back-to-back latency at 1,000 Hz', paced('1000'), 'ms', 1)),
    ];
  }

  function memory() {
    if (!canInspect) return [];
    return connected(serverPairs('legacy'), async (hosts) => {
      const resident = (title) => ({
        title,
        unit: 'MiB',
        figures: mapValues(hosts, ({ server }) => residentMiB(server)),
      });
      for (const host of Object.values(hosts)) await host.ask('load', { millis: 0 });
      await sleep(500);
      const atRest = resident('server RSS at rest');
      const loaded = {};
      for (const [name, host] of Object.entries(hosts)) {
        await host.ask('load', { inFlight: 64, millis: 3000 });
        loaded[name] = residentMiB(host.server);
      }
      return [atRest, { title: 'server RSS after 3 s of 64 in flight', unit: 'MiB', figures: loaded }];
    });
  }

  async function fleet() {
    const pairs = clientPairs('legacy');
    const rows = [];
    for (const count of [10, 100]) {
      const times = await interleave(Object.keys(pairs), 3, async (name) => {
        const host = await startHost(folder, name);
        const began = performance.now();
        await host.ask('open', pairs[name][1], count);
        const started = performance.now();
        await host.ask('close');
        const closed = performance.now();
        await host.end();
        return { start: started - began, close: closed - started };
      });
      for (const step of ['start', 'close']) {
        rows.push({
          title: `${step} ${count} servers`,
          unit: 'ms',
          figures: mapValues(times, (all) => median(all.map((each) => each[step]))),
        });
      }
    }
    return rows;
  }

  /** V8 tidies its heap once, some seconds after a process has gone quiet, so that is waited out first. */
  async function idle() {
    if (!canInspect) return [];
    const host = await startHost(folder, 'wakeloop');
    const pids = await host.ask('open', ours(), 100);
    const spent = () => [cpuMillis(host.pid), pids.reduce((sum, pid) => sum + cpuMillis(pid), 0)];
    await sleep(5 * IDLE);
    const before = spent();
    await sleep(IDLE);
    const used = spent().map((millis, index) => millis - before[index]);
    await host.ask('close').then(host.end);
    return ['host', 'all the servers'].map((who, index) => ({
      title: `CPU of ${who} in ${IDLE / 1000} idle seconds, 100 connected`,
      unit: 'ms',
      figures: { wakeloop: used[index] },
    }));
  }

  async function scaling() {
    const driven = (env) => ['floor', { ...ours(env), era: 'legacy' }];
    const crowds = (pair) => ({ '1,000 in flight': [pair, 1000], '10,000 in flight': [pair, 10_000] });
    const groups = {
      server: {
        '10 tools': [driven({ BENCH_TOOLS: '10' }), 64],
        '10,000 tools': [driven({ BENCH_TOOLS: '10000' }), 64],
      },
      'server with an async tool': crowds(driven({ BENCH_ASYNC: '1' })),
      client: crowds(clientPairs('legacy').wakeloop),
      'floor client': crowds(clientPairs('legacy').floor),
    };
    const rows = [];
    for (const [side, cases] of Object.entries(groups)) {
      const measured = await connected(
        mapValues(cases, ([pair]) => pair),
        (hosts) =>
          rates(hosts, (name) => ({ inFlight: cases[name][1], millis: LONG_SLICE }), Math.ceil(rounds / 4)),
      );
      for (const [name, all] of Object.entries(measured)) {
        const [title, contender] = side === 'floor client' ? ['client', 'floor'] : [side, 'wakeloop'];
        const twin = rows.find((row) => row.title === `${title}, ${name}`);
        if (twin) twin.figures[contender] = 1e6 / median(all);
        else
          rows.push({
            title: `${title}, ${name}`,
            unit: 'µs for each call',
            figures: { [contender]: 1e6 / median(all) },
          });
      }
    }
    return rows;
  }

  const size = () => [
    { title: 'installed, with dependencies', unit: 'MiB', figures: { wakeloop: installedBytes / MIB } },
  ];
  return {
    server: () => throughput('server'),
    client: () => throughput('client'),
    large,
    start: startUp,
    latency,
    memory,
    fleet,
    idle,
    scaling,
    size,
  };
}
