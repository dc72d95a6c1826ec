// Finds the entries of a file, in each place where a harness keeps them.
import { type Fields, fieldsOf, isRecord, isStrings } from '../../../src/base/index.ts';
import { valueAt } from '../edit/index.ts';

export type KeyPath = readonly string[];

export interface FoundEntry {
  readonly name: string;
  /** The folder under Claude Code's `projects` that holds the entry. */
  readonly project?: string;
  readonly path: KeyPath;
  readonly fields: Fields;
}

const TABLES = ['mcpServers', 'servers', 'context_servers', 'mcp_servers', 'mcp.servers', 'amp.mcpServers'];

/** Returns every entry of a file, those of all its projects too. Two of them may have the same name. */
export function entriesIn(file: string, values: Fields): FoundEntry[] {
  const projects = Object.keys(fieldsOf(values.projects)).map((folder) => ['projects', folder, 'mcpServers']);
  return [...tablesIn(file, values), ...projects].flatMap((table) =>
    Object.entries(fieldsOf(valueAt(values, table))).flatMap(([name, fields]) => {
      if (!isRecord(fields)) return [];
      const project = table[0] === 'projects' ? table[1] : undefined;
      return [{ name, project, path: [...table, name], fields }];
    }),
  );
}

/** Returns the paths of the tables that hold a file's own servers. An empty path is the file itself. */
export function tablesIn(file: string, values: Fields): KeyPath[] {
  const isTable = (key: string): boolean => isRecord(values[key]) && !isEntry(values[key]);
  const tables: KeyPath[] = TABLES.filter(isTable).map((key) => [key]);
  // Under `mcp`, opencode keeps its servers, VS Code a `servers` of its own, and Gemini CLI only settings.
  if (isTable('mcp')) {
    const inner = fieldsOf(values.mcp);
    if (Object.values(inner).some(isEntry)) tables.push(['mcp']);
    else if (isRecord(inner.servers)) tables.push(['mcp', 'servers']);
  }
  return tables.length === 0 && hasNoWrapper(file, values) ? [[]] : tables;
}

/** Other settings may have a `command` too, so a file that is not named for MCP must hold nothing but entries. */
function hasNoWrapper(file: string, values: Fields): boolean {
  const given = Object.entries(values).filter(([key]) => !/^[_/#$]/.test(key));
  const count = given.filter(([, value]) => isEntry(value)).length;
  const isNamedForMcp = /mcp/i.test(process.getBuiltinModule('node:path').basename(file));
  return count > 0 && values.serve === undefined && (count === given.length || isNamedForMcp);
}

function isEntry(value: unknown): boolean {
  const { type, command, url } = fieldsOf(value);
  return [type, command, url].some((each) => typeof each === 'string' || isStrings(each));
}
