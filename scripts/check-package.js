// Checks the package as users get it: packed, and from a git URL. All of it happens outside the checkout.
// With --only-shipping, it runs just the checks of check-shipping.js.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { checkLoaded, checkSize } from './check-weight.js';
import { manifest, root, tsc } from './paths.js';

const STEP_TIMEOUT = 300_000;
/** All that an install may call, the last three for git's own scripts. No compiler, make or Python. */
const TOOLS = ['npm', 'git', 'sh', 'sed', 'basename', 'uname'];
const ENTRY_POINTS = Object.keys(manifest.exports)
  .filter((path) => !path.endsWith('.json'))
  .map((path) => manifest.name + path.slice(1));

const PROJECT = {
  'package.json': JSON.stringify({ name: 'consumer', private: true, type: 'module' }),
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      strict: true,
      skipLibCheck: false,
      noEmit: true,
      allowImportingTsExtensions: true,
      module: 'nodenext',
      target: 'es2023',
      lib: ['es2023'],
      types: ['node'],
    },
  }),
  'entry-points.ts': ENTRY_POINTS.map((name, index) => `export * as entry${index} from '${name}';`).join(
    '\n',
  ),
  'mcp.config.ts': `
    import { defineMcpConfig } from 'wakeloop/mcp';
    export default defineMcpConfig({ serve: { concept: () => import('./servers/concept.ts') } });`,
  'stdio.config.ts': `
    import { defineStdioConfig } from 'wakeloop/stdio';
    export default defineStdioConfig({ ping: { interval: '30s' } });`,
  'servers/concept.ts': `
    import { createServer } from 'wakeloop/mcp';
    import { z } from 'zod';
    export default createServer({ name: 'concept', version: '1.0.0' }).tool(
      'shout',
      { description: 'Says it back', input: z.object({ message: z.string() }) },
      ({ message }) => message.toUpperCase(),
    );`,
  'wrong-use.ts': `
    import { App } from 'wakeloop';
    import { createServer } from 'wakeloop/mcp';
    import { z } from 'zod';
    // @ts-expect-error The root is a string.
    new App({ root: 1 });
    // @ts-expect-error The argument is a number.
    createServer({ name: 'a', version: '1' }).tool('b', { input: z.object({ n: z.number() }) }, ({ n }) => n.trim());`,
};

const CONVERSATION = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'check', version: '1' } },
  },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/call', params: { name: 'shout', arguments: { message: 'installed' } } },
];

const { values: flags } = parseArgs({ options: { 'only-shipping': { type: 'boolean' } } });
const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'wakeloop-package-')));
try {
  const env = withoutCompiler();
  const repository = copyCheckout();
  const tarball = pack(repository);
  // The shipping checks import the official client and run esbuild, which are both in peers/.
  run(process.execPath, [join(root, 'scripts/install-peers.js')]);
  const { checkShipping } = await import('./check-shipping.js');
  await checkShipping({ scratch, repository, tarball, env, run, install });
  if (!flags['only-shipping']) checkPackage(repository, tarball, env);
} catch (error) {
  console.error(`FAIL ${error.message}`);
  process.exitCode = 1;
} finally {
  fs.rmSync(scratch, { recursive: true, force: true });
}

function checkPackage(repository, tarball, env) {
  run(join(root, 'node_modules/.bin/publint'), ['run', '--strict', tarball]);
  console.log('ok   publint');
  checkWebSocketExample(repository, tarball, env);
  checkFirstSteps(tarball, env);
  for (const [name, source] of Object.entries({ tarball, git: `git+${pathToFileURL(repository).href}` })) {
    checkInstall(name, source, env);
  }
}

function checkInstall(name, source, env) {
  const project = join(scratch, `from ${name}`);
  for (const [file, text] of Object.entries(PROJECT)) fs.writeFileSync(place(project, file), text);
  const companions = ['zod', '@types/node'].map((each) => `${each}@${manifest.devDependencies[each]}`);
  install([source], { cwd: project, env });
  console.log(`ok   ${name}: installs with no compiler, in ${checkSize(project)}`);
  install(companions, { cwd: project, env });

  const bin = join(project, 'node_modules/.bin/wakeloop');
  const coverage = join(scratch, `loaded from ${name}`);
  checkServes(bin, [], { cwd: project, env: { ...env, NODE_V8_COVERAGE: coverage } });
  console.log(
    `ok   ${name}: serving stdio imports no newer dependency, only ${checkLoaded(project, coverage)}`,
  );
  checkServes(bin, ['--root', project], { cwd: scratch, env });
  console.log(`ok   ${name}: the bin serves mcp.config.ts, also with --root`);

  const imports = ENTRY_POINTS.map((entry) => `import '${entry}';`).join('');
  run(process.execPath, ['--input-type=module', '--eval', imports], { cwd: project, env });
  run(process.execPath, [tsc, '--project', project]);
  console.log(`ok   ${name}: ${ENTRY_POINTS.length} entry points load, and tsc accepts their types`);
}

