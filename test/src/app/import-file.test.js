import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { importPeer } from '../../../dist/src/app/import-peer.js';
import { node22, node24 } from '../../../peers/programs.js';
import { run } from '../../support/child.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';

const ESM = { 'package.json': { type: 'module' } };
const SAME_APP = `import { App } from 'wakeloop'; export const show = (host: unknown): boolean => host === App;`;
const CONFIG = `${SAME_APP} export default { show };`;

/** Each config's `show` is given the host's `App`, and says whether its own is the same. */
const PROJECTS = {
  'an ES module package': { ...ESM, 'demo.config.ts': CONFIG },
  'a CommonJS package': { 'package.json': {}, 'demo.config.ts': CONFIG },
  'no package': { 'demo.config.ts': CONFIG },
  'a .mts file': { 'demo.config.mts': CONFIG },
  'a file with an enum': { ...ESM, 'demo.config.ts': `enum Colour { Red } ${CONFIG}` },
  'a file imported by its .js name': {
    ...ESM,
    'show.ts': SAME_APP,
    'demo.config.ts': `import { show } from './show.js'; export default { show };`,
  },
  'a file imported on use': {
    ...ESM,
    'show.ts': SAME_APP,
    'demo.config.ts': `export default { show: async (host: unknown) => (await import('./show.ts')).show(host) };`,
  },
};

const projectOf = (t, files) => tempFolder(t, files, { link: ['wakeloop'] });

function show(node, ROOT) {
  // Coverage from another V8 has other ranges, and spoils the merge.
  const env = node === process.execPath ? { ROOT } : { ROOT, NODE_V8_COVERAGE: '' };
  return run(node, [repoPath('fixtures/app/host.js'), 'config'], { env });
}

const NODES = Object.entries({ 'this Node': process.execPath, 'Node 22': node22, 'Node 24': node24 });

// The Nodes share each project, since a load from jiti's cache is far quicker. They take turns to meet an empty cache.
for (const [index, [project, files]] of Object.entries(PROJECTS).entries()) {
  const root = projectOf({ after: (remove) => process.on('exit', remove) }, files);
  for (const turn of NODES.keys()) {
    const [name, node] = NODES[(index + turn) % NODES.length];
    test(`on ${name}, TypeScript config in ${project} shares the host's copy of wakeloop`, async (t) => {
      if (!existsSync(node)) t.skip(`${name} is not installed`);
      assert.deepEqual(await show(node, root), { code: 0, signal: null, stdout: 'true\n', stderr: '' });
    });
  }
}

test('a .mjs config that imports a .ts file is pointed to the path form', async (t) => {
  if (process.features.typescript) t.skip('this Node imports TypeScript itself');
  const files = {
    ...ESM,
    'show.ts': SAME_APP,
    'demo.config.mjs': `export default await import('./show.ts');`,
  };
  const { code, stderr } = await show(process.execPath, projectOf(t, files));
  assert.equal(code, 1);
  assert.match(
    stderr,
    /^Cannot load .*demo.config.mjs: Node .* cannot import .*show.ts .* Give its path.*\n$/,
  );
});

test('a TypeScript config that throws has run once', async (t) => {
  if (!existsSync(node24)) t.skip('Node 24 is not installed');
  const files = { ...ESM, 'demo.config.ts': `console.log('ran'); throw new Error('oops');` };
  const { code, stdout, stderr } = await show(node24, projectOf(t, files));
  assert.deepEqual([code, stdout], [1, 'ran\n']);
  assert.match(stderr, /Error: oops/);
});

test("an optional peer is found beside wakeloop or in the app's root, or is undefined", async (t) => {
  const root = tempFolder(t, {
    'node_modules/local-peer/package.json': { type: 'module', exports: { import: './main.js' } },
    'node_modules/local-peer/main.js': 'export const where = "root";',
  });
  assert.equal(await importPeer('zod', root), await import('zod'));
  assert.equal((await importPeer('local-peer', root)).where, 'root');
  assert.equal(await importPeer('absent-peer', root), undefined);
});
