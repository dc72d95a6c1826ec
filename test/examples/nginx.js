// The recipe of docs/nginx.md, on free ports. Run by `npm run check:nginx`, since it needs nginx on the PATH.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { httpProvider } from 'wakeloop/http';
import { start, startNode } from '../support/child.js';
import { host, textOf } from '../support/host.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';
import { tempFolder } from '../support/temp-folder.js';
import { until } from '../support/until.js';

const root = repoPath('examples/nginx');

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function startBackend(t, STATE_KEY) {
  const args = [repoPath('dist/plugins/cli/bin.js'), 'mcp:http', 'greeter', '--port', '0', '--root', root];
  const backend = startNode(t, args, { env: { STATE_KEY } });
  return Object.assign(backend, { port: (await backend.printed(/:(\d+)\/mcp/, 'stderr'))[1] });
}

async function startNginx(t, backends) {
  const ports = { 8000: await freePort(), 8001: backends[0].port, 8002: backends[1].port };
  const config = readFileSync(`${root}/nginx.conf`, 'utf8').replace(/\b800\d\b/g, (port) => ports[port]);
  const folder = tempFolder(t, { 'nginx.conf': config });
  const nginx = start(t, 'nginx', ['-e', 'stderr', '-p', folder, '-c', 'nginx.conf'], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  t.after(() => (nginx.child.kill(), nginx.ended));
  const origin = `http://127.0.0.1:${ports[8000]}`;
  await until(() =>
    fetch(origin, { method: 'HEAD' }).catch(() => assert.equal(nginx.child.exitCode, null, nginx.stderr)),
  );
  return `${origin}/mcp`;
}

test('modern calls go on succeeding behind nginx when one of two processes is killed, even in mid-question', async (t) => {
  const key = randomBytes(32).toString('hex');
  const backends = await Promise.all([startBackend(t, key), startBackend(t, key)]);
  const { clients } = await host(
    t,
    { greeter: { url: await startNginx(t, backends) } },
    { providers: [httpProvider()] },
  );
  const client = clients.client('greeter');
  async function answerers() {
    const pids = new Set();
    for (let count = 0; count < 20; count++) pids.add(Number(textOf(await client.callTool('whoami'))));
    return pids;
  }
  assert.deepEqual(await answerers(), new Set(backends.map(({ child }) => child.pid)));
  assert.equal(client.protocolVersion, '2026-07-28');

  let survivor;
  async function onElicit({ message }) {
    const asker = backends.find(({ child }) => message.includes(` ${child.pid} `));
    survivor = backends.find((backend) => backend !== asker).child.pid;
    asker.child.kill('SIGKILL');
    await asker.ended;
    return { action: 'accept', content: { name: 'Ada' } };
  }
  const greeting = textOf(await client.callTool('greet', {}, { onElicit }));
  assert.equal(greeting, `Hello, Ada, from process ${survivor}.`);
  assert.deepEqual(await answerers(), new Set([survivor]));
});
