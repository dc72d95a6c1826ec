// uvu behind a guard. The count and the exit code are kept here, because uvu's own can pass a broken file.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { suite } from 'uvu';
import { watchForLeaks } from './leaks.js';

const DEFAULT_TIMEOUT = 30_000;

class Skip extends Error {}

const tests = suite();
const { stdout, stderr } = process;
const skips = [];
let declared = 0;
let passed = 0;
let strays = 0;
let started = false;
let failRunningTest;

/**
 * Declares a test. It fails if it outlasts `timeout`, lets an error go unhandled, or leaves behind a process,
 * timer, server or process listener. `run` is given `t`:
 * - `t.after(fn)` runs `fn` when the test has ended, however it ended, last one first. With `{ last: true }` it runs
 *   after the others;
 * - `t.skip(reason)` ends the test as skipped, as the option `skip: reason` does before it starts;
 * - `t.signal` aborts when the test has ended.
 */
export function test(name, run, { timeout = DEFAULT_TIMEOUT, skip } = {}) {
  if (started) throw new Error(`"${name}" was declared while tests ran. Declare it at the top level.`);
  if (typeof run !== 'function') throw new TypeError(`"${name}" needs a function: test(name, fn, options).`);
  declared++;
  tests(name, async () => {
    const errors = await attempt(skip ? (t) => t.skip(skip) : run, timeout);
    const failures = errors.filter((error) => !(error instanceof Skip));
    // uvu is handed a plain error, since it breaks on other values and on some assertions' values.
    if (failures.length > 0) throw Object.assign(new Error(failures.map(describe).join('\n')), { stack: '' });
    if (errors.length > 0) skips.push(`skipped: ${name} (${errors[0].message})\n`);
    else passed++;
  });
}

/** Gives all that went wrong. */
async function attempt(run, timeout) {
  const errors = [];
  const cleanups = [];
  const ended = new AbortController();
  // uvu starts the first test inside a timer, which must not count as one that was there before.
  await new Promise(setImmediate);
  const findLeaks = watchForLeaks();
  let interrupt;
  failRunningTest = (error) => {
    errors.push(error);
    interrupt();
  };

  async function step(what, action) {
    const interrupted = new Promise((resolve) => (interrupt = resolve));
    const timer = setTimeout(() => failRunningTest(`${what} timed out after ${timeout} ms.`), timeout);
    await Promise.race([(async () => action())(), interrupted]).catch((error) => errors.push(error));
    clearTimeout(timer);
  }

  const after = (fn, { last = false } = {}) => void cleanups.splice(last ? 0 : cleanups.length, 0, fn);
  await step('The test', () => run({ after, skip, signal: ended.signal }));
  ended.abort();
  while (cleanups.length > 0) await step('A cleanup', cleanups.pop());
  const leaks = await findLeaks();
  if (leaks.length > 0) errors.push(`The test left behind ${leaks.join(', ')}.`);
  failRunningTest = undefined;
  return errors;
}

function skip(reason) {
  throw typeof reason === 'string' && reason ? new Skip(reason) : new TypeError('A skip needs a reason.');
}

function describe(error) {
  if (error instanceof assert.AssertionError) return error.stack;
  return typeof error === 'string' ? error : inspect(error);
}

function onUnhandled(error) {
  if (failRunningTest) return failRunningTest(`Unhandled: ${describe(error)}`);
  strays++;
  stderr.write(`Unhandled outside any test: ${describe(error)}\n`);
  if (!started) finish();
}

function finish() {
  if (declared === 0 && strays === 0) stderr.write('This file declares no test.\n');
  const failed = declared === 0 ? 1 : declared - passed - skips.length + strays;
  const skipped = skips.length > 0 ? `, ${skips.length} skipped` : '';
  stdout.write(`${skips.join('')}${passed} passed, ${failed} failed${skipped}\n`, () =>
    process.exit(failed > 0 ? 1 : 0),
  );
}

// Node takes a string in this place for the assertion's own message, and so accepts any error.
for (const name of ['throws', 'rejects']) {
  const original = assert[name];
  assert[name] = (subject, ...rest) => {
    if (typeof rest[0] === 'string') throw new TypeError(`assert.${name} ignores a string. Give a RegExp.`);
    return original(subject, ...rest);
  };
}
syncBuiltinESMExports();

// Children would inherit these from the developer's shell.
delete process.env.FORCE_COLOR;
delete process.env.SKETCH_REFRESH_RATE;

// No test may touch the developer's own cache or logins. Children inherit the variable, and so do servers.
const home = (process.env.WAKELOOP_HOME = mkdtempSync(join(tmpdir(), 'wakeloop-home-')));
process.on('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));

process.on('uncaughtException', onUnhandled).on('unhandledRejection', onUnhandled);
process.exitCode = 1;

// Importing the main module again settles when it has run to its end, top-level awaits included. If it threw,
// Node reports that as an uncaught exception.
import(pathToFileURL(process.argv[1]).href).then(
  () => {
    started = true;
    tests.after(() => void setImmediate(finish));
    tests.run();
  },
  () => {},
);
