// The modules that tests, fixtures and checks import from dist/ by path.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.js';

const FOLDERS = ['test', 'fixtures', 'scripts'];

/** Returns their paths within dist/. */
export function testedModules() {
  const texts = FOLDERS.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, withFileTypes: true }),
  )
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'));
  return [...new Set(texts.flatMap((text) => text.match(/(?<=\bdist\/)(src|plugins)\/[\w/-]+\.js/g) ?? []))];
}
