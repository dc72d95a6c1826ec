import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { posix, sep } from 'node:path';
import { repoPath } from './support/repo-path.js';
import { test } from './support/suite.js';

/** Features on the seam, which are written as a plugin from outside would be. */
const FEATURES = ['plugins/tools/', 'plugins/tasks/', 'plugins/otel/', 'plugins/oauth/'];
/** From the ground up. A folder imports only itself and lower floors. */
const FLOORS = [
  ['src/base/'],
  ['src/loop/'],
  ['src/app/'],
  ['src/index.ts'],
  ['plugins/mcp/protocol/'],
  ['plugins/mcp/transport/'],
  ['plugins/mcp/client/', 'plugins/mcp/server/'],
  ['plugins/mcp/router/'],
  ['plugins/mcp/host/'],
  ['plugins/mcp/'],
  ['plugins/stdio/', 'plugins/http/', 'plugins/socket/', 'plugins/testing/'],
  FEATURES,
  ['plugins/gateway/', 'plugins/sdk/'],
  ['plugins/share/'],
  ['plugins/agent/'],
  ['plugins/harness/'],
  ['plugins/cli/'],
];
/** The files through which other folders use one: its face, and where it is published, what users cannot import. */
const FACES = ['index.ts', 'plugin.ts', 'internal.ts'];
const MAX_FILES_IN_A_FOLDER = 16;
/** The packages that may load at start. Any other is imported on use. */
const LOADED_AT_START = ['damerau-levenshtein', 'eventemitter3', 'ms', 'uri-template-matcher'];
const STATIC = /^(?:import|export)( type)?(?:[\w\s{},*$]+ from)? '([^']+)'/gm;
const DYNAMIC = /(typeof )?\bimport\(\s*'([^']+)'\s*\)/g;

const manifest = JSON.parse(readFileSync(repoPath('package.json'), 'utf8'));
const files = ['src', 'plugins']
  .flatMap((top) =>
    readdirSync(repoPath(top), { recursive: true }).map((file) => `${top}/${file.replaceAll(sep, '/')}`),
  )
  .filter((file) => file.endsWith('.ts'));
const imports = files.flatMap((file) => importsOf(file, readFileSync(repoPath(file), 'utf8')));
const local = imports.filter(({ to }) => files.includes(to));
const packages = imports.filter(({ to }) => !files.includes(to) && !to.startsWith('node:'));

/** `kind` is `type`, `static` or `dynamic`. Comments and template literals may quote imports, and are left out. */
function importsOf(from, source) {
  const code = source.replace(
    /\/\*[^]*?\*\/|\/\/.*|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*"|\/(?:\\.|\[(?:\\.|[^\]\n])*\]|[^\\/\n])+\/|`(?:\\[^]|[^\\`])*`/g,
    (token) => (token.startsWith("'") && !/\s|\(/.test(token) ? token : ''),
  );
  return Object.entries({ static: STATIC, dynamic: DYNAMIC }).flatMap(([kind, pattern]) =>
    [...code.matchAll(pattern)].map(([, isType, specifier]) => ({
      from,
      to: specifier.startsWith('.') ? posix.join(posix.dirname(from), specifier) : specifier,
      kind: isType ? 'type' : kind,
    })),
  );
}

function findCycle(edges) {
  const cleared = new Set();
  function visit(path) {
    const file = path.at(-1);
    if (path.indexOf(file) < path.length - 1) return path.slice(path.indexOf(file));
    if (cleared.has(file)) return undefined;
    for (const { to } of edges.filter(({ from }) => from === file)) {
      const cycle = visit([...path, to]);
      if (cycle) return cycle;
    }
    cleared.add(file);
  }
  return edges.map(({ from }) => visit([from])).find(Boolean);
}

const folderOf = (file) => FLOORS.flat().find((folder) => file.startsWith(folder));
const floorOf = (file) => FLOORS.findIndex((floor) => floor.includes(folderOf(file)));
const isInMcp = (file) => file.startsWith('plugins/mcp/');
const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];
const assertNone = (edges) =>
  assert.deepEqual(
    edges.map(({ from, to }) => `${from} → ${to}`),
    [],
  );

