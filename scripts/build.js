// Fills dist/, or --out DIR. By default: declarations and a bundle. With --for-tests: an unchecked bundle that also exports
// the modules that tests import or, while coverage is measured, one file for each source, with maps.
// Nothing goes to stdout, which belongs to the MCP client when `npx` builds this package from git.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { parseArgs } from 'node:util';
import { manifest, root, tsc } from './paths.js';
import { shrink } from './shrink.js';

const { values: options } = parseArgs({
  options: { 'for-tests': { type: 'boolean' }, out: { type: 'string' } },
});
const dist = join(root, 'dist');
const out = options.out ?? dist;
const bins = Object.values(manifest.bin);

/** These packages may be needed at each start, and Node takes ten times longer to import them than to read them inlined. */
const INLINED = [
  '@exodus/bytes',
  'damerau-levenshtein',
  'dotenv',
  'eventemitter3',
  'ms',
  'uri-template-matcher',
];
/** A user's bundler cannot turn these into an ES module that loads. Each is inlined in the chunk that uses it. */
const CONVERTED = ['cross-spawn', 'jsonc-parser', 'write-file-atomic'];
const FACADE = '.facade.js';
/**
 * Each further file costs a start more than a millisecond, so all that these modules import is one chunk. A module goes into
 * the first chunk that needs it.
 */
const CHUNKS = {
  core: ['src/index.ts', 'plugins/mcp/index.ts', 'plugins/stdio/index.ts', 'plugins/cli/bin.ts'],
  client: ['plugins/mcp/client/client-core.ts'],
  relay: ['plugins/gateway/relay.ts', 'plugins/gateway/command/command-sketch.ts'],
};
/** The module that returns the source of the background process. The bundle has that source in it, as text. */
const PROGRAM = join(root, 'plugins/share/client/program.ts');
const BUILTINS = {
  name: 'builtins',
  transform: (code, id) => (packageFolderOf(id) ? withoutRequire(code) : null),
};
const COMMON = {
  cwd: root,
  platform: 'node',
  // The `main` of jsonc-parser hides its imports from every bundler.
  resolve: { alias: { 'jsonc-parser': join(root, 'node_modules/jsonc-parser/lib/esm/main.js') } },
  transform: { target: 'node20.19', define: { __filename: 'import.meta.url' } },
  // Otherwise whoever imports one name through a folder's face would load all that the face exports.
  treeshake: { moduleSideEffects: false },
};

// Beside dist/, so that the paths in source maps hold after the move.
const staging = fs.mkdtempSync(join(dirname(out), '.dist-'));
try {
  if (options['for-tests'] && process.env.NODE_V8_COVERAGE) {
    compile('--noCheck', '--sourceMap');
    moveIntoPlace();
    // By source and not by this run's output, which another compile running beside it may have outdated.
    removeFromDist((file) => !fs.existsSync(sourceOf(file)));
  } else if (options['for-tests']) {
    await bundle((await import('./tested-modules.js')).testedModules());
    const built = moveIntoPlace();
    removeFromDist((file) => !built.includes(file));
  } else if (compile('--declaration', '--emitDeclarationOnly')) {
    const folders = new Set((await bundle()).flatMap((id) => packageFolderOf(id) ?? []));
    fs.writeFileSync(join(staging, 'LICENSES.txt'), [...folders].map(noticeOf).toSorted().join('\n'));
    const built = moveIntoPlace();
    removeFromDist((file) => !built.includes(file));
  }
} finally {
  fs.rmSync(staging, { recursive: true, force: true });
}

function compile(...flags) {
  const args = [tsc, '--project', root, '--outDir', staging, ...flags];
  const { status, error } = spawnSync(process.execPath, args, { stdio: ['ignore', 2, 2] });
  if (error) throw error;
  if (status !== 0) process.exitCode = 1;
  return status === 0;
}

