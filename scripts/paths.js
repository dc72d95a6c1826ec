import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

export const root = dirname(import.meta.dirname);
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** The launcher of the TypeScript compiler, to be run with Node. */
export const tsc = join(
  dirname(createRequire(import.meta.url).resolve('typescript/package.json')),
  'bin/tsc',
);
