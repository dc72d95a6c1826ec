// Decides what `mcp:install` does to a file.
import { commandLine, ExplainedError, type Fields, fieldsOf, quote } from '../../../src/base/index.ts';
import { valueAt } from '../edit/index.ts';
import type { Harness } from '../places/harness.ts';
import { launchOf } from './launch.ts';
import { masked } from './mask.ts';
import { LeftAlone, type Plan } from './plan.ts';
import { prefixOf } from './relay-words.ts';
import { type FoundEntry, type KeyPath, tablesIn } from './tables.ts';

export interface InstallOptions {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  /** The harness that reads the file, if that is known. */
  readonly harness: Harness | undefined;
  /** Whether a different entry of the same name is replaced. */
  readonly replaces: boolean;
}

/**
 * Returns the plan that adds a stdio entry to the file at `file`, whose content is `values`.
 * @throws `ExplainedError` if another entry has the name, unless it is to be replaced.
 */
export function planInstall(file: string, values: Fields, options: InstallOptions): Plan {
  const { name, command, args, harness, replaces } = options;
  const table = harness?.serversAt ?? tablesIn(file, values)[0] ?? defaultTable(file);
  const path = [...table, name];
  const words = [command, ...args];
  const existing = valueAt(values, path);
  if (existing !== undefined && starts({ name, path, fields: fieldsOf(existing) }, words))
    return { name, outcome: 'unchanged', detail: 'already installed', edits: [], byHand: [] };
  if (existing !== undefined && !replaces)
    throw new ExplainedError(
      `It has another entry named ${quote(name)}. Rename that, or replace it with --force.`,
    );
  const entry =
    harness?.stdioEntry({ command, args }) ??
    (table.join() === 'mcp' ? { type: 'local', command: words } : { command, args });
  return {
    name,
    outcome: existing === undefined ? 'added' : 'replaced',
    detail: commandLine(masked(words)),
    edits: [{ set: path, to: entry }],
    byHand: byHand(file, table, name, entry),
  };
}

function defaultTable(file: string): KeyPath {
  return [isToml(file) ? 'mcp_servers' : 'mcpServers'];
}

/** Returns whether the entry runs these words, wrapped or not. */
function starts(entry: FoundEntry, words: readonly string[]): boolean {
  try {
    const all = launchOf(entry).words;
    const own = all.slice(prefixOf(all)?.words.length ?? 0);
    return process.getBuiltinModule('node:util').isDeepStrictEqual(own, words);
  } catch (error) {
    if (error instanceof LeftAlone) return false;
    throw error;
  }
}

/** JSON's strings, and lists of them, are TOML too. */
function byHand(file: string, table: KeyPath, name: string, entry: Fields): string[] {
  const key = JSON.stringify(name);
  if (!isToml(file))
    return [
      `Paste this under "${table.join('.')}":`,
      ...`${key}: ${JSON.stringify(entry, undefined, 2)}`.split('\n'),
    ];
  const lines = Object.entries(entry).map(([each, value]) => `${each} = ${JSON.stringify(value)}`);
  return ['Paste this at the end:', `[${[...table, key].join('.')}]`, ...lines];
}

function isToml(file: string): boolean {
  return /\.toml$/i.test(file);
}
