import { spawn } from 'node:child_process';
import { until } from './until.js';

/** Runs `command` to its end with `input` as all of stdin. Gives `{ code, signal, stdout, stderr }`. */
export function run(command, args, { input, ...options } = {}) {
  const started = launch(command, args, options);
  started.child.stdin.end(input);
  return started.ended;
}

export function runNode(args, options) {
  return run(process.execPath, args, options);
}

/**
 * Starts `command` with stdin open, and kills it after the test if it still runs. Gives `child`, the `stdout`
 * and `stderr` so far, `ended` (as `run` gives) and `printed(pattern, stream = 'stdout')`, a wait for a match.
 */
export function start(t, command, args, options) {
  const started = launch(command, args, options);
  t.after(() => started.child.kill('SIGKILL'));
  return started;
}

export function startNode(t, args, options) {
  return start(t, process.execPath, args, options);
}

/** The value on each line of `text`. */
export function jsonLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** `env` is laid over this process's; the other options are those of `spawn`. */
function launch(command, args, { env, ...options } = {}) {
  const child = spawn(command, args, { ...options, env: { ...process.env, ...env } });
  let closed = false;
  const started = {
    child,
    stdout: '',
    stderr: '',
    ended: new Promise((resolve, reject) => {
      child.on('error', reject).on('close', (code, signal) => {
        closed = true;
        resolve({ code, signal, stdout: started.stdout, stderr: started.stderr });
      });
    }),
    async printed(pattern, stream = 'stdout') {
      await until(() => closed || started[stream].match(pattern)).catch(() => {});
      const match = started[stream].match(pattern);
      if (match) return match;
      throw new Error(`No ${pattern} on ${stream}.\nstdout: ${started.stdout}\nstderr: ${started.stderr}`);
    },
  };
  // A child may exit without reading its input.
  child.stdin?.on('error', () => {});
  for (const name of ['stdout', 'stderr']) {
    child[name]?.setEncoding('utf8').on('data', (text) => (started[name] += text));
  }
  return started;
}
