import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { PassThrough, Writable } from 'node:stream';
import { Loop } from 'wakeloop';
import { runNode, startNode } from '../../support/child.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';
import { turns, until } from '../../support/until.js';

/** Adds a source that waits for `source.wanted`, and notes each call of `woke` in `source.calls`. */
function add(t, wanted, woke = () => {}, loop = new Loop({ onError: assert.fail })) {
  const source = {
    wanted,
    calls: [],
    wakes: () => source.wanted,
    woke(fired) {
      source.calls.push(fired);
      woke(source, fired);
    },
  };
  source.handle = loop.add(source);
  t.after(source.handle.remove);
  return source;
}

const event = (emitter, name = 'tick') => ({ kind: 'event', emitter, event: name });
const script = (body) => ['--input-type=module', '--eval', `import { Loop } from 'wakeloop'; ${body}`];

test('writes that come together wake a reader once', async (t) => {
  const stream = new PassThrough({ encoding: 'utf8' });
  const read = [];
  const { calls } = add(t, [{ kind: 'readable', stream }], () => read.push(stream.read()));
  stream.write('a');
  stream.write('b');
  await turns();
  assert.deepEqual(read, ['ab']);
  assert.deepEqual(calls, [[{ kind: 'readable', stream, args: [] }]]);
});

test('a reader that takes a part is woken for the rest, and one that takes nothing does not spin', async (t) => {
  const [nibbled, ignored] = [new PassThrough({ encoding: 'utf8' }), new PassThrough()];
  const read = [];
  add(t, [{ kind: 'readable', stream: nibbled }], () => read.push(nibbled.read(1)));
  const idler = add(t, [{ kind: 'readable', stream: ignored }]);
  nibbled.write('abc');
  ignored.write('abc');
  await turns(20);
  assert.deepEqual(read.filter(Boolean), ['a', 'b', 'c']);
  assert.equal(idler.calls.length, 1);
});

test('a source that stops asking for readable holds the writer back, and loses nothing', async (t) => {
  const stream = new PassThrough({ highWaterMark: 4, encoding: 'utf8' });
  let text = '';
  const source = add(t, [{ kind: 'readable', stream }], () => (text += stream.read() ?? ''));
  source.wanted = [];
  source.handle.refresh();
  for (const word of ['first ', 'second ', 'third']) stream.write(word);
  await turns();
  assert.deepEqual([text, stream.writableNeedDrain], ['', true]);
  source.wanted = [{ kind: 'readable', stream }];
  source.handle.refresh();
  await until(() => text === 'first second third');
});

test('what a child wrote before it exited waits for a source that had stopped asking', async (t) => {
  const child = spawn(process.execPath, ['--print', '"last words"'], { stdio: ['ignore', 'pipe', 'ignore'] });
  const stream = child.stdout.setEncoding('utf8');
  let text = '';
  const source = add(t, [{ kind: 'readable', stream }], () => (text += stream.read() ?? ''));
  source.wanted = [];
  source.handle.refresh();
  await once(child, 'exit');
  await turns();
  source.wanted = [{ kind: 'readable', stream }];
  source.handle.refresh();
  await until(() => stream.readableEnded);
  assert.equal(text, 'last words\n');
});

const ENDINGS = { end: (stream) => stream.end(), failure: (stream) => stream.destroy(new Error('cut')) };

for (const [ending, end] of Object.entries(ENDINGS)) {
  test(`a stream's ${ending} waits for a source that had stopped asking`, async (t) => {
    const stream = new PassThrough();
    let over = false;
    const source = add(t, [{ kind: 'readable', stream }], () => (over = !stream.read() && !stream.readable));
    source.wanted = [];
    source.handle.refresh();
    await turns();
    end(stream);
    await turns();
    source.wanted = [{ kind: 'readable', stream }];
    source.handle.refresh();
    await until(() => over);
  });
}

test('a source that moves on lets go of its old stream, and a removed one of all', (t) => {
  const [old, current] = [new PassThrough(), new PassThrough()];
  const source = add(t, [{ kind: 'readable', stream: old }]);
  old.destroy();
  source.wanted = [{ kind: 'readable', stream: current }];
  source.handle.refresh();
  assert.deepEqual([old.listenerCount('readable'), current.listenerCount('readable') > 0], [0, true]);
  source.handle.remove();
  assert.deepEqual([current.listenerCount('readable'), current.listenerCount('error')], [0, 0]);
});

test('the end of a stream and its failure wake its reader', async (t) => {
  const [ending, failing] = [new PassThrough(), new PassThrough()];
  const seen = new Set();
  add(t, [{ kind: 'readable', stream: ending }], () => seen.add(ending.read() ?? ending.readableEnded));
  add(t, [{ kind: 'readable', stream: failing }], () => seen.add(failing.errored?.message));
  ending.end();
  failing.destroy(new Error('cut'));
  await until(() => seen.has(true) && seen.has('cut'));
});

for (const kind of ['readable', 'writable']) {
  test(`a ${kind} wake on a stream that has already closed fires once`, async (t) => {
    const stream = new PassThrough().destroy();
    await once(stream, 'close');
    const { calls } = add(t, [{ kind, stream }]);
    await turns();
    assert.equal(calls.length, 1);
  });
}

test('a writable wake fires at once when there is room, and otherwise when the stream drains', async (t) => {
  let finishWrite;
  const stream = new Writable({ highWaterMark: 1, write: (_chunk, _encoding, done) => (finishWrite = done) });
  const { calls } = add(t, [{ kind: 'writable', stream }], (source) => {
    if (source.calls.length === 1) stream.write('full');
    else source.wanted = [];
  });
  await turns();
  assert.equal(calls.length, 1);
  finishWrite();
  await turns();
  assert.equal(calls.length, 2);
});

