// The one table of harnesses: where each keeps its servers, and how it writes one.
import type { Fields } from '../../../src/base/index.ts';
import type { Folders } from './machine.ts';

/** A command and its arguments. */
export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
}

export interface Row {
  readonly name: string;
  readonly title: string;
  /** Returns the user's files. The first is where a new file goes. */
  readonly user: (folders: Folders) => string[];
  /** The project's files, from its root, written with `/`. */
  readonly project: readonly string[];
  readonly serversAt: readonly string[];
  readonly stdioEntry: (launch: Launch) => Fields;
}

const plain = ({ command, args }: Launch): Fields => ({ command, args: [...args] });
const typed = (launch: Launch): Fields => ({ type: 'stdio', ...plain(launch) });

export const TABLE: readonly Row[] = [
  {
    name: 'claude-desktop',
    title: 'Claude Desktop',
    user: ({ appData, join }) => [join(appData, 'Claude', 'claude_desktop_config.json')],
    project: [],
    serversAt: ['mcpServers'],
    stdioEntry: plain,
  },
  {
    name: 'claude-code',
    title: 'Claude Code',
    user: ({ env, home, join }) => [join(env.CLAUDE_CONFIG_DIR || home, '.claude.json')],
    project: ['.mcp.json'],
    serversAt: ['mcpServers'],
    stdioEntry: typed,
  },
  {
    name: 'cursor',
    title: 'Cursor',
    user: ({ home, join }) => [join(home, '.cursor', 'mcp.json')],
    project: ['.cursor/mcp.json'],
    serversAt: ['mcpServers'],
    stdioEntry: typed,
  },
  {
    name: 'vscode',
    title: 'VS Code',
    user: ({ appData, join }) =>
      ['Code', 'Code - Insiders'].map((name) => join(appData, name, 'User', 'mcp.json')),
    project: ['.vscode/mcp.json'],
    serversAt: ['servers'],
    stdioEntry: typed,
  },
  {
    name: 'windsurf',
    title: 'Windsurf',
    user: ({ home, join }) => [join(home, '.codeium', 'windsurf', 'mcp_config.json')],
    project: [],
    serversAt: ['mcpServers'],
    stdioEntry: plain,
  },
  {
    name: 'zed',
    title: 'Zed',
    user: ({ platform, appData, home, join }) => [
      platform === 'darwin'
        ? join(home, '.config', 'zed', 'settings.json')
        : join(appData, platform === 'win32' ? 'Zed' : 'zed', 'settings.json'),
    ],
    project: ['.zed/settings.json'],
    serversAt: ['context_servers'],
    stdioEntry: plain,
  },
  {
    name: 'codex',
    title: 'Codex',
    user: ({ env, home, join }) => [join(env.CODEX_HOME || join(home, '.codex'), 'config.toml')],
    project: ['.codex/config.toml'],
    serversAt: ['mcp_servers'],
    stdioEntry: plain,
  },
  {
    name: 'gemini',
    title: 'Gemini CLI',
    user: ({ env, home, join }) => [join(env.GEMINI_CLI_HOME || home, '.gemini', 'settings.json')],
    project: ['.gemini/settings.json'],
    serversAt: ['mcpServers'],
    stdioEntry: plain,
  },
  {
    name: 'opencode',
    title: 'opencode',
    user: ({ xdg, join }) =>
      ['opencode.json', 'opencode.jsonc', 'config.json'].map((name) => join(xdg, 'opencode', name)),
    project: ['opencode.json', 'opencode.jsonc'],
    serversAt: ['mcp'],
    stdioEntry: ({ command, args }) => ({ type: 'local', command: [command, ...args] }),
  },
  {
    name: 'copilot',
    title: 'GitHub Copilot CLI',
    user: ({ env, home, join }) => [join(env.COPILOT_HOME || join(home, '.copilot'), 'mcp-config.json')],
    project: [],
    serversAt: ['mcpServers'],
    stdioEntry: (launch) => ({ type: 'local', ...plain(launch), tools: ['*'] }),
  },
];
