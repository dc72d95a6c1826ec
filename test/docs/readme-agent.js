import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { runNode } from '../support/child.js';
import { repoPath } from '../support/repo-path.js';
import { tempFolder } from '../support/temp-folder.js';

/** What the scripted model asks for, one call a turn. */
export const AGENT_CALLS = [
  ['files__read_text_file', { path: 'notes.md' }],
  ['memory__create_entities', { entities: [{ name: 'Ada', entityType: 'person', observations: [] }] }],
];

/**
 * Runs the README's agent, unchanged, in a new project that has both of its servers installed, and returns its stdout.
 * `files` are added to the project, and `packages` maps more names to the folders that hold them.
 */
export async function runReadmeAgent(t, { files, packages = {}, env }) {
  const [, agent] = /^## An agent loop\n[^]*?^```js\n([^]*?)^```/m.exec(
    readFileSync(repoPath('README.md'), 'utf8'),
  );
  const project = tempFolder(
    t,
    {
      'package.json': { type: 'module' },
      // `npx` must run the installed servers, and never fetch one.
      '.npmrc': 'offline=true\nupdate-notifier=false\n',
      'agent.js': agent,
      'notes.md': 'Ada wrote the first program.',
      ...files,
    },
    { link: ['wakeloop'] },
  );
  const modules = join(project, 'node_modules');
  const link = (target, ...path) => {
    mkdirSync(dirname(join(...path)), { recursive: true });
    symlinkSync(target, join(...path));
  };
  for (const [name, folder] of Object.entries(packages)) link(folder, modules, name);
  for (const server of ['server-filesystem', 'server-memory']) {
    // The memory server keeps its graph beside its own code, so the project gets copies.
    const name = `@modelcontextprotocol/${server}`;
    cpSync(repoPath('peers/node_modules', name), join(modules, name), { recursive: true });
    link(join(modules, name, 'dist/index.js'), modules, '.bin', `mcp-${server}`);
    link(repoPath('peers/node_modules'), modules, name, 'dist/node_modules');
  }

  const home = tempFolder(t);
  const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
  const { code, stdout, stderr } = await runNode(['agent.js'], {
    cwd: project,
    env: { PATH, HOME: home, WAKELOOP_HOME: home, ...env },
    signal: t.signal,
  });
  assert.equal(code, 0, stderr);
  return stdout;
}