test('the scan sees every form of import, and a cycle', () => {
  const source = [
    `import {\n  a,\n  type B,\n} from './a.ts';`,
    `import type { C } from '../c.ts';`,
    `export * from 'd';`,
    `import 'e';`,
    `// import('comment')`,
    "const text = `\nimport x from 'template';`;",
    `const f = await import('f');`,
  ].join('\n');
  assert.deepEqual(
    importsOf('src/x/y.ts', source).map(({ kind, to }) => `${kind} ${to}`),
    ['static src/x/a.ts', 'type src/c.ts', 'static d', 'static e', 'dynamic f'],
  );
  assert.deepEqual(findCycle(['ab', 'bc', 'cb'].map(([from, to]) => ({ from, to }))), ['b', 'c', 'b']);
});

test('every source file is on a floor', () => {
  assert.deepEqual(
    files.filter((file) => !folderOf(file)),
    [],
  );
});

test('imports point down, never up or sideways', () => {
  assertNone(local.filter(({ from, to }) => folderOf(from) !== folderOf(to) && floorOf(to) >= floorOf(from)));
});

test('a folder is used only through its face, and the rooms of plugins/mcp only from inside it', () => {
  const isThroughFace = ({ from, to }) =>
    to === 'src/index.ts' ||
    FACES.some((face) => to === (isInMcp(to) && !isInMcp(from) ? 'plugins/mcp/' : folderOf(to)) + face);
  assertNone(local.filter((edge) => folderOf(edge.from) !== folderOf(edge.to) && !isThroughFace(edge)));
});

test('fewer than 30 names that no user can import leave plugins/mcp, and each is needed', () => {
  const namesIn = (source, pattern) =>
    [...source.matchAll(pattern)].flatMap(([, list]) => list.replaceAll('type ', '').match(/\w+/g));
  const read = (file) => readFileSync(repoPath(file), 'utf8');
  const listed = namesIn(read('plugins/mcp/internal.ts'), /^export (?:type )?\{([^}]*)\}/gm);
  const used = files.flatMap((file) => namesIn(read(file), /\{([^{}]*)\} from '[./]+mcp\/internal.ts'/g));
  assert.deepEqual(listed.toSorted(), [...new Set(used)].sort());
  assert.ok(listed.length < 30, `There are ${listed.length}.`);
});

test('no types form a cycle either, but for the app and what it hands itself to', () => {
  assert.equal(findCycle(local.filter(({ to }) => to !== 'src/app/app.ts'))?.join(' → '), undefined);
});

test('a feature on the seam imports only what a user can import', () => {
  const published = Object.values(manifest.exports).map((entry) =>
    entry.default?.replace(/^\.\/dist\/(.*)js$/, '$1ts'),
  );
  const isFeature = (file) => [...FEATURES, 'plugins/testing/'].includes(folderOf(file));
  assertNone(
    local.filter(
      ({ from, to }) => isFeature(from) && folderOf(from) !== folderOf(to) && !published.includes(to),
    ),
  );
});

test(`no folder holds more than ${MAX_FILES_IN_A_FOLDER} files`, () => {
  const folders = files.map((file) => posix.dirname(file));
  const sizeOf = (folder) => folders.filter((each) => each === folder).length;
  assert.deepEqual(
    [...new Set(folders)].filter((folder) => sizeOf(folder) > MAX_FILES_IN_A_FOLDER),
    [],
  );
});

test('no module imports itself at run time, however indirectly', () => {
  assert.equal(findCycle(local.filter(({ kind }) => kind !== 'type'))?.join(' → '), undefined);
});

test('every imported package is declared', () => {
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  assertNone(packages.filter(({ to }) => !declared.includes(packageOf(to))));
});

test('a package that serving does not need is loaded on use', () => {
  assertNone(packages.filter(({ to, kind }) => kind === 'static' && !LOADED_AT_START.includes(to)));
});

test('the official SDK is no dependency, and only wakeloop/sdk may load it, on use', () => {
  const isOfficial = (name) => name.startsWith('@modelcontextprotocol/');
  assert.deepEqual(Object.keys(manifest.dependencies).filter(isOfficial), []);
  assertNone(
    packages.filter(
      ({ from, to, kind }) => isOfficial(to) && (kind === 'static' || folderOf(from) !== 'plugins/sdk/'),
    ),
  );
});

test('the loop and the app know nothing of MCP', () => {
  const code = (file) => readFileSync(repoPath(file), 'utf8').replace(/\/\*[^]*?\*\/|\/\/.*/g, '');
  assert.deepEqual(
    files.filter((file) => file.startsWith('src/') && /mcp|json-?rpc/i.test(code(file))),
    [],
  );
});
