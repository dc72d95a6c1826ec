import { type App, isFile, matching, text } from '../../../../src/app/index.ts';
import { builtin, type Fields, isRecord, isStrings, quote } from '../../../../src/base/index.ts';
import { type Entry, readEntry, withType } from '../../client/index.ts';
import { sealingKey } from '../../server/index.ts';
import { type ConfigFile, entryIn, type FilePlace, findFiles, readFiles, whereFrom } from './config-files.ts';
import { expandEntry } from './variables.ts';

const paths = builtin('node:path');

export type ServeEntry = string | (() => unknown) | Fields;

export interface EntrySource {
  readonly disabled: boolean;
  /** The entry with its variables not yet expanded. Absent if the entry is invalid. */
  readonly written?: Entry;
  /** Whether it only holds the settings of an editor's extension, which has the command. */
  readonly isExtension?: boolean;
  /** Throws if the entry cannot be used, as when a variable is not set. */
  read(): Entry;
}

export interface LoadedConfig {
  readonly serve: ReadonlyMap<string, ServeEntry>;
  readonly entries: ReadonlyMap<string, EntrySource>;
  /** The absolute paths of the files that were read, earliest first. */
  readonly files: readonly string[];
  readonly stateKey: string | undefined;
  /** An absolute path. */
  readonly trace: string | undefined;
  /** A sentence that says which file was read, for errors about a name. */
  readonly whereFrom: string;
  /** Under `--watch`, the values of `--watch-path`. Otherwise it is absent. */
  readonly watchPaths?: readonly string[];
  /** Whether the files failed to load, so that it has no entries. Only `--watch` goes on from there. */
  readonly isBroken?: boolean;
  /** Reads the entries of other files, which do not become part of this config. */
  readonly readApart: (places: readonly FilePlace[]) => Promise<ReadonlyMap<string, EntrySource>>;
}

const serveEntry = matching('a loader, a path or a server', (value): value is ServeEntry => {
  return typeof value === 'string' || typeof value === 'function' || isRecord(value);
});

/**
 * Reads the config as the app boots. A config may import the code that `--watch` is there to see mended, so under that
 * flag its failure is left for the child process to meet and report.
 */
export async function bootConfig(app: App): Promise<LoadedConfig> {
  const { watch, 'watch-path': watchPaths } = app.options;
  // A command that restarts its server always has a list of paths, which tells it from another with a `--watch`.
  if (!isStrings(watchPaths) || !(watch === true || watchPaths.length > 0)) return readMcpConfig(app);
  const files = (await findFiles(app)).map(({ path }) => path);
  try {
    return { ...(await readMcpConfig(app)), watchPaths };
  } catch (error) {
    if (files.length === 0 || !files.every(isFile)) throw error;
    const whereFrom = 'The config failed to load.';
    app.logger.warn(`${whereFrom} Waiting for a change to ${files.join(' or ')}, or to what it imports.`);
    const nothing = { serve: new Map(), entries: new Map(), stateKey: undefined, trace: undefined };
    return { ...nothing, files, whereFrom, watchPaths, isBroken: true, readApart: apartReader(app) };
  }
}

/**
 * A path in a flag starts from the working directory, and one in the config from the root. `again` are the files of
 * an earlier reading, which are then read as they are now.
 */
export async function readMcpConfig(app: App, again?: readonly string[]): Promise<LoadedConfig> {
  if (!again) return load(app, await findFiles(app));
  const implied = (await app.valuesFor('config')) ?? [];
  const harnessOf = (path: string): string | undefined =>
    implied.findLast(({ value }) => value === path)?.impliedBy;
  return load(
    app,
    again.map((path) => ({ path, harness: harnessOf(path) })),
    true,
  );
}

function apartReader(app: App): LoadedConfig['readApart'] {
  return async (places) => (await load(app, places)).entries;
}

async function load(app: App, places: readonly FilePlace[], isAgain = false): Promise<LoadedConfig> {
  const { root, options } = app;
  const files = await readFiles(app, places, isAgain);
  const settings = await app.settings('mcp', ...files.map(({ layer }) => layer));
  return settings.read((all) => {
    const trace = all.get('trace', text);
    return {
      serve: all.map('serve', (serve, name) => serve.get(name, serveEntry)),
      entries: all.map('mcpServers', (servers, name) => {
        const entry = servers.section(name, (keys) => readEntry(name, keys));
        const holders = files.filter((file) => entryIn(file, name) !== undefined);
        return sourceOf(app, entry, holders, servers.placeOf(name));
      }),
      files: files.map(({ path }) => path),
      stateKey: all.get('stateKey', sealingKey),
      trace:
        typeof options.trace === 'string'
          ? paths.resolve(options.trace)
          : trace && paths.resolve(root, trace),
      whereFrom: whereFrom(files, app),
      readApart: apartReader(app),
    };
  });
}

/**
 * An invalid entry from another client's file throws only when it is used, so the other entries still work.
 * Variables mean what they do in the first of the `holders`, which is the file that defines the server.
 */
function sourceOf(
  { root, logger }: App,
  entry: Entry,
  holders: readonly ConfigFile[],
  place: string,
): EntrySource {
  const { name, disabled } = entry;
  const scope = holders[0]?.scope ?? { workspace: root, folder: root };
  const origins = holders.flatMap((file) => file.entries?.get(name) ?? []);
  const unsaid = origins.flatMap(({ warnings }) => warnings);
  const notes = [...unsaid, ...origins.flatMap((origin) => origin.notes)];
  try {
    for (const { fault } of origins) if (fault) throw fault;
    const written = withType(origins.length > 0 ? { ...entry, notes } : entry, origins[0]?.place ?? place);
    const read = (): Entry => {
      for (const warning of unsaid.splice(0)) logger.warn(`MCP server ${quote(name)}: ${warning}`);
      return expandEntry(written, scope);
    };
    return { disabled, written, read };
  } catch (error) {
    if (origins.length === 0) throw error;
    return {
      disabled,
      isExtension: origins.every(({ isExtension }) => isExtension),
      read() {
        throw error;
      },
    };
  }
}
