import assert from 'node:assert/strict';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { Loop } from 'wakeloop';
import { SocketConnection } from '../../../dist/plugins/socket/socket-connection.js';
import { AddressTaken, claimSocket } from '../../../dist/plugins/socket/claim-socket.js';
import { SocketServer } from '../../../dist/plugins/socket/socket-server.js';
import { recordingLogger } from '../../support/host.js';
import { ManualClock } from '../../support/manual-clock.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';
import { farEnd, record, request, response, transportContract } from '../../support/transport-contract.js';
import { turns, until } from '../../support/until.js';

const newPath = (t) => join(tempFolder(t), 's');

async function serve(t, path, options) {
  const server = new SocketServer(path, options);
  t.after(() => server.close());
  await server.start();
  return server;
}

/** Leaves a socket on which nobody listens, as a process that is killed does. */
async function stalePath(t) {
  const path = newPath(t);
  const server = await serve(t, `${path}0`);
  linkSync(`${path}0`, path);
  await server.close();
  return path;
}

transportContract('the socket server', {
  role: 'server',
  peers: true,
  create(t) {
    const path = newPath(t);
    return { transport: new SocketServer(path), connect: () => farEnd(t, new SocketConnection(path)) };
  },
});

transportContract('a socket connection', {
  role: 'client',
  async create(t) {
    const path = newPath(t);
    const far = await farEnd(t, new SocketServer(path));
    return { transport: new SocketConnection(path), connect: () => far };
  },
});

test("the socket is its owner's alone whatever the umask, and a live one is never taken over", async (t) => {
  const path = newPath(t);
  const mask = process.umask(0);
  t.after(() => process.umask(mask));
  const seen = record(await serve(t, path));
  assert.deepEqual([statSync(path).mode & 0o777, process.umask(0)], [0o600, 0]);
  await assert.rejects(serve(t, path), /another process serves there/);
  (await farEnd(t, new SocketConnection(path))).send(request(1));
  await until(() => seen.message.length === 1);
});

test('of servers that find one stale socket at once, exactly one takes it', async (t) => {
  const path = await stalePath(t);
  await assert.rejects(new SocketConnection(path).start(), /Nothing serves there/);
  const outcomes = await Promise.allSettled([1, 2, 3].map(() => serve(t, path)));
  assert.deepEqual(
    outcomes.map(({ status }) => status),
    ['fulfilled', 'rejected', 'rejected'],
  );
  await farEnd(t, new SocketConnection(path));
});

test('a lock that a dead process left is cleared in the end', async (t) => {
  const path = newPath(t);
  const clock = new ManualClock();
  mkdirSync(`${path}.lock`);
  const serving = serve(t, path, { loop: new Loop({ clock }) });
  await until(() => (clock.advance(50), existsSync(path)));
  await serving;
  assert.ok(clock.now() >= 5000 && !existsSync(`${path}.lock`));
});

test('a file is never cleared, and a path that cannot be used is explained', async (t) => {
  const folder = tempFolder(t, { file: 'mine' });
  await assert.rejects(serve(t, join(folder, 'file')), /no socket is there/);
  assert.equal(readFileSync(join(folder, 'file'), 'utf8'), 'mine');
  await assert.rejects(serve(t, join(folder, 'absent/s')), /folder does not exist/);
  await assert.rejects(serve(t, join(folder, 'file/s')), /ENOTDIR/);
  await assert.rejects(new SocketConnection(join(folder, 's')).start(), /mcp:gateway --socket/);
  await assert.rejects(new SocketConnection(join(folder, 'file/s')).start(), /ENOTDIR/);
});

test('a peer that leaves too much unread is dropped, and one that lags cannot hold up the close', async (t) => {
  const path = newPath(t);
  const logger = recordingLogger();
  const clock = new ManualClock();
  const server = await serve(t, path, { logger, loop: new Loop({ clock }) });
  const seen = record(server);
  const left = [];
  server.on('left', (...args) => void left.push(args));
  for (const count of [1, 2]) {
    const socket = connect(path).on('error', () => {});
    t.after(() => socket.destroy());
    socket.write(`${JSON.stringify(request(1))}\n`);
    await until(() => seen.message.length === count);
  }
  const [dropped, lagging] = seen.message.map(([, origin]) => origin);
  const reply = response(1, 'x'.repeat(2 ** 24));
  server.send(reply, lagging);
  for (let count = 0; count < 10; count++) server.send(reply, dropped);
  await until(() => left.length > 0);
  assert.deepEqual(left, [[dropped.peer, false]]);
  assert.match(logger.lines.warn.join(), /^Dropped a peer that left 128 MiB of replies unread\.$/);
  assert.throws(() => server.send(response(1), { peer: 'none' }), { code: 'CLOSED' });
  void server.close();
  await until(() => (clock.advance(100), seen.close.length > 0));
  assert.ok(clock.now() < 60_000);
});

test('a peer that lags is not read until it catches up, and a newcomer ends the congestion', async (t) => {
  const path = newPath(t);
  const server = await serve(t, path);
  const seen = record(server);
  const ids = () => seen.message.map(([{ id }]) => id);
  server.on('message', ({ id }, origin) => id === 1 && server.send(response(1, 'x'.repeat(2 ** 22)), origin));
  const lagging = await farEnd(t, new SocketConnection(path));
  void lagging.pause();
  lagging.send(request(1));
  await until(() => server.congested);
  lagging.send(request(2));
  seen.writable.length = 0;
  (await farEnd(t, new SocketConnection(path))).send(request(3));
  await until(() => ids().includes(3));
  await turns(20);
  assert.deepEqual([ids(), server.congested, seen.writable.length], [[1, 3], false, 1]);
  void lagging.resume();
  await until(() => ids().includes(2));
});

test('a server whose socket was deleted leaves the next one at that path as it closes', async (t) => {
  const path = newPath(t);
  const first = await serve(t, path);
  rmSync(path);
  await serve(t, path);
  await first.close();
  await assert.rejects(claimSocket(createServer(), path, new Loop()), AddressTaken);
});
