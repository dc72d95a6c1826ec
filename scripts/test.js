// node scripts/test.js [--folder DIR] [--timeout MS] [--verbose] [--quick | --slow] [part of a path…]
// Runs each test file in a process of its own, on the Node that runs this script. It does not compile.
import { spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, relative, sep } from 'node:path';
import { parseArgs } from 'node:util';
import { root } from './paths.js';

/** `--quick` leaves out these files, which start the most processes, and `--slow` runs only them. */
const SLOW = [
  'test/docs/pages.test.js',
  'test/plugins/cli/doctor/',
  'test/plugins/cli/login/',
  'test/plugins/gateway/odd-servers.test.js',
  'test/plugins/gateway/watch.test.js',
  'test/plugins/stdio/connection/reaper.test.js',
  'test/plugins/stdio/server/load.test.js',
  'test/plugins/stdio/server/unruly.test.js',
];
/** These files take longest. They start first, so that no core is idle while the last file ends. */
const LONGEST = [
  'test/docs/pages.test.js',
  'test/peers/relay-transcripts.test.js',
  'test/plugins/http/oauth/tokens/keeper.test.js',
  'test/plugins/gateway/relay.test.js',
  'test/plugins/gateway/crossing.test.js',
  'test/peers/follow-tasks.test.js',
  'test/plugins/http/server/replies.test.js',
  'test/src/app/import-file.test.js',
];
/** A file spends part of its time waiting, so one more than there are cores keeps them all at work. */
const FILES_AT_ONCE = Math.min(availableParallelism() + 1, 4);
/** A file that takes this many seconds has its time shown. */
const LONG = 10;
const MAX_OUTPUT = 2 ** 20;
const PIPE_PATIENCE = 2000;
const SUMMARY = /^(\d+) passed, (\d+) failed(?:, (\d+) skipped)?$/gm;
const SKIP = /^skipped: .*? \(((?:[^()\n]|\([^()\n]*\))*)\)$/gm;
const hasGroups = process.platform !== 'win32';

const { values: options, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: {
    folder: { type: 'string', default: join(root, 'test') },
    timeout: { type: 'string', default: '300000' },
    verbose: { type: 'boolean' },
    quick: { type: 'boolean' },
    slow: { type: 'boolean' },
  },
});

const all = readdirSync(options.folder, { recursive: true })
  .filter((file) => file.endsWith('.test.js'))
  .map((file) => join(options.folder, file))
  .sort();
const matches = (file, filter) =>
  relative(root, file).replaceAll(sep, '/').includes(filter.replace(/^\.\//, '')) || file === filter;
const isChosen = (file) => (SLOW.some((part) => matches(file, part)) ? !options.quick : !options.slow);
const isLong = (file) => LONGEST.some((part) => matches(file, part));
const queue = all
  .filter((file) => (filters.length === 0 ? isChosen(file) : filters.some((filter) => matches(file, filter))))
  .toSorted((one, other) => isLong(other) - isLong(one));
const total = { passed: 0, failed: 0, skipped: 0 };
const failedFiles = [];
/** How many tests were skipped for each reason. `--verbose` names them. */
const skips = new Map();
const running = new Set();

for (const filter of filters.length > 0 ? filters : ['']) {
  if (all.some((file) => matches(file, filter))) continue;
  console.log(`No test file matches "${filter}".`);
  total.failed++;
}

for (const [signal, code] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
  process.on(signal, () => {
    for (const child of running) killGroup(child);
    process.exit(code);
  });
}

await Promise.all(
  Array.from({ length: FILES_AT_ONCE }, async () => {
    while (queue.length > 0) report(await runFile(queue.shift()));
  }),
);
if (skips.size > 0) console.log();
for (const [reason, count] of skips) console.log(`Skipped ${count}: ${reason}`);
if (failedFiles.length > 0) console.log(`\nFailed: ${failedFiles.join(' ')}`);
console.log(`\n${summarize(total)}`);
process.exitCode = total.failed > 0 ? 1 : 0;

function runFile(file) {
  const child = spawn(process.execPath, [file], {
    cwd: root,
    // No test leaves loopback, and each Node that a test starts would spend longer on these certificates than on its start.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: hasGroups,
  });
  const result = { name: relative(root, file), output: '', problem: undefined, began: Date.now() };
  running.add(child);
  for (const stream of [child.stdout, child.stderr]) {
    stream
      .setEncoding('utf8')
      .on('data', (text) => (result.output = (result.output + text).slice(-MAX_OUTPUT)));
  }
  let timer = setTimeout(() => {
    result.problem = `The file timed out after ${options.timeout} ms.`;
    killGroup(child);
  }, Number(options.timeout));
  child.on('exit', (code, signal) => {
    if (code !== 0) result.problem ??= `The file ended with ${signal ?? `code ${code}`}.`;
    killGroup(child);
    running.delete(child);
    clearTimeout(timer);
    // A process outside the group may still hold the pipes.
    timer = setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), PIPE_PATIENCE);
  });
  return new Promise((resolve) => {
    child.on('close', () => {
      clearTimeout(timer);
      resolve(result);
    });
  });
}

function report({ name, output, problem, began }) {
  const summary = [...output.matchAll(SUMMARY)].at(-1);
  const [passed, failed, skipped] = [1, 2, 3].map((group) => Number(summary?.[group] ?? 0));
  if (!summary) problem ??= 'The file printed no count. Does it use test/support/suite.js?';
  const counts = { passed, failed: Math.max(failed, problem ? 1 : 0), skipped };
  for (const key of Object.keys(total)) total[key] += counts[key];
  const seconds = Math.round((Date.now() - began) / 1000);
  const time = seconds >= LONG ? ` ${seconds} s` : '';
  console.log(`${counts.failed > 0 ? 'FAIL' : 'ok  '} ${name} (${summarize(counts)})${time}`);
  if (counts.failed > 0) failedFiles.push(name);
  const lines = `${output}${problem ?? ''}`.trimEnd().split('\n');
  const showAll = counts.failed > 0 || options.verbose;
  if (showAll) for (const line of lines) console.log(`     ${line}`);
  for (const [, reason] of output.matchAll(SKIP)) skips.set(reason, (skips.get(reason) ?? 0) + 1);
}

function summarize({ passed, failed, skipped }) {
  return `${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`;
}

function killGroup(child) {
  try {
    process.kill(hasGroups ? -child.pid : child.pid, 'SIGKILL');
  } catch (error) {
    // macOS answers EPERM for a group of zombies.
    if (error.code !== 'ESRCH' && error.code !== 'EPERM') throw error;
  }
}