test('an exit wakes those who asked before it and after it', async (t) => {
  const child = spawn(process.execPath, ['--eval', 'process.exit(3)'], { stdio: 'ignore' });
  const early = add(t, [{ kind: 'exit', child }]);
  await until(() => early.calls.length === 1);
  const late = add(t, [{ kind: 'exit', child }]);
  await turns();
  assert.deepEqual([child.exitCode, early.calls.length, late.calls.length], [3, 1, 1]);
});

test('a child that cannot be spawned fires its exit wake', async (t) => {
  const child = spawn(repoPath('fixtures/app/absent'), { stdio: 'ignore' });
  const { calls } = add(t, [{ kind: 'exit', child }]);
  await until(() => calls.length === 1);
  assert.equal(child.pid, undefined);
});

test('each emit of an event is handed over, in order and with its arguments', async (t) => {
  const emitter = new EventEmitter();
  const { calls } = add(t, [event(emitter), event(emitter, 'tock')]);
  emitter.emit('tick', 1, 'a');
  emitter.emit('tick', 2);
  emitter.emit('tock');
  await turns();
  assert.deepEqual(
    calls.map((fired) => fired.map((each) => [each.event, ...each.args])),
    [[['tick', 1, 'a'], ['tick', 2], ['tock']]],
  );
});

test('a wake that is listed twice fires once', async (t) => {
  const emitter = new EventEmitter();
  const { calls } = add(t, [event(emitter), event(emitter)]);
  emitter.emit('tick');
  await turns();
  assert.equal(calls.flat().length, 1);
});

test('a removed source is not woken, even for what had fired, and leaves no listener', async (t) => {
  const emitter = new EventEmitter();
  const { calls, handle } = add(t, [event(emitter), { kind: 'signal', signal: 'SIGHUP' }]);
  emitter.emit('tick');
  handle.remove();
  handle.refresh();
  await turns();
  assert.deepEqual([calls, emitter.eventNames(), process.listenerCount('SIGHUP')], [[], [], 0]);
});

test('a source that throws is reported, and it and the others go on', async (t) => {
  const errors = [];
  const loop = new Loop({ onError: (error) => errors.push(error.message) });
  const emitter = new EventEmitter();
  loop.add({ wakes: () => assert.fail('in wakes'), woke() {} });
  add(t, [event(emitter)], () => assert.fail('in woke'), loop);
  const healthy = add(t, [event(emitter)], undefined, loop);
  for (let round = 0; round < 2; round++) {
    emitter.emit('tick');
    await turns();
  }
  assert.deepEqual([errors, healthy.calls.length], [['in wakes', 'in woke', 'in woke'], 2]);
});

test('a wake that Node refuses is reported, and those before it can still be removed', (t) => {
  const errors = [];
  const emitter = new EventEmitter();
  const wakes = [event(emitter), { kind: 'readable', stream: undefined }];
  add(t, wakes, undefined, new Loop({ onError: (error) => errors.push(error) })).handle.remove();
  assert.deepEqual([errors.length, emitter.eventNames()], [1, []]);
});

test('a source that is always ready starves neither other sources nor timers', async (t) => {
  const loop = new Loop();
  const [busy, quiet] = [new EventEmitter(), new EventEmitter()];
  const hog = add(t, [event(busy)], () => busy.emit('tick'), loop);
  let hogCallsBefore;
  add(t, [event(quiet)], () => (hogCallsBefore = hog.calls.length), loop);
  busy.emit('tick');
  quiet.emit('tick');
  await new Promise((resolve) => loop.after(1, resolve));
  await until(() => hog.calls.length > 3);
  assert.equal(hogCallsBefore, 1);
});

test(
  'a signal wake keeps the process running, and removing the last source lets it exit',
  async (t) => {
    const body = `const handle = new Loop().add({
      wakes: () => [{ kind: 'signal', signal: 'SIGHUP' }],
      woke([{ signal }]) { console.log(signal); handle.remove(); },
    });
    setImmediate(() => console.log('waiting'));`;
    const { child, printed, ended } = startNode(t, script(body), { cwd: repoPath() });
    await printed(/waiting/);
    child.kill('SIGHUP');
    assert.deepEqual(await ended, { code: 0, signal: null, stdout: 'waiting\nSIGHUP\n', stderr: '' });
  },
  { skip: process.platform === 'win32' && 'Windows cannot send SIGHUP' },
);

test('an idle loop has scheduled nothing', async (t) => {
  const scheduled = () => process.getActiveResourcesInfo().filter((type) => /Timeout|Immediate/.test(type));
  await turns();
  const before = scheduled();
  const stream = new PassThrough();
  const loop = new Loop();
  loop.frames({ frame() {}, refreshRate: 60 });
  add(t, [{ kind: 'readable', stream }], () => loop.post(stream.read()), loop);
  stream.write('a');
  await turns();
  assert.deepEqual(scheduled(), before);
});

test('by default errors go to stderr, and a timer with keepAlive off lets the process exit', async () => {
  const body = `const loop = new Loop();
    loop.every(1000, () => {}, { keepAlive: false });
    loop.after(1, () => { throw new Error('tardy'); });`;
  const { code, stdout, stderr } = await runNode(script(body), { cwd: repoPath() });
  assert.deepEqual([code, stdout], [0, '']);
  assert.match(stderr, /Error: tardy/);
});
