import assert from 'node:assert/strict';
import { test } from '../../../support/suite.js';
import { ERAS, lines, MODERN, notification, POSIX, serve, SERVER, textOf } from './driver.js';

for (const { name, opening, call } of ERAS) {
  test(`errors that a tool leaves behind are reported, and cost no other call (${name})`, async (t) => {
    const server = serve(t);
    server.send(...opening, call(1, 'late', { size: 1 }), call(2, 'stray'));
    await server.printed(/nothing handled: Error: floating/, 'stderr');
    await server.printed(/nothing caught: SyntaxError/, 'stderr');
    server.send(notification('notifications/cancelled', { requestId: 2 }));
    await server.printed(/nothing caught: Error: in a listener/, 'stderr');
    const { code, replyTo } = await server.finish(call(3, 'quick'));
    assert.deepEqual([code, textOf(replyTo(1)), textOf(replyTo(3))], [0, 'x', 'done']);
  });

  test(
    `a tool's children that inherit stdio print to stderr and read no message (${name})`,
    async (t) => {
      const server = serve(t);
      server.send(...opening, call(1, 'children'));
      assert.equal(textOf(await server.reply(1)), 'piped');
      assert.equal((await server.finish()).stderr, 'execSync execFileSync spawnSync spawn fork ');
    },
    POSIX,
  );

  test(`a burst of 30,000 quick async calls is answered with no refusal (${name})`, async (t) => {
    const server = serve(t);
    const burst = Array.from({ length: 30_000 }, (_, id) => call(id, 'quick'));
    server.child.stdin.write(lines([...opening, ...burst]));
    const { messages } = await server.finish();
    assert.equal(messages.filter(({ result }) => result?.content).length, burst.length);
  });

  test(`a flood of progress and logs to a client that lags is cut, and the reply is not (${name})`, async (t) => {
    const server = serve(t);
    const flood = call(1, 'flood', { mebibytes: 400 });
    flood.params._meta = {
      ...flood.params._meta,
      progressToken: 1,
      'io.modelcontextprotocol/logLevel': 'info',
    };
    server.child.stdout.pause();
    server.send(...opening, flood);
    await server.printed(/flooded/, 'stderr');
    server.child.stdout.resume();
    const { stdout, messages } = await server.finish();
    assert.equal(textOf(messages.at(-1)), 'flooded');
    assert.equal(new Set(messages.flatMap(({ method }) => method ?? [])).size, 2);
    assert.ok(stdout.length < 70 * 2 ** 20, `${stdout.length} bytes`);
  });
}

const loadingUntil = (wait) => ({
  entry: `'slow.js'`,
  files: {
    'slow.js': `
      import server from '${SERVER}';
      console.error('loading');
      await new Promise((resolve) => ${wait});
      export default server;`,
  },
});
const HANGING = loadingUntil('setInterval(() => {}, 1000)');

test('calls whose input ends while the module loads are answered', async (t) => {
  const server = serve(
    t,
    loadingUntil(`process.stdin.readable ? process.stdin.once('close', resolve) : resolve()`),
  );
  const { code, replyTo } = await server.finish(MODERN.call(1, 'quick'));
  assert.deepEqual([code, textOf(replyTo(1))], [0, 'done']);
});

test('a module that never loads does not outlive its client', async (t) => {
  const server = serve(t, { ...HANGING, stdio: '{ server: { drainTimeout: 50 } }' });
  await server.printed(/loading/, 'stderr');
  const { code, stderr } = await server.finish(MODERN.call(1, 'quick'));
  assert.equal(code, 1);
  assert.match(stderr, /did not finish loading within 10 s/);
});

test(
  'a signal does not wait for a module that never loads',
  async (t) => {
    const server = serve(t, { ...HANGING, stdio: '{ server: { drainTimeout: false } }' });
    await server.printed(/loading/, 'stderr');
    server.child.kill('SIGTERM');
    assert.equal((await server.ended).code, 143);
  },
  POSIX,
);
