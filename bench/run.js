// npm run bench -- [--rounds N] [--chart FILE] [scenario…]
// Prints a Markdown table. It exits 1 only if a reply was wrong: a missed target is marked in its row.
import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus, type } from 'node:os';
import { parseArgs } from 'node:util';
import { chart } from './chart.js';
import { httpClientScenarios } from './http-client.js';
import { httpServerScenarios } from './http-server.js';
import { relayScenarios } from './relay.js';
import { scenarios } from './scenarios.js';
import { stage, versionOf } from './stage.js';

const LABELS = {
  wakeloop: 'wakeloop',
  tmcp: `tmcp ${versionOf('tmcp')}`,
  sdk1: `SDK ${versionOf('@modelcontextprotocol/sdk')}`,
  sdk2: `SDK ${versionOf('@modelcontextprotocol/server')}`,
  floor: 'floor',
};

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '31' }, chart: { type: 'string' } },
});
const rounds = Number(options.rounds);
if (!Number.isInteger(rounds) || rounds < 1)
  throw new Error(`--rounds must be a whole number above 0, not ${options.rounds}.`);
// Node reads that file at every start, which would add the same tens of milliseconds to each contender.
delete process.env.NODE_EXTRA_CA_CERTS;
const staged = stage();
const all = Object.assign(
  {},
  ...[scenarios, httpServerScenarios, httpClientScenarios, relayScenarios].map((each) =>
    each(staged, rounds),
  ),
);
const unknown = positionals.find((name) => !Object.hasOwn(all, name));
if (unknown) throw new Error(`There is no scenario "${unknown}". There are: ${Object.keys(all).join(', ')}.`);

const format = (figure) => figure?.toFixed(figure >= 100 ? 0 : figure >= 10 ? 1 : 2) ?? '';
const print = (...cells) => console.log(`| ${cells.join(' | ')} |`);

console.log(
  `Node ${process.version}, ${type()}, ${availableParallelism()} cores of ${cpus()[0].model}, ${rounds} rounds\n`,
);
print('Measure', 'Unit', ...Object.values(LABELS), 'Target');
print(...Array(Object.keys(LABELS).length + 3).fill('---'));
const rows = [];
for (const name of positionals.length > 0 ? positionals : Object.keys(all)) {
  for (const row of await all[name]()) {
    const { title, unit, figures, target, floorRate } = row;
    const cells = Object.keys(LABELS).map((each) =>
      each === 'floor' && floorRate ? `${Math.round(floorRate / 1000)}k calls/s` : format(figures[each]),
    );
    print(
      title,
      unit,
      ...cells,
      target ? `${format(target)}${figures.wakeloop < target ? ', missed' : ''}` : '',
    );
    rows.push(row);
  }
}
if (options.chart)
  writeFileSync(
    options.chart,
    chart(
      rows.filter(({ unit }) => unit.startsWith('share')),
      LABELS,
    ),
  );
