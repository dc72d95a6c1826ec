import { runNode } from '../../../support/child.js';
import { scripted } from '../../../support/host.js';
import { repoPath } from '../../../support/repo-path.js';
import { tempFolder } from '../../../support/temp-folder.js';

export const DOCTOR = [repoPath('dist/plugins/cli/bin.js'), 'mcp:doctor'];

/** Runs the doctor in a new folder that has this config. */
export function doctor(t, config, args = [], options = {}) {
  const cwd = tempFolder(t, { 'mcp.json': config });
  return runNode([...DOCTOR, ...args], { cwd, ...options });
}

/** The report on one entry, with its exit `code`, and `found`: each finding's evidence as text, by code. */
export async function examine(t, entry, args = [], options = {}) {
  const ended = await doctor(t, { mcpServers: { odd: entry } }, ['--json', ...args], options);
  const [report] = JSON.parse(ended.stdout);
  const found = Object.fromEntries(report.findings.map(({ code, evidence }) => [code, evidence.join('\n')]));
  return { ...ended, ...report, found };
}

/** Like `examine`, for a scripted server. */
export async function examineScripted(t, quirks, args) {
  // The script declares resources, and has no list of them.
  const on = { 'resources/list': [{ result: { resources: [] } }], ...quirks.on };
  const server = scripted(t, { ...quirks, on });
  return { ...server, ...(await examine(t, server.entry, args)) };
}

export function greeting(fields) {
  const serverInfo = { name: 'odd', version: '1' };
  return [{ result: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo, ...fields } }];
}