/** Returns the modules that went into the bundle. Each of `more`, a path in dist/, becomes a file that only re-exports. */
async function bundle(more = []) {
  const { build } = await import('rolldown');
  const targets = [...Object.values(manifest.exports).flatMap((entry) => entry.default ?? []), ...bins];
  // If a face were an entry itself, whoever imports one name through it would load all that it exports.
  const entriesOf = (files) =>
    files
      .filter((file) => fs.existsSync(sourceOf(file)))
      .map((file) => [
        file.replace(/\.js$/, '').replaceAll(sep, '/'),
        sourceOf(file) + (isBin(file) ? '' : FACADE),
      ]);
  const entries = entriesOf(targets.map((target) => relative(dist, join(root, target))));
  const background = await bundleBackground(build);
  const run = (inputs, groups, write) =>
    build({
      ...COMMON,
      input: Object.fromEntries(inputs),
      external: (id, importer = '') =>
        isBuiltin(id) ||
        !(
          id.startsWith('.') ||
          isAbsolute(id) ||
          isIn([...INLINED, ...CONVERTED], id) ||
          packageFolderOf(importer)
        ),
      plugins: [
        BUILTINS,
        {
          name: 'background',
          load: (id) =>
            id === PROGRAM ? `export const program = () => ${JSON.stringify(background.code)};` : null,
        },
        {
          name: 'facades',
          resolveId: (id) => (id.endsWith(FACADE) ? id : null),
          load: (id) =>
            id.endsWith(FACADE) ? `export * from ${JSON.stringify(id.slice(0, -FACADE.length))};` : null,
        },
      ],
      preserveEntrySignatures: 'strict',
      write,
      output: {
        dir: staging,
        format: 'esm',
        chunkFileNames: 'chunks/[name].js',
        minifyInternalExports: false,
        comments: false,
        codeSplitting: { groups },
      },
    });
  const { output: natural } = await run(entries, [], false);
  const taken = new Set(entries.map(([, source]) => source));
  const groups = Object.entries(CHUNKS).map(([name, starters]) => {
    const own = new Set(loadedBy(starters, natural).filter((id) => !taken.has(id)));
    for (const id of own) taken.add(id);
    return { name, test: (id) => own.has(id) };
  });
  const { output } = await run([...entriesOf(more), ...entries], groups, true);
  removeEmptyChunks();
  skipForwardingChunks();
  inlineHelpers();
  for (const file of scriptsInStaging()) fs.writeFileSync(file, shrink(file, fs.readFileSync(file, 'utf8')));
  return [...output, background].flatMap(({ moduleIds = [] }) => moduleIds);
}

/** Returns the background process as one chunk that needs no file. The packages that it leaves out are never loaded there. */
async function bundleBackground(build) {
  const packages = [...INLINED, 'cross-spawn', 'write-file-atomic'];
  const { output } = await build({
    ...COMMON,
    input: join(root, 'plugins/share/background/main.ts'),
    external: (id, importer = '') =>
      isBuiltin(id) ||
      !(id.startsWith('.') || isAbsolute(id) || isIn(packages, id) || packageFolderOf(importer)),
    plugins: [BUILTINS],
    write: false,
    output: { format: 'esm', codeSplitting: false, comments: false },
  });
  const [{ fileName, code, moduleIds }] = output;
  return { code: shrink(fileName, code), moduleIds };
}

