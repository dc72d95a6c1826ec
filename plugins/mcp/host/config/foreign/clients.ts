// The table of other clients: how each one's file is recognised, and what its text means.
import { type Fields, fieldsOf, isRecord } from '../../../../../src/base/index.ts';
import type { VariableForms } from '../variables.ts';

/** What is particular to one client's config files. The keys of entries are in `dialect.ts`. */
export interface ForeignClient extends VariableForms {
  readonly name: string;
  /** Matches the path of one of its files, written with `/`. */
  readonly place: RegExp;
  /** Whether a file in no known place has keys that only this client writes. */
  readonly shape?: (file: Fields) => boolean;
  /** The unit of a bare `timeout`. Without it, the unit is guessed by size. */
  readonly timeoutUnit?: 'seconds' | 'milliseconds';
  /** The folder of a project that holds its file. The project is then `${workspaceFolder}`. */
  readonly projectFolder?: string;
  /** Whether it keeps further servers under `projects[<root>]`. */
  readonly hasProjects?: boolean;
}

const CLIENTS: readonly ForeignClient[] = [
  {
    name: 'claude-code',
    // Other clients read `.mcp.json` too, so its `timeout` has no certain unit.
    place: /\/(\.claude|\.mcp|claude-code[^/]*)\.json$|\/\.claude-plugin\/[^/]+$/,
    shape: (file) =>
      Object.values(fieldsOf(file.projects)).some((each) => isRecord(fieldsOf(each).mcpServers)),
    hasProjects: true,
    folders: { CLAUDE_PLUGIN_ROOT: 'file', CLAUDE_PROJECT_DIR: 'workspace' },
  },
  { name: 'claude-desktop', place: /\/claude_desktop_config\.json$/ },
  { name: 'cursor', place: /\/\.cursor\/[^/]+$/, projectFolder: '.cursor' },
  { name: 'vscode', place: /\/(\.vscode|Code[^/]*\/User)\/[^/]+$/, projectFolder: '.vscode' },
  { name: 'windsurf', place: /\/\.codeium\/([^/]+\/)?mcp_config\.json$/, hasDollarFileVariables: true },
  {
    name: 'copilot',
    place: /\/\.copilot\/mcp-config\.json$|\/\.github\/mcp\.json$/,
    timeoutUnit: 'milliseconds',
    hasBareVariables: true,
  },
  {
    name: 'roo',
    place: /\/\.roo\/[^/]+$|\/rooveterinaryinc\.[^/]+\/settings\/[^/]+$|\/mcp_settings\.json$/,
    shape: (file) => someEntryHas(file, ['alwaysAllow', 'watchPaths']),
    timeoutUnit: 'seconds',
    projectFolder: '.roo',
  },
  // These two have Cline's `autoApprove`, and are listed so that their files are not taken for Cline's.
  { name: 'kiro', place: /\/\.kiro\// },
  { name: 'amazon-q', place: /\/\.?amazonq\// },
  {
    name: 'cline',
    place: /\/cline_mcp_settings\.json$/,
    shape: (file) => someEntryHas(file, ['autoApprove', 'transportType']),
    timeoutUnit: 'seconds',
  },
  {
    name: 'zed',
    place: /\/\.?zed\/settings\.json$/i,
    shape: (file) => isRecord(file.context_servers),
    timeoutUnit: 'seconds',
  },
  {
    name: 'gemini',
    place: /\/(\.gemini|gemini-cli)\/settings\.json$|\/gemini[^/]*\.json$/,
    shape: (file) =>
      someEntryHas(file, ['httpUrl']) ||
      ['allowed', 'excluded'].some((key) => Array.isArray(fieldsOf(file.mcp)[key])),
    timeoutUnit: 'milliseconds',
    hasBareVariables: true,
    folders: { extensionPath: 'file', workspacePath: 'workspace' },
  },
  {
    name: 'opencode',
    place: /\/opencode\.jsonc?$|\/\.?opencode\/config\.json$/,
    shape: (file) =>
      Object.values(fieldsOf(file.mcp)).some((each) =>
        ['local', 'remote'].some((type) => type === fieldsOf(each).type),
      ),
    timeoutUnit: 'milliseconds',
    hasFileVariables: true,
  },
  { name: 'codex', place: /\/\.codex\/[^/]+\.toml$/, shape: (file) => isRecord(file.mcp_servers) },
];

/**
 * Returns the client that a file belongs to, if that shows. The place counts before the shape, since people
 * paste entries from one client's file into another's. A variable may have moved the file of a `harness` anywhere, so its
 * name counts where the path says nothing.
 */
export function clientOf(path: string, file: Fields, harness?: string): ForeignClient | undefined {
  const slashed = path.replaceAll('\\', '/');
  return (
    CLIENTS.find(({ place }) => place.test(slashed)) ??
    CLIENTS.find(({ name }) => name === harness) ??
    CLIENTS.find(({ shape }) => shape?.(file))
  );
}

function someEntryHas(file: Fields, keys: readonly string[]): boolean {
  return Object.values(fieldsOf(file.mcpServers)).some((entry) => keys.some((key) => key in fieldsOf(entry)));
}
