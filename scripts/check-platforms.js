// Packs the package, installs it outside the checkout, and has each platform do the job of platforms/job.js.
// Names on the command line choose platforms.
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { manifest, root } from './paths.js';

const TIMEOUT = 240_000;
const PROGRAMS = ['job.js', 'server.js', 'host.js', 'stubborn.js'];
const QUIET = {
  DENO_NO_UPDATE_CHECK: '1',
  DO_NOT_TRACK: '1',
  NO_COLOR: '1',
  YARN_ENABLE_TELEMETRY: '0',
  npm_config_update_notifier: 'false',
  pnpm_config_update_notifier: 'false',
};

/** Each resolves to the line that says what passed. */
const PLATFORMS = {
  windows: () => checkWith('windows'),
  node22: () => onRuntime('Node', installed('peers', 'node22', 'node')),
  node24: () => onRuntime('Node', installed('peers', 'node24', 'node')),
  bun: () => onRuntime('Bun', installed('peers/platforms', 'bun', 'bun')),
  deno: () => onRuntime('Deno', installed('peers/platforms', 'deno', 'deno'), ['run', '--allow-all']),
  pnpm,
  yarn,
  esbuild,
  workerd: () => checkWith('workerd'),
};

/** This machine lacks what a platform needs, which is no fault of the package's. */
class Unavailable extends Error {}

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PLATFORMS);
const unknown = chosen.find((name) => !Object.hasOwn(PLATFORMS, name));
if (unknown !== undefined) {
  console.error(`There is no platform "${unknown}". Choose from ${Object.keys(PLATFORMS).join(', ')}.`);
  process.exit(2);
}

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'wakeloop-')));
const tarball = join(scratch, `${manifest.name}-${manifest.version}.tgz`);
const npmProject = join(scratch, 'npm');
const notRun = [];
try {
  for (const folder of ['peers', 'peers/platforms'])
    await run([process.execPath, join(root, 'scripts/install-peers.js'), folder]);
  await pack();
  await run(['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline'], newProject(npmProject));
  const waiting = [...chosen];
  await Promise.all(
    Array.from({ length: Math.min(availableParallelism(), 4) }, async () => {
      while (waiting.length > 0) await report(waiting.shift());
    }),
  );
  if (notRun.length > 0) console.log(`Not run: ${notRun.join('; ')}.`);
} finally {
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
}

async function report(name) {
  try {
    console.log(`ok   ${await PLATFORMS[name]()}`);
  } catch (error) {
    if (error instanceof Unavailable || error.code === 'UNAVAILABLE') {
      notRun.push(`${name}, since ${error.message}`);
      return;
    }
    console.log(`FAIL ${name}: ${error.message}`);
    process.exitCode = 1;
  }
}

async function onRuntime(title, program, flags = []) {
  const version = await versionOf([program]);
  const steps = await job([program, ...flags], copyOfNpmProject(title), { PATH: pathWith(dirname(program)) });
  return `${title} ${version}: ${steps}`;
}

async function pnpm() {
  const command = installed('peers/platforms', 'pnpm', 'pnpm');
  const words = /\.[cm]?js$/.test(command) ? [process.execPath, command] : [command];
  const project = newProject(join(scratch, 'pnpm project'));
  const env = { ...ownHome('pnpm'), pnpm_config_registry: await registry() };
  await run([...words, 'install'], project, env);
  const steps = await job([...words, 'exec', 'node'], project, env);
  return `pnpm ${await versionOf(words, env)} on Node ${process.versions.node}: ${steps}`;
}

async function yarn() {
  const words = [process.execPath, installed('peers/platforms', '@yarnpkg/cli-dist', 'yarn')];
  const project = newProject(join(scratch, 'yarn project'));
  const env = {
    ...ownHome('yarn'),
    YARN_ENABLE_IMMUTABLE_INSTALLS: '0',
    YARN_NODE_LINKER: 'pnp',
    YARN_NPM_REGISTRY_SERVER: await registry(),
  };
  await run([...words, 'install'], project, env);
  const steps = await job([...words, 'node'], project, env);
  return `Yarn ${await versionOf(words, env)} with PnP on Node ${process.versions.node}: ${steps}`;
}