/** Packages require Node's own modules. The usual `createRequire` would not survive a user's bundler. */
function withoutRequire(code) {
  return code.replace(/\brequire\((['"`])([\w:/]+)\1\)/g, (call, _quote, id) =>
    isBuiltin(id) ? `process.getBuiltinModule('${id}')` : call,
  );
}

/** Helpers that several chunks use get a chunk of their own, which would cost each start a file. They hold no state. */
function inlineHelpers() {
  const chunk = join(staging, 'chunks/rolldown-runtime.js');
  if (!fs.existsSync(chunk)) return;
  const helpers = fs.readFileSync(chunk, 'utf8').replace(/^export /m, 'return ');
  const inline = (_line, names) => `const ${names.replaceAll(' as ', ': ')} = (() => {\n${helpers}})();`;
  fs.rmSync(chunk);
  for (const file of scriptsInStaging()) {
    const text = fs
      .readFileSync(file, 'utf8')
      .replace(/^import (\{.*\}) from ".*\/rolldown-runtime\.js";$/m, inline);
    if (text.includes('rolldown-runtime.js'))
      throw new Error(`Cannot inline the bundler's helpers in ${file}.`);
    fs.writeFileSync(file, text);
  }
}

function scriptsInStaging() {
  return filesIn(staging)
    .filter((file) => file.endsWith('.js'))
    .map((file) => join(staging, file));
}

/** An entry point that only re-exports leaves an empty chunk, which would cost its importers a file to load. */
function removeEmptyChunks() {
  const scripts = scriptsInStaging();
  const isEmpty = (file) => /^(export \{\};)?\s*$/.test(fs.readFileSync(file, 'utf8'));
  const empty = scripts.filter((file) => dirname(file) === join(staging, 'chunks') && isEmpty(file));
  for (const file of scripts) {
    const keepUnlessEmpty = (line, path) => (empty.includes(join(dirname(file), path)) ? '' : line);
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/^import "(.+)";\n/gm, keepUnlessEmpty));
  }
  for (const file of empty) fs.rmSync(file);
}

/** An `import()` of a module in a shared chunk gets a file that only forwards its names, which that chunk exports too. */
function skipForwardingChunks() {
  const scripts = scriptsInStaging();
  const targets = new Map();
  for (const file of scripts.filter((each) => dirname(each) === join(staging, 'chunks'))) {
    const text = fs.readFileSync(file, 'utf8');
    const [, target] =
      /^(?:import|export) \{[^}]*\} from "\.\/(.+)";\s*(?:export \{[^}]*\};\s*)?$/.exec(text) ?? [];
    if (target && !text.includes(' as ')) targets.set(file, target);
  }
  for (const file of scripts) {
    const direct = (call, folder, name) => {
      const target = targets.get(join(dirname(file), folder, name));
      return target ? `import("${folder}${target}")` : call;
    };
    fs.writeFileSync(
      file,
      fs.readFileSync(file, 'utf8').replace(/\bimport\("(\.[^"]*\/)([^"/]+)"\)/g, direct),
    );
  }
  for (const file of targets.keys()) fs.rmSync(file);
}

/** Returns the folder of the installed package that holds the module, or `undefined` for a module of ours. */
function packageFolderOf(id) {
  const path = relative(root, id).replaceAll(sep, '/');
  return /^(.*\/)?node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0];
}

function nameOf(folder) {
  return folder.split('node_modules/').at(-1);
}

function isIn(packages, id) {
  return packages.some((name) => id === name || id.startsWith(`${name}/`));
}

/** A package with no licence file has its licence in its README. */
function noticeOf(folder) {
  const files = fs.readdirSync(join(root, folder));
  const file = files.find((each) => /^licen[cs]e/i.test(each)) ?? 'README.md';
  return `This bundle includes ${nameOf(folder)}:\n\n${fs.readFileSync(join(root, folder, file), 'utf8')}`;
}

/** Returns the modules in the chunks that hold the starters, and in those that they import statically. */
function loadedBy(starters, chunks) {
  const ids = starters.flatMap((file) => [join(root, file), join(root, file) + FACADE]);
  const loaded = new Set(chunks.filter(({ moduleIds }) => moduleIds.some((id) => ids.includes(id))));
  for (const { imports } of loaded)
    for (const chunk of chunks) if (imports.includes(chunk.fileName)) loaded.add(chunk);
  return [...loaded].flatMap(({ moduleIds }) => moduleIds);
}

/** Each file is replaced by one rename, and only if it changed, so programs may run from dist/ meanwhile. */
function moveIntoPlace() {
  const files = filesIn(staging);
  for (const file of files) {
    const [from, to] = [join(staging, file), join(out, file)];
    if (isBin(file)) fs.chmodSync(from, 0o755);
    else if (fs.existsSync(to) && fs.readFileSync(to).equals(fs.readFileSync(from))) continue;
    fs.mkdirSync(dirname(to), { recursive: true });
    fs.renameSync(from, to);
  }
  return files;
}

function removeFromDist(isStale) {
  for (const file of filesIn(out).filter(isStale)) fs.rmSync(join(out, file), { force: true });
}

function isBin(file) {
  return bins.some((bin) => join(root, bin) === join(dist, file));
}

function sourceOf(file) {
  return join(root, file.replace(/\.js(\.map)?$/, '.ts'));
}

function filesIn(folder) {
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}
