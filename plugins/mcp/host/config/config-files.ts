// Finds and reads the files of the MCP config, and settles which file each entry comes from.
import {
  type App,
  type ImpliedValue,
  isFile,
  type Layer,
  readConfigFile,
  readTextFile,
} from '../../../../src/app/index.ts';
import { builtin, fieldsOf, isRecord, quote } from '../../../../src/base/index.ts';
import type { ForeignEntry } from './foreign/foreign-entry.ts';
import type { Scope } from './variables.ts';

const paths = builtin('node:path');

/** What a file says. */
export interface ConfigFile {
  /** The file in wakeloop's keys. */
  readonly layer: Layer;
  readonly scope: Scope;
  /** How each entry was translated, if the file is another client's. */
  readonly entries?: ReadonlyMap<string, ForeignEntry>;
}

/** Where a file is. */
export interface FilePlace {
  readonly path: string;
  /** The harness in whose place the file was found. Nobody chose such a file, so it need not have servers. */
  readonly harness?: string;
}

interface FoundFile extends ConfigFile, FilePlace {}

/** Other clients' config files. If the root has no `mcp.config.*`, the first of these that exists is read. */
export const FALLBACKS = ['.mcp.json', 'mcp.json'];

/** The keys whose numbers reach a server as text. */
const WORD_KEYS = ['args', 'command', 'env', 'environment', 'headers'];

/** Reads the files, earliest first. An entry that a later file replaces is left out of the earlier ones. */
export async function readFiles(
  app: App,
  places: readonly FilePlace[],
  isAgain = false,
): Promise<FoundFile[]> {
  const read = isAgain ? (await import('./reread-file.ts')).rereadConfigFile : readConfigFile;
  const files: FoundFile[] = [];
  for (const place of places) {
    const { path, harness } = place;
    // Some harnesses make an empty file before the user has added anything.
    const isBlank = harness !== undefined && (await readTextFile(path)).trim() === '';
    const layer = isBlank ? { source: path, values: {} } : await read(path, WORD_KEYS);
    files.push({ ...(await interpret(layer, place, app.root)), ...place });
  }
  if (!isAgain) for (const warning of rivalries(files)) app.logger.warn(warning);
  return files.map((file, index) => withoutReplaced(file, files.slice(index + 1)));
}

/** Returns a sentence that says which files were read. */
export function whereFrom(files: readonly ConfigFile[], app: App): string {
  const { root, findsFiles } = app;
  if (files.length > 0) return `The config is ${files.map(({ layer }) => layer.source).join(' and ')}.`;
  if (!findsFiles) return 'Add an entry with set().';
  const yaml = ['mcp.config.yaml', 'mcp.config.yml'].find((name) => isFile(paths.join(root, name)));
  const harness = app.hasOption('harness')
    ? " For an editor's servers, give --harness NAME or --harness all."
    : '';
  return `There is no mcp.config.ts in ${root}.${yaml ? ` It has ${yaml}, but YAML is not read.` : ''}${harness}`;
}

/** Returns what a file has for the entry `name`, if anything. */
export function entryIn({ layer }: ConfigFile, name: string): unknown {
  const servers = fieldsOf(layer.values.mcpServers);
  return Object.hasOwn(servers, name) ? servers[name] : undefined;
}

/** Returns the config's files, earliest first. A file that two harnesses share is read once. */
export async function findFiles(app: App): Promise<FilePlace[]> {
  const flagged = await app.valuesFor('config');
  const isRepeat = ({ value, impliedBy }: ImpliedValue, index: number, all: ImpliedValue[]): boolean =>
    impliedBy !== undefined && all.slice(index + 1).some((later) => later.value === value);
  if (flagged) {
    return flagged
      .filter((...each) => !isRepeat(...each))
      .map(({ value, impliedBy }) => ({ path: paths.resolve(value), harness: impliedBy }));
  }
  const fallbacks = app.findsFiles ? FALLBACKS : [];
  const found = app.configFile('mcp') ?? fallbacks.map((name) => paths.join(app.root, name)).find(isFile);
  return found === undefined ? [] : [{ path: found }];
}

async function interpret(layer: Layer, { path, harness }: FilePlace, root: string): Promise<ConfigFile> {
  if (paths.basename(path).startsWith('mcp.config.'))
    return { layer, scope: { workspace: root, folder: root } };
  return (await import('./foreign/foreign-file.ts')).translateFile(layer, root, harness);
}

/** Returns a warning for each name that several harnesses use, since those are different servers and one is left. */
function rivalries(files: readonly FoundFile[]): string[] {
  const names = new Set(
    files.flatMap(({ harness, entries }) => (harness ? [...(entries?.keys() ?? [])] : [])),
  );
  return [...names].flatMap((name) => {
    const owners = new Set(
      files.flatMap(({ harness, entries }) => (harness && entries?.has(name) ? [harness] : [])),
    );
    if (owners.size < 2) return [];
    return `MCP server ${quote(name)} is in the files of ${[...owners].join(', ')}. Only the last is used. To reach another, give --harness only its name.`;
  });
}

/**
 * An entry that says how to reach its server replaces an earlier one whole, since a merge would hand one server's
 * `env` and `headers` to another.
 */
function withoutReplaced(file: FoundFile, later: readonly ConfigFile[]): FoundFile {
  const { source, values } = file.layer;
  if (later.length === 0 || !isRecord(values.mcpServers)) return file;
  const isReplaced = (name: string): boolean =>
    later.some((each) =>
      ['command', 'url', 'socket'].some((key) => fieldsOf(entryIn(each, name))[key] !== undefined),
    );
  const mcpServers = Object.fromEntries(
    Object.entries(values.mcpServers).filter(([name]) => !isReplaced(name)),
  );
  return { ...file, layer: { source, values: { ...values, mcpServers } } };
}
