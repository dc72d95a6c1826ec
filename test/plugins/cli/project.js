// A project for the commands to run in.
import { runNode } from '../../support/child.js';
import { repoPath } from '../../support/repo-path.js';
import { tempFolder } from '../../support/temp-folder.js';
import { BIN } from '../stdio/server/driver.js';

export const SHOWCASE = repoPath('fixtures/cli/server.js');

/** The entry of `fixtures/servers/scripted.js` with these quirks. */
export function scripted(quirks = {}) {
  return {
    command: process.execPath,
    args: [repoPath('fixtures/servers/scripted.js'), JSON.stringify(quirks)],
  };
}

/** An entry whose tool `echo` gives `result`. */
export const giving = (result) => scripted({ on: { 'tools/call': [{ result }] } });

/** A root that serves `showcase`, with a config that prints. */
export function project(t, mcpServers = {}) {
  const config = JSON.stringify({ serve: { showcase: SHOWCASE }, mcpServers });
  return tempFolder(t, { 'mcp.config.mjs': `console.log('loading'); export default ${config};` });
}

export const wakeloop = (cwd, ...args) => runNode([BIN, ...args], { cwd });
