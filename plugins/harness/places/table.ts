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
  /** Returns the user's files. The first is where a new file goes, and a later one wins. */
  readonly user: (folders: Folders) => string[];
  /** Returns the user's files of earlier versions, which yield to all others. */
  readonly older?: (folders: Folders) => string[];
  /** The project's files, from its root, written with `/`. A later one wins. */
  readonly project: readonly string[];
  readonly serversAt: readonly string[];
  readonly stdioEntry: (launch: Launch) => Fields;
}

const plain = ({ command, args }: Launch): Fields => ({ command, args: [...args] });
const typed = (launch: Launch): Fields => ({ type: 'stdio', ...plain(launch) });

export const TABLE: readonly Row[] = [
  // The MCP project's guide to local servers names the files on macOS and Windows. The one on Linux is where Electron
  // keeps settings, and the one of the Microsoft Store's build is from users' reports.
  {
    name: 'claude-desktop',
    title: 'Claude Desktop',
    user: ({ platform, env, home, appData, join }) => {
      const local = env.LOCALAPPDATA || join(home, 'AppData', 'Local');
      const store = join(local, 'Packages', 'Claude_pzs8sxrjxfjjc', 'LocalCache', 'Roaming');
      const folders = platform === 'win32' ? [appData, store] : [appData];
      return folders.map((folder) => join(folder, 'Claude', 'claude_desktop_config.json'));
    },
    project: [],
    serversAt: ['mcpServers'],
    stdioEntry: plain,
  },
  // These are the scopes of `claude mcp add`. The effect of CLAUDE_CONFIG_DIR is as microsoft/apm found it.
  {
    name: 'claude-code',
    title: 'Claude Code',
    user: ({ env, home, join }) => [join(env.CLAUDE_CONFIG_DIR || home, '.claude.json')],
    project: ['.mcp.json'],
    serversAt: ['mcpServers'],
    stdioEntry: typed,
  },
  // The source is cursor.com/docs/mcp.
  {
    name: 'cursor',
    title: 'Cursor',
    user: ({ home, join }) => [join(home, '.cursor', 'mcp.json')],
    project: ['.cursor/mcp.json'],
    serversAt: ['mcpServers'],
    stdioEntry: typed,
  },
  // The folder is from src/vs/platform/environment/node/userDataPath.ts in microsoft/vscode.
  {
    name: 'vscode',
    title: 'VS Code',
    user: ({ env, appData, join }) =>
      env.VSCODE_PORTABLE
        ? [join(env.VSCODE_PORTABLE, 'user-data', 'User', 'mcp.json')]
        : ['Code', 'Code - Insiders'].map((name) =>
            join(env.VSCODE_APPDATA || appData, name, 'User', 'mcp.json'),
          ),
    project: ['.vscode/mcp.json'],
    serversAt: ['servers'],
    stdioEntry: typed,
  },
  // The source is docs.windsurf.com/windsurf/cascade/mcp.
  {
    name: 'windsurf',
    title: 'Windsurf',
    user: ({ home, join }) => [join(home, '.codeium', 'windsurf', 'mcp_config.json')],
    project: [],
    serversAt: ['mcpServers'],
    stdioEntry: plain,
  },
  // The source is crates/paths/src/paths.rs in zed-industries/zed.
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
  // The sources are codex-rs/utils/home-dir in openai/codex, and developers.openai.com/codex/mcp.
  {
    name: 'codex',
    title: 'Codex',
    user: ({ env, home, join }) => [join(env.CODEX_HOME || join(home, '.codex'), 'config.toml')],
    project: ['.codex/config.toml'],
    serversAt: ['mcp_servers'],
    stdioEntry: plain,
  },
  // The source is packages/core/src/config/storage.ts in google-gemini/gemini-cli.
  {
    name: 'gemini',
    title: 'Gemini CLI',
    user: ({ env, home, join }) => [join(env.GEMINI_CLI_HOME || home, '.gemini', 'settings.json')],
    project: ['.gemini/settings.json'],
    serversAt: ['mcpServers'],
    stdioEntry: plain,
  },
  // The source is packages/opencode/src/config/config.ts.
  {
    name: 'opencode',
    title: 'opencode',
    user: ({ xdg, join }) => ['opencode.json', 'opencode.jsonc'].map((name) => join(xdg, 'opencode', name)),
    older: ({ xdg, join }) => [join(xdg, 'opencode', 'config.json')],
    project: ['opencode.json', 'opencode.jsonc'],
    serversAt: ['mcp'],
    stdioEntry: ({ command, args }) => ({ type: 'local', command: [command, ...args] }),
  },
  // The sources are "Adding MCP servers" and the command reference for Copilot CLI, in github/docs.
  {
    name: 'copilot',
    title: 'GitHub Copilot CLI',
    user: ({ env, home, join }) => [join(env.COPILOT_HOME || join(home, '.copilot'), 'mcp-config.json')],
    project: ['.github/mcp.json', '.mcp.json'],
    serversAt: ['mcpServers'],
    stdioEntry: (launch) => ({ type: 'local', ...plain(launch), tools: ['*'] }),
  },
];
