import assert from 'node:assert/strict';
import { runNode, startNode } from '../../support/child.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';

const HOST = repoPath('fixtures/app/host.js');
const POSIX = { skip: process.platform === 'win32' && 'Windows cannot send these signals' };
const TRACED = { TRACE_PROVIDER: '1' };

const LIVES = {
  'stops with its exit code, live timers or not': ['mail 7', '', 7, 'open boot first next shutdown close'],
  'has nothing to wait for ends': ['idle', '', 0, 'open boot shutdown close'],
  'stops before it boots is only shut down': ['stop-in-create', '', 4, 'open shutdown close'],
  'throws in a frame goes on': ['mail', 'first', 0, 'open boot first next shutdown close'],
  'throws in boot is shut down once': ['mail', 'boot', 1, 'open boot shutdown close'],
  'throws in shutdown still closes the app': ['idle', 'shutdown', 1, 'open boot shutdown close'],
  'throws in boot and in shutdown reports both': ['idle', 'boot,shutdown', 1, 'open boot shutdown close'],
  'has a provider that cannot boot never starts': ['idle', 'open', 1, 'open close'],
  'has a provider that cannot shut down fails': ['idle', 'close', 1, 'open boot shutdown close'],
};

for (const [life, [command, FAIL, exitCode, steps]] of Object.entries(LIVES)) {
  test(`a sketch that ${life}`, async () => {
    const { code, stdout, stderr } = await runNode([HOST, ...command.split(' ')], {
      env: { ...TRACED, FAIL },
    });
    assert.deepEqual([code, stdout.trim().replaceAll('\n', ' ')], [exitCode, steps]);
    const reported = [...stderr.matchAll(/^Error: (\w+) failed/gm)].map(([, name]) => name);
    assert.equal(reported.sort().join(), FAIL);
  });
}

for (const [signal, exitCode] of Object.entries({ SIGINT: 130, SIGTERM: 143 })) {
  for (const command of ['wait', 'stuck-boot']) {
    test(
      `${signal} stops the ${command} sketch in order, with ${exitCode}`,
      async (t) => {
        const { child, printed, ended } = startNode(t, [HOST, command], { env: TRACED });
        await printed(/boot/);
        child.kill(signal);
        assert.deepEqual(await ended, {
          code: exitCode,
          signal: null,
          stdout: 'open\nboot\nshutdown\nclose\n',
          stderr: '',
        });
      },
      POSIX,
    );
  }

  test(
    `a second ${signal} ends a shutdown that hangs`,
    async (t) => {
      const { child, printed, ended } = startNode(t, [HOST, 'stuck-shutdown'], { env: TRACED });
      await printed(/boot/);
      child.kill(signal);
      await printed(/shutdown/);
      child.kill(signal);
      const { code, stdout } = await ended;
      assert.deepEqual([code, stdout], [exitCode, 'open\nboot\nshutdown\n']);
    },
    POSIX,
  );
}

const AT_10 = '0.0: 0\n100.0: 5 10 15 20 25 30\n';
const AT_60 = '0.0: 0\n16.7: 5 10 15\n33.3: 20 25 30\n';
const UNCAPPED = [0, 5, 10, 15, 20, 25, 30].map((time) => `${time}.0: ${time}\n`).join('');
const RATES = {
  "the sketch's own rate spaces its frames": [undefined, '', AT_10],
  'SKETCH_REFRESH_RATE=60 puts frames 16.7 ms apart': ['60', '', AT_60],
  'SKETCH_REFRESH_RATE is read from .env': [undefined, 'SKETCH_REFRESH_RATE=60', AT_60],
  'SKETCH_REFRESH_RATE in the environment wins over .env': ['Infinity', 'SKETCH_REFRESH_RATE=60', UNCAPPED],
};

for (const [name, [SKETCH_REFRESH_RATE, envFile, frames]] of Object.entries(RATES)) {
  test(name, async (t) => {
    const env = { SKETCH_REFRESH_RATE, ROOT: tempFolder(t, { '.env': envFile }) };
    assert.deepEqual(await runNode([HOST, 'frames'], { env }), {
      code: 0,
      signal: null,
      stdout: frames,
      stderr: '',
    });
  });
}

test('a SKETCH_REFRESH_RATE that is no rate is refused by name', async () => {
  for (const [given, shown] of [
    ['fast', '"fast"'],
    ['0', '0'],
  ]) {
    const { code, stderr } = await runNode([HOST, 'idle'], { env: { SKETCH_REFRESH_RATE: given } });
    assert.equal(stderr, `SKETCH_REFRESH_RATE must be a number of frames a second above 0, not ${shown}.\n`);
    assert.equal(code, 1);
  }
});

test('when a sketch owns stdout, every print goes to stderr, those of its config too', async (t) => {
  const ROOT = tempFolder(t, { 'demo.config.mjs': 'console.log("config"); export default {};' });
  const { code, stdout, stderr } = await runNode([HOST, 'own'], { env: { ROOT, ...TRACED } });
  assert.deepEqual([code, stdout, stderr], [0, 'message\n', 'open\nconfig\nlog\nhi.endclose\n']);
});

test('prints to a closed stderr do no harm', async (t) => {
  const { child, ended } = startNode(t, [HOST, 'own']);
  child.stderr.destroy();
  const { code, stdout } = await ended;
  assert.deepEqual([code, stdout], [0, 'message\n']);
});

for (const command of ['flood', 'own-flood']) {
  test(`the output of ${command} reaches a late reader whole`, async (t) => {
    const { child, printed, ended } = startNode(t, [HOST, command]);
    child.stdout.pause();
    await printed(/written/, 'stderr');
    child.stdout.resume();
    const { code, stdout } = await ended;
    assert.deepEqual([code, stdout.length], [0, 2 ** 22]);
  });

  test(`${command} exits quietly when its reader leaves`, async (t) => {
    const { child, printed, ended } = startNode(t, [HOST, command]);
    child.stdout.pause();
    await printed(/written/, 'stderr');
    child.stdout.destroy();
    const { code, stderr } = await ended;
    assert.deepEqual([code, stderr], [0, 'written\n']);
  });
}
