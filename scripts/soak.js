// Keeps real servers under calls and random faults, then audits the records. See docs/reliability.md.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { atRisk, audit, count, Outcome } from './soak/audit.js';
import { Faults } from './soak/faults.js';
import { Fleet } from './soak/fleet.js';
import { Load } from './soak/load.js';
import { descriptors, heap, readJournals, survivors } from './soak/records.js';

const FULL = { servers: 20, calls: 1_000_000, faults: 500, rounds: 10, limit: 900_000 };
const SHORT = { servers: 6, calls: 60_000, faults: 30, rounds: 5, limit: 120_000 };

const { values } = parseArgs({
  options: { short: { type: 'boolean' }, seed: { type: 'string', default: '1' } },
});
if (!/^\d+$/.test(values.seed)) throw new Error(`--seed must be a whole number, not "${values.seed}".`);
const plan = values.short ? SHORT : FULL;
const folder = mkdtempSync(join(tmpdir(), 'wakeloop-soak-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

const began = performance.now();
const fleet = await Fleet.start(plan.servers, folder);
const load = new Load(fleet, plan.calls);
const faults = new Faults(fleet, plan.faults, Number(values.seed));
const samples = [];
const limit = setTimeout(() => {
  const unsettled = load.made - plan.calls + count(load.outcomes, Outcome.unsettled);
  console.error(`FAILED: not done within ${plan.limit / 1000} s, with ${unsettled} calls unsettled.`);
  process.exit(1);
}, plan.limit);

for (let round = 1; round <= plan.rounds; round++) {
  await load.run(
    plan.calls / plan.rounds,
    (call) => call % (plan.calls / plan.faults) === 0 && faults.strike(),
  );
  await faults.over();
  const serverHeap = await fleet.rest();
  samples.push({ heap: heap(), serverHeap, descriptors: descriptors() });
  console.log(`${load.made} calls: ${describe(samples.at(-1))}`);
}
await fleet.close();
const journals = readJournals(folder);
const left = await survivors(journals.map(({ pid }) => pid));
clearTimeout(limit);

const { outcomes, targets } = load;
const problems = [
  ...audit({ outcomes, targets, journals, samples, left }),
  ...load.surprises,
  ...fleet.errors,
];
const tally = (counts) => counts.map(([name, times]) => `${times} ${name}`).join(', ');
console.log(`
calls      ${tally(Object.entries(Outcome).map(([name, code]) => [name, count(outcomes, code)]))}
at risk    ${atRisk(outcomes, journals)} of the lost calls had run
faults     ${tally(Object.entries(faults.done))} (seed ${values.seed})
processes  ${journals.length} started for ${plan.servers} servers, ${left.length} left
time       ${Math.round((performance.now() - began) / 1000)} s on ${cpus().length} × ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}
`);
console.log(problems.length === 0 ? 'Passed.' : problems.map((problem) => `FAILED: ${problem}`).join('\n'));
process.exitCode = problems.length === 0 ? 0 : 1;

function describe(sample) {
  const mib = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
  return `heap ${mib(sample.heap)}, a server's heap ${mib(sample.serverHeap)}, ${sample.descriptors} descriptors`;
}
