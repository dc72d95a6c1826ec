// What macOS does otherwise than Linux, acted out on any POSIX system. .okf/platforms.md has the sources.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { Loop } from 'wakeloop';
import { readMemory } from '../../../../dist/plugins/cli/share/memory.js';
import { environmentOf } from '../../../../dist/plugins/stdio/connection/environment.js';
import { SpawnDiagnosis } from '../../../../dist/plugins/stdio/connection/spawn-diagnosis.js';
import { runNode } from '../../../support/child.js';
import { ManualClock } from '../../../support/manual-clock.js';
import { repoPath } from '../../../support/repo-path.js';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { BIN } from '../server/driver.js';
import { POSIX, puppet, signalsSent } from './puppet.js';

const posixTest = (name, run) => test(name, run, POSIX);
const explain = (argv, env, code) => new SpawnDiagnosis({ argv, env, cwd: '/' }, (text) => text).of({ code });

function replace(t, owner, key, value) {
  const before = Object.getOwnPropertyDescriptor(owner, key);
  Object.defineProperty(owner, key, { ...before, value });
  t.after(() => Object.defineProperty(owner, key, before));
}

posixTest('with no /proc, a group that answers EPERM as zombies do is not waited for', async (t) => {
  const { connection } = await puppet(t, {}, { loop: new Loop({ clock: new ManualClock() }) });
  const { existsSync } = fs;
  const kill = process.kill.bind(process);
  replace(t, fs, 'existsSync', (path) => !path.startsWith('/proc') && existsSync(path));
  replace(t, process, 'kill', (target, signal) => {
    if (target === -Number(connection.pid)) throw Object.assign(new Error('kill EPERM'), { code: 'EPERM' });
    return kill(target, signal);
  });
  const signals = signalsSent(t);
  await connection.close();
  assert.deepEqual(signals, []);
});

posixTest('a script that starts with "env node" is served under a PATH that has no Node', async (t) => {
  const root = tempFolder(
    t,
    {
      'bin/server.mjs': `#!/usr/bin/env node
        import { createServer } from 'wakeloop/mcp';
        import { runStdio } from 'wakeloop/stdio';
        await runStdio(createServer({ name: 'a', version: '1' }).tool('path', {}, () => process.env.PATH));`,
      'mcp.config.json': { mcpServers: { a: { command: 'server.mjs' } } },
    },
    { link: ['wakeloop'] },
  );
  fs.chmodSync(join(root, 'bin/server.mjs'), 0o755);
  const env = { PATH: join(root, 'bin'), HOME: root };
  const { stdout, stderr } = await runNode([BIN, 'mcp:call', 'a', 'path'], { cwd: root, env });
  assert.equal(stdout, `${env.PATH}:${dirname(process.execPath)}\n`, stderr);
});

posixTest("a PATH that has a Node, and an entry's own PATH, stay as they are", (t) => {
  const PATH = tempFolder(t, { node: '' });
  const host = { platform: 'darwin', env: { PATH } };
  assert.deepEqual(environmentOf([], [], host), { PATH });
  assert.deepEqual(environmentOf([], [{ PATH: repoPath('docs') }], host), { PATH: repoPath('docs') });
});

posixTest("a command that is missing from a desktop app's PATH is blamed on that PATH", () => {
  for (const PATH of ['/usr/bin:/bin:/usr/sbin:/sbin', '/usr/bin:/bin:/usr/sbin:/sbin:/opt/node/bin'])
    assert.match(
      explain(['no-such-uvx'], { PATH }, 'ENOENT'),
      /from the Dock.*set PATH in the entry's "env"/,
    );
  assert.doesNotMatch(explain(['no-such-uvx'], { PATH: '/opt/bin:/usr/bin:/bin' }, 'ENOENT'), /Dock/);
});

posixTest('a program for another processor is named as such', () => {
  assert.match(explain([process.execPath], {}, 'Unknown system error -86'), /another processor.*Rosetta/);
});

posixTest('memory is read from ps where there is no /proc', async (t) => {
  if (!fs.existsSync('/bin/ps')) t.skip('ps is not installed');
  const { connection } = await puppet(t);
  replace(t, process, 'platform', 'darwin');
  const memory = await readMemory([process.pid]);
  const [own, child] = [memory.own(process.pid), memory.own(connection.pid)];
  assert.ok(own > 2 ** 20 && child > 2 ** 20, `${own} and ${child} bytes`);
  assert.ok(memory.tree(process.pid) >= own + child);
});