/** The bundles run where no package can be found. `init` is left out, since its starter imports wakeloop. */
async function esbuild() {
  const { build, version } = await import(installed('peers', 'esbuild'));
  const project = copyOfNpmProject('esbuild');
  const env = { WAKELOOP_BIN: join(project, 'node_modules/wakeloop', manifest.bin.wakeloop) };
  let steps;
  for (const [format, type] of Object.entries({ esm: 'module', cjs: 'commonjs' })) {
    const outdir = join(scratch, `${format} bundle`);
    const entryPoints = PROGRAMS.map((file) => join(project, file));
    await build({ entryPoints, outdir, format, bundle: true, platform: 'node', logLevel: 'error' });
    fs.writeFileSync(join(outdir, 'package.json'), JSON.stringify({ type }));
    steps = await job([process.execPath], outdir, env, ['serve', 'consume', 'kill', 'http', 'wrap', 'share']);
  }
  return `esbuild ${version}, as ESM and as CommonJS, on Node ${process.versions.node}: ${steps}`;
}

/** A module in platforms/ exports `check`, which resolves to its line. An error with the code `UNAVAILABLE` skips it. */
async function checkWith(name) {
  const { check } = await import(`./platforms/${name}.js`);
  const own = fs.mkdtempSync(join(scratch, `${name}-`));
  return check({ project: copyOfNpmProject(name), tarball, scratch: own });
}

/** Resolves to the names of the steps that passed, or throws if any failed. */
async function job(runtime, project, env, steps = []) {
  const output = await run([...runtime, join(project, 'job.js'), ...steps], project, {
    ...ownHome('job'),
    ...env,
  });
  const passed = [...output.matchAll(/^ok +(\w+)$/gm)].map(([, step]) => step);
  if (passed.length === 0) throw new Error(`The job did no step.\n${output}`);
  return passed.join(', ');
}

/** It builds beside the checkout's dist/, which tests may be using. */
async function pack() {
  const folder = join(scratch, 'package');
  fs.mkdirSync(folder);
  await run([process.execPath, join(root, 'scripts/build.js'), '--out', join(folder, 'dist')]);
  const { prepare: _prepare, ...scripts } = manifest.scripts;
  fs.writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...manifest, scripts }));
  await run(['npm', 'pack', '--pack-destination', scratch], folder);
}

function newProject(folder) {
  const dependencies = { wakeloop: `file:${tarball}` };
  fs.mkdirSync(folder);
  fs.writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify({ private: true, type: 'module', dependencies }),
  );
  for (const file of [...PROGRAMS, 'children.js'])
    fs.copyFileSync(join(root, 'scripts/platforms', file), join(folder, file));
  return folder;
}

function copyOfNpmProject(name) {
  const folder = fs.mkdtempSync(join(scratch, `${name} project-`));
  fs.cpSync(npmProject, folder, { recursive: true, verbatimSymlinks: true });
  return folder;
}

/** Returns the path of a package's bin or, without `bin`, of its main module. */
function installed(peers, name, bin) {
  const folder = join(root, peers, 'node_modules', name);
  if (fs.existsSync(folder)) {
    const fields = JSON.parse(fs.readFileSync(join(folder, 'package.json'), 'utf8'));
    // The bin of Deno is a Node script that starts the real program beside it.
    const path = join(folder, name === 'deno' ? 'deno' : bin ? (fields.bin[bin] ?? fields.bin) : fields.main);
    if (fs.existsSync(path)) return path;
  }
  throw new Unavailable(`npm installed no build of ${name} in ${peers}/`);
}

function ownHome(name) {
  const HOME = fs.mkdtempSync(join(scratch, `${name}-home-`));
  const folders = ['CACHE', 'CONFIG', 'DATA', 'STATE'].map((kind) => [`XDG_${kind}_HOME`, undefined]);
  return { HOME, ...Object.fromEntries(folders) };
}

function pathWith(folder) {
  return folder + delimiter + process.env.PATH;
}

async function registry() {
  return (await run(['npm', 'config', 'get', 'registry'])).trim();
}

async function versionOf(words, env) {
  return /\d+\.\d+\.\d+/.exec(await run([...words, '--version'], scratch, env))[0];
}

/** Resolves to the command's stdout, or throws with all that it printed. */
function run([command, ...args], cwd = root, env = {}) {
  const options = { cwd, env: { ...process.env, ...QUIET, ...env }, timeout: TIMEOUT, killSignal: 'SIGKILL' };
  return new Promise((resolve, reject) => {
    execFile(command, args, options, (error, stdout) =>
      error ? reject(new Error(`${error.message.trim()}\n${stdout}`)) : resolve(stdout),
    );
  });
}
