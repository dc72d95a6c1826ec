import assert from 'node:assert/strict';
import { join } from 'node:path';
import { App } from 'wakeloop';
import { ManualClock } from '../../support/manual-clock.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';

/** An app, and a maker of providers that note each phase in `log` and throw in those named by `fails`. */
function traced(options) {
  const log = [];
  const logger = { error: (message) => log.push(`logged ${message.split('\n')[0]}`) };
  const provider = (name, { requires, fails = [] } = {}) => {
    const phase = (phaseName) => async () => {
      log.push(`${phaseName} ${name}`);
      if (fails.includes(phaseName)) throw new Error(`${name} in ${phaseName}`);
    };
    return { name, requires, register: phase('register'), boot: phase('boot'), shutdown: phase('shutdown') };
  };
  return { app: new App({ root: import.meta.dirname, logger, ...options }), log, provider };
}

test('all providers register, then all boot, and they shut down in reverse, each once', async () => {
  const { app, log, provider } = traced();
  app.register(provider('a')).register({ name: 'bare' }).register(provider('b')).register(provider('a'));
  await Promise.all([app.boot(), app.boot()]);
  await Promise.all([app.close(), app[Symbol.asyncDispose]()]);
  assert.equal(log.join(), 'register a,register b,boot a,boot b,shutdown b,shutdown a');
  await assert.rejects(app.boot(), /This app is closed/);
});

test('what a provider requires comes before it, whether brought along or named', async () => {
  const { app, log, provider } = traced();
  await app
    .register(provider('top', { requires: [provider('brought'), 'named'] }))
    .register(provider('named'))
    .boot();
  assert.equal(log.slice(3).join(), 'boot brought,boot named,boot top');
});

test('a requirement that is missing or circular is refused by name', async () => {
  const [a, b] = [
    { name: 'a', requires: ['b'] },
    { name: 'b', requires: ['a'] },
  ];
  await assert.rejects(traced().app.register(a).boot(), /Provider "a" requires "b"/);
  await assert.rejects(traced().app.register(a).register(b).boot(), /require each other: a → b → a/);
});

test('a provider may register another, but not once the app has booted', async () => {
  const { app, log, provider } = traced();
  await app.register({ name: 'outer', register: () => void app.register(provider('inner')) }).boot();
  assert.deepEqual(log, ['register inner', 'boot inner']);
  assert.throws(() => app.register(provider('late')), /"late" came too late/);
});

test('a failed boot shuts down those that it reached, and rejects with its own error', async () => {
  const { app, log, provider } = traced();
  app
    .register(provider('a', { fails: ['shutdown'] }))
    .register(provider('b', { fails: ['boot'] }))
    .register(provider('c'));
  await assert.rejects(app.boot(), /b in boot/);
  await app.close();
  assert.equal(log.slice(3).join(), 'boot a,boot b,shutdown b,shutdown a,logged Error: a in shutdown');
});

test('a shutdown that throws skips no other, and close() tells of every failure', async () => {
  const { app, log, provider } = traced();
  for (const name of ['a', 'b']) app.register(provider(name, { fails: ['shutdown'] }));
  await app.boot();
  await assert.rejects(app.close(), { name: 'AggregateError', message: /b in shutdown.*a in shutdown/ });
  assert.equal(log.slice(4).join(), 'shutdown b,shutdown a');
});

test('a close during boot waits for it', async () => {
  const { app, log, provider } = traced();
  await Promise.all([app.register(provider('a')).boot(), app.close()]);
  assert.equal(log.join(), 'register a,boot a,shutdown a');
});

test('a service is made at its first use, once, and one that nobody provides is named', () => {
  class Store {}
  const { app } = traced();
  assert.throws(() => app.get(Store), /Nothing provides Store/);
  const given = [];
  app.provide(Store, (owner) => (given.push(owner), new Store()));
  assert.equal(given.length, 0);
  assert.equal(app.get(Store), app.get(Store));
  assert.deepEqual(given, [app]);
});

test("what the app's loop catches goes to the logger", () => {
  const clock = new ManualClock();
  const { app, log } = traced({ clock });
  app.loop.after(1, () => JSON.parse('{'));
  clock.advance(1);
  assert.match(log.join(), /^logged SyntaxError/);
});

test('a root that is not given or does not exist is refused', async () => {
  assert.throws(() => new App({}), /root must be a string that is not empty, not undefined/);
  await assert.rejects(
    new App({ root: join(import.meta.dirname, 'absent') }).boot(),
    /absent does not exist/,
  );
});

test('.env fills in the environment before providers boot, and overrides nothing', async (t) => {
  const root = tempFolder(t, { '.env': '\ufeffWL_NEW="a b" # note\r\nWL_SET=file\r\n' });
  process.env.WL_SET = '';
  t.after(() => delete process.env.WL_SET && delete process.env.WL_NEW);
  let seen;
  await new App({ root }).register({ name: 'a', boot: () => void (seen = { ...process.env }) }).boot();
  assert.deepEqual([seen.WL_NEW, seen.WL_SET], ['a b', '']);
});

test('a folder named .env, as a Python environment may be, is passed over', async (t) => {
  const { app, log, provider } = traced({ root: tempFolder(t, { '.env/pyvenv.cfg': '' }) });
  await app.register(provider('a')).boot();
  assert.equal(log.at(-1), 'boot a');
});
