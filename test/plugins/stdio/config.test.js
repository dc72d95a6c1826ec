import assert from 'node:assert/strict';
import { App } from 'wakeloop';
import { stdioProvider } from 'wakeloop/stdio';
import { StdioSettings } from '../../../dist/plugins/stdio/config.js';
import { test } from '../../support/suite.js';
import { MODERN, project, serve } from './server/driver.js';

async function read(t, stdio) {
  const app = new App({ root: project(t, { stdio }) });
  app.register(stdioProvider());
  await app.boot();
  return app.get(StdioSettings);
}

test('every key has its default', async (t) => {
  const { refreshRate, handshake, ping, server } = await read(t, '{ ping: true }');
  assert.deepEqual(
    [refreshRate, handshake, ping, server],
    [
      Infinity,
      { timeout: 60_000 },
      { interval: 10_000, maxMisses: 3 },
      { drainTimeout: 10_000, maxInFlight: 10_000 },
    ],
  );
});

test('false turns off a watchdog or the drain timeout', async (t) => {
  for (const handshake of ['false', '{ timeout: false }']) {
    const settings = await read(
      t,
      `{ handshake: ${handshake}, ping: false, server: { drainTimeout: false } }`,
    );
    assert.deepEqual(
      [settings.handshake, settings.ping, settings.server.drainTimeout],
      [false, false, Infinity],
    );
  }
});

for (const [key, value] of [
  ['refreshRate', 0],
  ['maxLineBytes', 1.5],
  ['handshake', 'no'],
  ['handshake.timeout', 'soon'],
  ['ping.interval', 0],
  ['ping.maxMisses', 0],
  ['ping.maxMises', 1],
  ['notifications.hello', 'text'],
  ['server.drainTimeout', 0],
  ['server.maxInFlight', -1],
  ['client.maxQueuedBytes', '1'],
  ['client.shutdownGrace', false],
  ['client.planSpawn', 1],
  ['refreshrate', 60],
]) {
  test(`${key}: ${JSON.stringify(value)} is refused by file and key`, async (t) => {
    const config = key.split('.').reduceRight((inner, name) => ({ [name]: inner }), value);
    await assert.rejects(read(t, JSON.stringify(config)), ({ message }) => {
      assert.ok(
        message.includes('stdio.config.js') && key.split('.').every((name) => message.includes(name)),
        message,
      );
      return true;
    });
  });
}

test('a request beyond server.maxInFlight is refused by that name', async (t) => {
  const server = serve(t, { stdio: '{ server: { maxInFlight: 1, drainTimeout: 1 } }' });
  const { replyTo } = await server.finish(MODERN.call(1, 'stuck'), MODERN.call(2, 'stuck'));
  assert.match(replyTo(2).error.message, /server\.maxInFlight/);
});
