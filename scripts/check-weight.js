// Checks what an install weighs, and what it loads to serve stdio. check-package.js calls it.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { manifest } from './paths.js';

const MAX_MIB = 10;
/** The dependencies of the first release. */
const RELEASED = [
  '@cfworker/json-schema',
  '@standard-schema/spec',
  'cross-spawn',
  'eventemitter3',
  'eventsource-parser',
  'jiti',
  'jsonc-parser',
  'ms',
  'smol-toml',
];
/** The build inlines these later dependencies, so no path shows that they were loaded. Each is known by a piece of its code. */
const INLINED = {
  '@exodus/bytes': 'function getBOMEncoding(',
  'damerau-levenshtein': 'similarity',
  dotenv: 'DOTENV_',
  'uri-template-matcher': 'UriTemplateMatcher',
  'write-file-atomic': 'function getTmpname(',
};
/** Code that cannot wait for an import calls these two, so they are part of the chunk that every start reads. */
const IN_CORE = ['damerau-levenshtein', 'uri-template-matcher'];

const read = (file) => fs.readFileSync(file, 'utf8');
const filesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

/** Returns the size of the files of a project that has installed only wakeloop, in words. */
export function checkSize(project) {
  const files = filesIn(join(project, 'node_modules'));
  const mib = files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 2 ** 20;
  const size = `${mib.toFixed(2)} MiB (${files.length} files)`;
  assert.ok(mib < MAX_MIB, `The install takes ${size}, and must stay under ${MAX_MIB} MiB.`);
  return size;
}

/** Returns the packages that a server loaded, in words. `coverage` is the `NODE_V8_COVERAGE` that it ran with. */
export function checkLoaded(project, coverage) {
  const loaded = filesIn(coverage)
    .flatMap((file) => JSON.parse(read(file)).result)
    .map(({ url }) => (url.startsWith('file:') ? fileURLToPath(url) : url));
  const packageOf = (file) => /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1];
  const packages = [...new Set(loaded.flatMap((file) => packageOf(file) ?? []))].toSorted();
  assert.ok(packages.includes(manifest.name), 'The coverage does not show what the server loaded.');
  // The server of the check imports zod itself.
  const newer = packages.filter((name) => ![manifest.name, 'zod', ...RELEASED].includes(name));
  const inlined = inlinedIn(loaded.filter((file) => packageOf(file) === manifest.name));
  const unwanted = [...newer, ...inlined.filter((name) => !IN_CORE.includes(name))];
  assert.equal(unwanted.length, 0, `Serving stdio loads ${unwanted.join(', ')}. Import that on use.`);

  const dist = join(project, 'node_modules', manifest.name, 'dist');
  const bundled = [...read(join(dist, 'LICENSES.txt')).matchAll(/^This bundle includes (\S+):$/gm)].map(
    ([, name]) => name,
  );
  const recognized = inlinedIn(filesIn(dist).filter((file) => file.endsWith('.js')));
  for (const name of bundled.filter((each) => each in manifest.dependencies && !RELEASED.includes(each)))
    assert.ok(recognized.includes(name), `The build inlines ${name}. Give INLINED a piece of its code.`);
  return `${packages.join(', ')}; inlined in wakeloop: ${inlined.join(', ') || 'no newer package'}`;
}

function inlinedIn(files) {
  const code = files.map(read).join('\n');
  return Object.keys(INLINED).filter((name) => code.includes(INLINED[name]));
}
