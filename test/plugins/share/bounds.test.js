import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { ask } from '../../../dist/plugins/share/client/control.js';
import { secretIn } from '../../../dist/plugins/socket/index.js';
import { Loop } from '../../../dist/src/index.js';
import { test } from '../../support/suite.js';
import { about, addressIn, askHere, desk, gone } from './desk.js';

const posix = {
  skip: process.platform === 'win32' && 'It needs sh, and a socket that is a file.',
  timeout: 90_000,
};

/** Asks for a server that costs little and never answers. Clients with one `key` get the same. */
async function occupy(t, { share, folder }, keys) {
  const [place, loop] = [{ address: addressIn(share), secret: secretIn(share) }, new Loop()];
  const argv = ['/bin/sh', '-c', 'while read -r line; do :; done'];
  const launch = { name: 'mute', shown: 'sh', argv, cwd: folder, root: folder, idleTimeout: 1 };
  for (const key of keys) {
    const opening = { request: 'open', launch: { ...launch, key, entry: { startTimeout: false } } };
    const { socket } = await ask(place, opening, loop);
    t.after(() => socket.destroy());
  }
}

test(
  'the 101st server is refused, while the 100 take further clients',
  async (t) => {
    const place = desk(t);
    const { pid } = await about(await place.client());
    await occupy(
      t,
      place,
      Array.from({ length: 99 }, (_, index) => `server ${index}`),
    );
    const refused = await place.client({ env: { OTHER: '1' } });
    await assert.rejects(refused.ready(), {
      code: 'SPAWN_FAILED',
      message: /100 servers are shared already/,
    });
    assert.equal((await about(await place.client())).pid, pid);
  },
  posix,
);

test(
  'the 1,001st client is told why it is refused, and the status can still be asked for',
  async (t) => {
    const place = desk(t);
    const first = await place.client();
    const { pid } = await about(first);
    await occupy(t, place, Array(999).fill('one server'));
    await assert.rejects((await place.client()).ready(), {
      code: 'SPAWN_FAILED',
      message: /1000 clients use/,
    });
    const [{ servers }] = await askHere('status');
    assert.deepEqual(
      servers.map(({ clients }) => clients),
      [1, 999],
    );
    assert.equal((await about(first)).pid, pid);
  },
  posix,
);

test(
  'a background process whose socket was deleted exits with its last client, and leaves its successor reachable',
  async (t) => {
    const { client, share } = desk(t);
    const early = await client({ idleTimeout: false });
    const old = await about(early);
    rmSync(addressIn(share));
    const next = await about(await client());
    assert.notEqual(next.parent, old.parent);
    await early.close();
    await gone(old.pid, old.parent);
    assert.deepEqual(
      (await askHere('status')).map(({ pid }) => pid),
      [next.parent],
    );
    assert.equal((await about(await client())).pid, next.pid);
  },
  posix,
);
