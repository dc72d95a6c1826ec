import { pathToFileURL } from 'node:url';
import { repoPath } from '../../support/repo-path.js';

const url = (path) => pathToFileURL(repoPath(path)).href;

/** The options of a project that serves `source`, a module that has `sdk` and `build` in scope. */
export function official(version, source = 'export default build(sdk);') {
  const stdio = url('peers/node_modules/@modelcontextprotocol/server/dist/stdio.mjs');
  const files = {
    'server.js': `import { loadSdk${version} } from '${url('peers/sdk-servers.js')}';
      import { build } from '${url('fixtures/official/servers.js')}';
      const sdk = await loadSdk${version}(); ${source}`,
    'node_modules/@modelcontextprotocol/server/package.json': { exports: { './stdio': './stdio.mjs' } },
    'node_modules/@modelcontextprotocol/server/stdio.mjs': `export * from '${stdio}';`,
  };
  return { entry: `'server.js'`, files };
}
