import { anObject, check, type Layer } from '../../../../../src/app/index.ts';
import {
  builtin,
  ConfigError,
  type Fields,
  fieldsOf,
  isRecord,
  isStrings,
  printable,
  quote,
} from '../../../../../src/base/index.ts';
import type { Scope } from '../variables.ts';
import { clientOf, type ForeignClient } from './clients.ts';
import { type ForeignEntry, translateEntry } from './foreign-entry.ts';
import { isComment, refuseNearMisses } from './near-misses.ts';

const paths = builtin('node:path');

export interface ForeignFile {
  /** The file, translated into wakeloop's keys. An invalid entry is empty here. */
  readonly layer: Layer;
  readonly entries: ReadonlyMap<string, ForeignEntry>;
  readonly scope: Scope;
}

const OUR_KEYS = ['serve', 'stateKey', 'trace'];
const TABLES = ['mcpServers', 'servers', 'context_servers', 'mcp_servers', 'mcp.servers', 'amp.mcpServers'];
/** Other clients' keys that look like typos of wakeloop's, and must not be refused as such. */
const LOOKALIKES = ['server'];

/** The servers under one key, and the key's path. The path is empty for a file with no wrapper. */
type Table = [key: string, table: unknown];

/**
 * Another client's config file, as it would be written for us. A file that was found in the place of a `harness` is
 * that one's, and may have no servers.
 */
export function translateFile(
  { source, values: content }: Layer,
  root: string,
  harness?: string,
): ForeignFile {
  const isBare = hasNoWrapper(source, content);
  const values = isBare ? {} : content;
  refuseNearMisses(source, values, [...OUR_KEYS, ...TABLES], LOOKALIKES);
  const client = clientOf(source, values, harness);
  const project = client?.hasProjects ? projectOf(values, root) : {};
  const tables: Table[] = isBare ? [['', content]] : tablesOf(values, client);
  // The project's servers come first, since they win over the user's.
  if (project.mcpServers !== undefined)
    tables.unshift([`projects[${quote(root, 500)}].mcpServers`, project.mcpServers]);
  if (tables.length === 0 && values.serve === undefined && harness === undefined) {
    throw new ConfigError(
      `${source} has no MCP servers. Put them under "mcpServers", "servers", "context_servers", "mcp" or "mcp_servers".`,
    );
  }
  const entries = new Map<string, ForeignEntry>();
  for (const [key, table] of tables) {
    for (const [name, given] of Object.entries(check(`${source}: ${key}`, table, anObject))) {
      if (given === undefined || (isComment(name) && !isRecord(given))) continue;
      const path = key === '' ? printable(name) : `${key}.${printable(name)}`;
      const first = entries.get(name);
      const entry = first
        ? { ...first, notes: [...first.notes, `${path} has the same name, and is not read.`] }
        : translateEntry(source, path, given, client);
      entries.set(name, isSwitchedOff(name, values, project) ? disable(entry) : entry);
    }
  }
  const ours = Object.fromEntries(OUR_KEYS.map((key) => [key, values[key]]));
  const mcpServers = Object.fromEntries([...entries].map(([name, entry]) => [name, entry.values]));
  const scope = { workspace: workspaceOf(source, client) ?? root, folder: folderOf(source), forms: client };
  return { layer: { source, values: { ...ours, mcpServers } }, entries, scope };
}

/**
 * Returns whether the servers stand at the top of the file, as in a Claude Code plugin. Other settings may have a
 * `command` or a `url` too, so a file that is not named for MCP must hold nothing else.
 */
function hasNoWrapper(source: string, values: Fields): boolean {
  if (['serve', 'mcp', ...TABLES].some((key) => values[key] !== undefined && !isEntry(values[key])))
    return false;
  const given = Object.entries(values).filter(([key]) => !isComment(key));
  const count = given.filter(([, value]) => isEntry(value)).length;
  return count > 0 && (count === given.length || /mcp/i.test(paths.basename(source)));
}

/** Returns what Claude Code keeps for the project in `root`. It writes the real path, with `/` on Windows too. */
function projectOf({ projects }: Fields, root: string): Fields {
  const { realpathSync } = process.getBuiltinModule('node:fs');
  // Only the native one corrects the case of letters, on a disk that ignores it.
  const roots = [root, realpathSync(root), realpathSync.native(root)];
  const isRoot = (path: string): boolean => paths.isAbsolute(path) && roots.includes(paths.resolve(path));
  return fieldsOf(Object.entries(fieldsOf(projects)).find(([path]) => isRoot(path))?.[1]);
}

/** Under `mcp`, opencode keeps its servers, VS Code a `servers` of its own, and Gemini CLI only settings. */
function tablesOf(values: Fields, client: ForeignClient | undefined): Table[] {
  const tables = TABLES.map((key): Table => [key, values[key]]);
  if (isRecord(values.mcp)) {
    const inner = Object.values(values.mcp);
    const isSwitch = (value: unknown): boolean => typeof fieldsOf(value).enabled === 'boolean';
    const isTable =
      inner.length === 0 || inner.some(isEntry) || (client?.name === 'opencode' && inner.some(isSwitch));
    tables.push(isTable ? ['mcp', values.mcp] : ['mcp.servers', values.mcp.servers]);
  }
  return tables.filter(([, table]) => table !== undefined);
}

function isEntry(value: unknown): boolean {
  const { type, command, url } = fieldsOf(value);
  return [type, command, url].some((each) => typeof each === 'string' || isStrings(each));
}

/** Gemini CLI and Claude Code list the servers to use, or not to, apart from their entries. */
function isSwitchedOff(name: string, values: Fields, { disabledMcpServers }: Fields): boolean {
  const { allowed, excluded } = fieldsOf(values.mcp);
  return (
    (isStrings(allowed) && !allowed.includes(name)) ||
    [excluded, disabledMcpServers].some((names) => isStrings(names) && names.includes(name))
  );
}

function disable(entry: ForeignEntry): ForeignEntry {
  return { ...entry, values: { ...entry.values, disabled: true } };
}

/**
 * Returns the project of a file in a folder such as `.vscode/`. In the home folder such a file applies to all
 * projects, so it has none.
 */
function workspaceOf(file: string, client: ForeignClient | undefined): string | undefined {
  const { dir, base } = paths.parse(paths.dirname(file));
  const isProject = base === client?.projectFolder && dir !== process.getBuiltinModule('node:os').homedir();
  return isProject ? dir : undefined;
}

/** Returns the folder that a file belongs to. A plugin's manifest lies one level below the plugin's root. */
function folderOf(file: string): string {
  const folder = paths.dirname(file);
  return paths.basename(folder) === '.claude-plugin' ? paths.dirname(folder) : folder;
}