function checkFirstSteps(tarball, env) {
  const options = { cwd: join(scratch, 'empty folder'), env };
  fs.mkdirSync(options.cwd);
  install(['--prefix', options.cwd, tarball], options);
  const bin = join(options.cwd, 'node_modules/.bin/wakeloop');
  run(bin, ['init'], options);
  assert.equal(run(bin, ['mcp:call', 'hello', 'greet', 'name=Ada'], options), 'Hello, Ada!\n');
  console.log('ok   in an empty folder: install, init and one mcp:call');

  install([`@types/node@${manifest.devDependencies['@types/node']}`], options);
  const { compilerOptions } = JSON.parse(PROJECT['tsconfig.json']);
  const tsconfig = { compilerOptions: { ...compilerOptions, skipLibCheck: true } };
  fs.writeFileSync(join(options.cwd, 'tsconfig.json'), JSON.stringify(tsconfig));
  run(process.execPath, [tsc, '--project', options.cwd]);
  console.log('ok   tsc accepts the files of init');
}

/** The example is a plugin from outside, so it proves that the public imports and their types are enough. */
function checkWebSocketExample(repository, tarball, env) {
  const packed = run('tar', ['-tzf', tarball]).split('\n');
  assert.deepEqual(
    packed.filter((file) => /node_modules|package-lock|examples\/.*\/dist\//.test(file)),
    [],
  );
  const home = join(scratch, 'home');
  const options = { cwd: join(scratch, 'websocket'), env };
  fs.cpSync(join(repository, 'examples/websocket'), options.cwd, { recursive: true });
  fs.mkdirSync(home);
  run('npm', ['pkg', 'set', `devDependencies.wakeloop=file:${tarball}`], options);
  install(['--include=dev'], options);
  const report = run('npm', ['test'], { ...options, env: { ...env, HOME: home, WAKELOOP_HOME: home } });
  const passed = Number(/^\S+ pass (\d+)$/m.exec(report)?.[1]);
  assert.ok(passed > 0, `The example ran no test:\n${report}`);
  console.log(`ok   examples/websocket: builds strictly against the tarball, and passes its ${passed} tests`);
}

function install(args, options) {
  run('npm', ['install', '--loglevel=error', '--no-audit', '--prefer-offline', ...args], options);
}

function checkServes(bin, args, options) {
  const input = CONVERSATION.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
  const lines = run(bin, ['mcp:cli', 'concept', ...args], { ...options, input })
    .trimEnd()
    .split('\n');
  const [greeting, answer, ...rest] = lines.map((line) => JSON.parse(line).result);
  assert.deepEqual(
    [greeting?.serverInfo.name, answer?.content, rest],
    ['concept', [{ type: 'text', text: 'INSTALLED' }], []],
    `The bin gave the wrong replies:\n${lines.join('\n')}`,
  );
}

/** A repository of the files as they are now, committed or not. */
function copyCheckout() {
  const copy = join(scratch, 'repository');
  const listed = run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root });
  for (const file of listed.split('\0').filter((each) => each && fs.existsSync(join(root, each)))) {
    fs.copyFileSync(join(root, file), place(copy, file));
  }
  const settings = ['user.name=check', 'user.email=check@example.invalid', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '--message', 'Check the package']]) {
    run('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], { cwd: copy });
  }
  return copy;
}

function pack(repository) {
  fs.symlinkSync(join(root, 'node_modules'), join(repository, 'node_modules'));
  run('npm', ['pack', '--pack-destination', scratch], { cwd: repository });
  return join(scratch, `${manifest.name}-${manifest.version}.tgz`);
}

function withoutCompiler() {
  const folders = process.env.PATH.split(delimiter);
  fs.symlinkSync(process.execPath, place(scratch, 'bin/node'));
  for (const tool of TOOLS) {
    const found = folders.map((folder) => join(folder, tool)).find((path) => fs.existsSync(path));
    assert.ok(found, `This check needs ${tool} on the PATH.`);
    fs.symlinkSync(found, join(scratch, 'bin', tool));
  }
  return {
    ...process.env,
    PATH: join(scratch, 'bin'),
    WAKELOOP_HOME: join(scratch, 'wakeloop home'),
    CC: undefined,
    CXX: undefined,
  };
}

function place(folder, file) {
  fs.mkdirSync(dirname(join(folder, file)), { recursive: true });
  return join(folder, file);
}

/** Returns the command's stdout, or throws with all that it printed. */
function run(command, args, options) {
  const { status, signal, error, stdout, stderr } = spawnSync(command, args, {
    encoding: 'utf8',
    timeout: STEP_TIMEOUT,
    killSignal: 'SIGKILL',
    ...options,
  });
  if (status === 0) return stdout;
  const reason = error?.message ?? `ended with ${signal ?? `code ${status}`}`;
  throw new Error(`${[command, ...args].join(' ')}: ${reason}\n${stdout ?? ''}${stderr ?? ''}`);
}
