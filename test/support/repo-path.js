import { join } from 'node:path';

/** An absolute path from one relative to the repository, such as `repoPath('fixtures/app/host.js')`. */
export function repoPath(...parts) {
  return join(import.meta.dirname, '../..', ...parts);
}
