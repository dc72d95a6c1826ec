import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { repoPath } from './repo-path.js';

/**
 * A folder that is removed after the test. `files` maps relative paths to text, bytes, or a value to write
 * as JSON. Its modules can import the packages named in `link`, such as `['wakeloop', 'zod']`.
 */
export function tempFolder(t, files = {}, { link = [] } = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'wakeloop-')));
  // A process that an earlier part of the test set up may write here until its own cleanup has stopped it.
  t.after(() => rmSync(folder, { recursive: true, force: true }), { last: true });
  const place = (...path) => {
    mkdirSync(dirname(join(folder, ...path)), { recursive: true });
    return join(folder, ...path);
  };
  for (const [path, content] of Object.entries(files)) {
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(place(path), isRaw ? content : JSON.stringify(content));
  }
  for (const name of link) {
    const target = name === 'wakeloop' ? repoPath() : repoPath('node_modules', name);
    symlinkSync(target, place('node_modules', name), 'junction');
  }
  return folder;
}
