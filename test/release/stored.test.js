// stored.json holds files that commit 180b6b7 wrote under WAKELOOP_HOME. It is not edited to make a change pass.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { manifest } from '../../scripts/paths.js';
import { runNode } from '../support/child.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';
import { tempFolder } from '../support/temp-folder.js';
import { guardedPeer } from './stored-peer.js';

const HOUR = 3_600_000;
const { writtenAt, lazy, login } = JSON.parse(readFileSync(repoPath('test/release/stored.json'), 'utf8'));

/** Runs Node in a home with these files, at a time after they were written, since copies and tokens expire. */
async function runLater(t, delay, files, args) {
  const home = tempFolder(t, files, { link: ['wakeloop'] });
  const clock = `const { now } = Date, shift = ${writtenAt + delay} - now(); Date.now = () => now() + shift;`;
  const env = { HOME: home, USERPROFILE: home, WAKELOOP_HOME: home };
  const { code, stdout, stderr } = await runNode(['--import', `data:text/javascript,${clock}`, ...args], {
    cwd: home,
    env,
  });
  assert.equal(code, 0, stderr);
  return stdout;
}

test(
  'a lazy copy that the release wrote lists the tools of a server that cannot start, with its secret filled in',
  async (t) => {
    const stdout = await runLater(t, HOUR, { [lazy.path]: lazy.text }, [
      '--input-type=module',
      '--eval',
      lazy.program,
    ]);
    assert.deepEqual(JSON.parse(stdout), [{ name: 'greet', description: 'Greets as made-up-secret.' }]);
  },
  { skip: process.platform === 'win32' && 'the name of the copy comes from a POSIX path' },
);

/** The name of a login's file comes from its URL, whose port is another in each run. */
function pathOf(origin) {
  const key = JSON.stringify([`${origin}/mcp`, null, null, null]);
  return `data/oauth/${createHash('sha256').update(key).digest('hex')}.json`;
}

for (const [outcome, delay, turn] of [
  ['is used as it is', 0, 'first\n'],
  ['is renewed once it has expired', 2 * HOUR, 'second\n'],
]) {
  test(`a login that the release stored ${outcome}`, async (t) => {
    assert.equal(pathOf(login.origin), login.path);
    const origin = await guardedPeer(t);
    const files = {
      'mcp.config.json': { mcpServers: { far: { url: `${origin}/mcp` } } },
      [pathOf(origin)]: login.text.replaceAll(login.origin, origin),
    };
    assert.equal(
      await runLater(t, delay, files, [repoPath(manifest.bin.wakeloop), 'mcp:call', 'far', 'turn']),
      turn,
    );
  });
}
