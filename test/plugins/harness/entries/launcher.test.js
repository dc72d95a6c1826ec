import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { lastingLauncher } from '../../../../dist/plugins/harness/entries/launcher.js';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';

const BIN = 'node_modules/wakeloop/dist/plugins/cli/bin.js';

/** Returns the launcher of a machine with these files, and these links to folders. */
function chosen(t, { node = 'bin/node', script = BIN, links = {}, path = [] }) {
  const root = tempFolder(t, { [node]: '', [script]: '' });
  const at = (file) => join(root, file);
  for (const [link, target] of Object.entries(links)) {
    mkdirSync(dirname(at(link)), { recursive: true });
    symlinkSync(at(target), at(link), 'junction');
  }
  const searchPath = path.map(at).join(delimiter);
  return { at, ...lastingLauncher({ node: at(node), script: at(script), started: at(script), searchPath }) };
}

test("Homebrew's Node is named by the link that upgrades move", (t) => {
  const links = { 'opt/node@22': 'Cellar/node@22/22.1.0_1' };
  const { at, node, warnings } = chosen(t, { node: 'Cellar/node@22/22.1.0_1/bin/node', links });
  assert.deepEqual({ node, warnings }, { node: at('opt/node@22/bin/node'), warnings: [] });
});

test("a link on the PATH is taken, but never one shell's link from fnm", (t) => {
  const links = { 'fnm_multishells/1_2': 'v22.1.0', profile: 'v22.1.0' };
  const { at, node } = chosen(t, {
    node: 'v22.1.0/bin/node',
    links,
    path: ['fnm_multishells/1_2/bin', 'profile/bin'],
  });
  assert.equal(node, at('profile/bin/node'));
});

test('a Node with no lasting link is kept, with a warning', (t) => {
  const { at, node, warnings } = chosen(t, { node: '.nvm/versions/node/v22.1.0/bin/node' });
  assert.equal(node, at('.nvm/versions/node/v22.1.0/bin/node'));
  assert.match(warnings.join(), /belongs to one version/);
});

test("wakeloop in pnpm's store is named by its link", (t) => {
  const store = 'global/5/.pnpm/wakeloop@0.1.0';
  const links = { 'global/5/node_modules/wakeloop': `${store}/node_modules/wakeloop` };
  const { at, script } = chosen(t, { script: `${store}/${BIN}`, links });
  assert.equal(script, at(`global/5/${BIN}`));
});

for (const cache of [
  'C:\\Users\\a\\AppData\\Local\\npm-cache\\_npx\\0a1b',
  '/home/a/.cache/pnpm/dlx/abc/19a-2b',
  '/tmp/xfs-5633e527/dlx-15420',
  '/tmp/bunx-1000-wakeloop@latest',
  '/home/a/.yarn/berry/cache/wakeloop-npm-0.1.0-ab.zip',
]) {
  test(`${cache} is refused as a runner's cache`, () => {
    const script = `${cache}/${BIN}`;
    assert.throws(
      () => lastingLauncher({ node: '/bin/node', script, started: script, searchPath: '' }),
      /Install it/,
    );
  });
}

test("an archive in Yarn's cache is kept with the project's loader, and with a warning", () => {
  const script = `/home/a/.yarn/berry/cache/wakeloop-file-ab.zip/${BIN}`;
  const where = { node: '/bin/node', script, started: script, searchPath: '' };
  const { flags, warnings } = lastingLauncher({ ...where, flags: ['--require', '/app/.pnp.cjs'] });
  assert.deepEqual(flags, ['--require', '/app/.pnp.cjs']);
  assert.match(warnings.join(), /belongs to one version/);
  assert.throws(
    () => lastingLauncher({ ...where, flags: ['--require', '/tmp/xfs-56/dlx-15420/.pnp.cjs'] }),
    /yarn dlx/,
  );
});
