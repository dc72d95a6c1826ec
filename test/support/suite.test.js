import assert from 'node:assert/strict';
import { join } from 'node:path';
import { runNode } from './child.js';
import { isAlive } from './processes.js';
import { test } from './suite.js';
import { tempFolder } from './temp-folder.js';
import { until } from './until.js';

const HEADER = `
  import assert, { throws } from 'node:assert/strict';
  import { spawn } from 'node:child_process';
  import { once } from 'node:events';
  import { createServer } from 'node:net';
  import { test } from '${import.meta.resolve('./suite.js')}';
`;

async function runSuite(t, body, env = { TEST_SETTLING_MS: '50' }) {
  const folder = tempFolder(t, { 'case.mjs': HEADER + body });
  const { code, stdout, stderr } = await runNode([join(folder, 'case.mjs')], { env, cwd: folder });
  return { code, output: stdout + stderr, last: stdout.trimEnd().split('\n').at(-1) };
}

test('tests run with no call to start them, also those declared after a top-level await', async (t) => {
  const { code, last } = await runSuite(
    t,
    `test('a', () => {}); await new Promise((done) => setTimeout(done, 20)); test('b', () => {});`,
  );
  assert.deepEqual([code, last], [0, '2 passed, 0 failed']);
});

const FAILURES = {
  'throws a string': [`() => { throw 'just text'; }`, /just text/],
  'throws undefined': [`() => { throw undefined; }`, /undefined/],
  'fails an assertion on values with no JSON form': [`() => assert.deepEqual({ a: 1n }, { a: 2n })`, /2n/],
  'never settles': [`() => new Promise(() => {}), { timeout: 20 }`, /The test timed out after 20 ms/],
  'has a cleanup that throws': [`(t) => t.after(() => { throw new Error('untidy'); })`, /untidy/],
  'has a cleanup that hangs': [
    `(t) => t.after(() => new Promise(() => {})), { timeout: 20 }`,
    /A cleanup timed out/,
  ],
  'leaves a rejection unhandled': [`() => void Promise.reject(new Error('lost'))`, /Unhandled: Error: lost/],
  'throws in a callback': [
    `() => new Promise(() => setImmediate(() => { throw new Error('aside'); }))`,
    /Unhandled: Error: aside/,
  ],
  'gives assert.throws a string': [`() => throws(() => { throw new Error('a'); }, 'b')`, /Give a RegExp/],
  'gives assert.rejects a string': [`() => assert.rejects(Promise.reject(new Error('a')), 'b')`, /a RegExp/],
  'skips with no reason': [`() => {}, { skip: true }`, /needs a reason/],
  'declares a test inside itself': [`() => test('inner', () => {})`, /at the top level/],
  'leaves a timer': [`() => void setInterval(() => {}, 1000)`, /left behind a timer/],
  'leaves a server': [`() => once(createServer().listen(0, '127.0.0.1'), 'listening')`, /behind a server/],
  'leaves a process listener': [`() => void process.on('SIGHUP', () => {})`, /listener for SIGHUP/],
};

for (const [fault, [source, message]] of Object.entries(FAILURES)) {
  test(`a test that ${fault} fails, and the next one runs`, async (t) => {
    const { code, output, last } = await runSuite(t, `test('bad', ${source}); test('good', () => {});`);
    assert.deepEqual([code, last], [1, '1 passed, 1 failed']);
    assert.match(output, message);
  });
}

const BROKEN_FILES = {
  'declares no test': ['', /declares no test/],
  'throws while it loads': [`test('a', () => {}); throw new Error('early');`, /early/],
  'has a stray .only': [`test('a', () => {}); test.only('b', () => {});`, /test.only is not a function/],
  'exits with 0 halfway': [`test('a', () => process.exit(0));`, /Exiting early/],
};

for (const [fault, [body, message]] of Object.entries(BROKEN_FILES)) {
  test(`a file that ${fault} exits with 1`, async (t) => {
    const { code, output } = await runSuite(t, body);
    assert.equal(code, 1);
    assert.match(output, message);
  });
}

const STRAYS = {
  child: `void spawn('sleep', ['60'], { stdio: 'ignore' }).unref()`,
  orphan: `once(spawn('sh', ['-c', 'sleep 60 &'], { stdio: 'ignore', detached: true }), 'exit')`,
};

for (const [kind, source] of Object.entries(STRAYS)) {
  test(
    `a leaked ${kind} fails its test and is killed`,
    async (t) => {
      const { code, output } = await runSuite(t, `test('leak', () => ${source});`);
      assert.equal(code, 1);
      const [, pid] = /left behind process (\d+)/.exec(output);
      await until(() => !isAlive(Number(pid)));
    },
    { skip: process.platform === 'win32' && 'Windows has no process groups' },
  );
}

test('what ends by itself soon, or holds nothing up, is no leak', async (t) => {
  const body = `test('a', () => { setTimeout(() => {}, 30); setInterval(() => {}, 1000).unref(); });`;
  assert.equal((await runSuite(t, body, {})).last, '1 passed, 0 failed');
});

test('cleanups run last first, after a failure and past one that throws', async (t) => {
  const { output } = await runSuite(
    t,
    `test('a', (t) => {
      t.after(() => console.log('second', t.signal.aborted));
      t.after(() => { console.log('first'); throw new Error('cleanup'); });
      throw new Error('body');
    });`,
  );
  assert.match(output, /first\nsecond true\n[^]*Error: body[^]*Error: cleanup/);
});

test('a skipped test is counted apart and gives its reason', async (t) => {
  const { code, output, last } = await runSuite(
    t,
    `test('a', assert.fail, { skip: 'no moon' });
    test('b', (t) => { t.skip('no sun'); assert.fail(); });
    test('c', () => {}, { skip: false });`,
  );
  assert.deepEqual([code, last], [0, '1 passed, 0 failed, 2 skipped']);
  assert.match(output, /skipped: a \(no moon\)\nskipped: b \(no sun\)/);
});

test('FORCE_COLOR does not reach children', async (t) => {
  const body = `test('a', () => assert.equal(process.env.FORCE_COLOR, undefined));`;
  assert.equal((await runSuite(t, body, { FORCE_COLOR: '1' })).code, 0);
});

test('a cleanup that is marked last runs after those that were declared before it', async (t) => {
  const { code, output } = await runSuite(
    t,
    `test('a', (t) => { t.after(() => console.log('stop')); t.after(() => console.log('remove'), { last: true }); });`,
  );
  assert.match(output, /stop\nremove\n/);
  assert.equal(code, 0);
});
