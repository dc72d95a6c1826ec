// The files that `--harness` stands for.
import { isFile } from '../../../src/app/index.ts';
import { ConfigError, printable } from '../../../src/base/index.ts';
import { type Harness, harnessesNamed } from './harness.ts';

export interface HarnessFile {
  readonly harness: Harness;
  readonly path: string;
}

/**
 * Returns the files that these harnesses have: for each, the user's and then those of the project in `root`.
 * @throws `UsageError` for an unknown name, and `ConfigError` with the paths that it tried if there is no file at all.
 */
export function existingFiles(names: readonly string[], root: string): HarnessFile[] {
  // In the home folder, the project's file may be the user's.
  const tried = harnessesNamed(names).flatMap((harness) =>
    [...new Set(harness.allFiles(root))].map((path) => ({ harness, path })),
  );
  const found = tried.filter(({ path }) => isFile(path));
  if (found.length > 0) return found;
  const places = new Set(tried.map(({ path }) => `\n  ${printable(path, 500)}`));
  throw new ConfigError(
    `Found no file for --harness ${names.join(', ')}. If it is elsewhere, name it with --config. Looked for:${[...places].join('')}`,
  );
}
