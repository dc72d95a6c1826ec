import assert from 'node:assert/strict';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { reach, readLine, secretIn, writeLine } from '../../../dist/plugins/socket/index.js';
import { Loop } from '../../../dist/src/index.js';
import { runNode } from '../../support/child.js';
import { test } from '../../support/suite.js';
import { about, addressIn, desk, gone } from './desk.js';

const NOBODY = 65534;
const posix = { skip: process.platform === 'win32' && 'It needs owners and modes.' };
const root = { skip: process.getuid?.() !== 0 && 'Only root can act as another user.' };

for (const [kind, home] of [
  ['short', 'home'],
  ['long', 'h'.repeat(150)],
]) {
  test(
    `with a ${kind} WAKELOOP_HOME, another user can neither connect nor put a socket in the folder`,
    async (t) => {
      const { client, folder, share } = desk(t, { home });
      fs.mkdirSync(dirname(share), { recursive: true, mode: 0o755 });
      fs.chmodSync(folder, 0o755);
      await about(await client());
      const address = addressIn(share);
      assert.ok(Buffer.byteLength(address) < 104);
      // The child changes its user once it runs, since Node itself may lie in a folder that only root can enter.
      const script = `process.setgroups([]); process.setgid(${NOBODY}); process.setuid(${NOBODY});
      const net = require('net'), tell = (error) => console.log(error.code), [, address, planted] = process.argv;
      net.connect(address, () => process.exit(1)).on('error', tell);
      net.createServer().listen(planted, () => process.exit(1)).on('error', tell);`;
      const { stdout } = await runNode(['-e', script, address, join(dirname(address), 'x')], {
        cwd: folder,
        env: { NODE_V8_COVERAGE: '' },
      });
      assert.equal(stdout, 'EACCES\nEACCES\n');
    },
    root,
  );
}

test(
  'a folder that is open, a link or another user’s is refused, and nothing is put in it',
  async (t) => {
    const { client, cli, folder, share } = desk(t);
    const refused = async (pattern) => {
      await assert.rejects((await client()).ready(), pattern);
      assert.match((await cli('mcp:status')).stderr, pattern);
      assert.deepEqual(fs.readdirSync(share), []);
    };
    fs.mkdirSync(share, { recursive: true });
    fs.chmodSync(share, 0o777);
    await refused(/is open to other users \(mode 777\)/);
    fs.chmodSync(share, 0o700);
    if (!root.skip) {
      fs.chownSync(share, NOBODY, NOBODY);
      await refused(/belongs to another user/);
    }
    fs.renameSync(share, join(folder, 'elsewhere'));
    fs.symlinkSync(join(folder, 'elsewhere'), share);
    await refused(/is a symbolic link/);
  },
  posix,
);

test(
  'a listener that cannot prove the secret is told nothing of a launch',
  async (t) => {
    const { client, share } = desk(t);
    const first = await client({ idleTimeout: 1 });
    const { parent } = await about(first);
    const address = addressIn(share);
    await first.close();
    await gone(parent);
    let heard = '';
    const echo = createServer((socket) =>
      socket
        .on('error', () => {})
        .on('data', (data) => (heard += data))
        .pipe(socket),
    );
    t.after(() => new Promise((resolve) => echo.close(resolve)));
    await once(echo.listen(address), 'listening');
    await assert.rejects((await client({ env: { TOKEN: 'a-long-secret' } })).ready(), /did not prove/);
    assert.match(heard, /^\{"version":1,"nonce":"\w+"\}\n\{"proof":"\w+"\}\n$/);
  },
  posix,
);

test('a wrong secret, another version and a bad opening message are refused, and cost other clients nothing', async (t) => {
  const { client, share } = desk(t);
  const served = await client();
  const { pid } = await about(served);
  const [address, loop] = [addressIn(share), new Loop()];
  await assert.rejects(reach(address, loop, 'wrong'));
  for (const [opening, refusal] of [
    [{ version: 2, request: 'stop' }, /only version 1/],
    [{ version: 1, request: 'open', launch: {} }, /lacks a field/],
    [['a list'], /no JSON object/],
    ['x'.repeat(4 * 2 ** 20), /longer than 4 MiB/],
  ]) {
    const socket = await reach(address, loop, secretIn(share));
    writeLine(socket, opening);
    assert.match((await readLine(socket, loop, 1000)).refusal, refusal);
    socket.destroy();
  }
  assert.equal((await about(served)).pid, pid);
});
