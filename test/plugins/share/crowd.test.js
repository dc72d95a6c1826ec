import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from '../../support/suite.js';
import { until } from '../../support/until.js';
import { askHere, desk, gone } from './desk.js';

test(
  'twenty processes share one server, outlive the death of a client, the server and the background process, and leave nothing',
  async (t) => {
    const { folder, process: startClient } = desk(t);
    const [victim, ...others] = Array.from({ length: 20 }, () => startClient({ idleTimeout: 1 }));
    const waitFor = (client, read) =>
      until(() => read(client.stdout) ?? assert.equal(client.child.exitCode, null, client.stderr), {
        timeout: 90_000,
      });
    async function meet(clients, round) {
      if (round !== 'first') for (const { child } of clients) child.stdin.write(`${round}\n`);
      const lines = await Promise.all(
        clients.map((client) =>
          waitFor(client, (text) => new RegExp(`^${round} (.*)\n`, 'm').exec(text)?.[1]),
        ),
      );
      assert.equal(new Set(lines.map((line) => JSON.parse(line).pid)).size, 1);
      return JSON.parse(lines[0]);
    }
    async function kill(pid, count) {
      process.kill(pid, 'SIGKILL');
      await Promise.all(
        others.map((client) => waitFor(client, (text) => text.match(/^status error/gm)?.[count - 1])),
      );
    }

    const first = await meet([victim, ...others], 'first');
    const processes = await askHere('status');
    const [{ servers }] = processes;
    assert.deepEqual(
      processes.map(({ pid }) => pid),
      [first.parent],
    );
    assert.deepEqual(
      servers.map(({ pid, clients }) => [pid, clients]),
      [[first.pid, 20]],
    );

    victim.child.kill('SIGKILL');
    await victim.ended;
    assert.equal((await meet(others, 'second')).pid, first.pid);

    await kill(first.pid, 1);
    const third = await meet(others, 'third');
    await kill(third.parent, 2);
    await gone(third.pid);
    const fourth = await meet(others, 'fourth');
    assert.equal(readFileSync(join(folder, 'starts'), 'utf8'), `${first.pid}\n${third.pid}\n${fourth.pid}\n`);

    for (const { child } of others) child.stdin.end();
    for (const { ended } of others) assert.equal((await ended).code, 0);
    await gone(first.parent, third.parent, fourth.parent, fourth.pid);
  },
  { timeout: 180_000 },
);
