import type { App } from '../../../src/app/app.ts';
import { readConfigFile } from '../../../src/app/config/config-file.ts';
import type { Settings } from '../../../src/app/config/settings.ts';
import { type Kind, matching, text } from '../../../src/app/config/values.ts';
import { type Fields, isRecord } from '../../../src/app/unknown.ts';
import { type Entry, readEntry, withType } from './entry.ts';
import { expandEntry } from './variables.ts';

const paths = process.getBuiltinModule('node:path');

export type ServeEntry = string | (() => unknown) | Fields;

export interface EntrySource {
  readonly disabled: boolean;
  /** With its variables as they were written. Absent if it is not sound. */
  readonly written?: Entry;
  /** Throws if the entry cannot be used, as when a variable is not set. */
  read(): Entry;
}

export interface LoadedConfig {
  readonly serve: ReadonlyMap<string, ServeEntry>;
  readonly entries: ReadonlyMap<string, EntrySource>;
  readonly stateKey: string | undefined;
  /** An absolute path. */
  readonly trace: string | undefined;
  /** A sentence that says which file was read, for errors about a name. */
  readonly whereFrom: string;
}

const serveEntry = matching('a loader, a path or a server', (value): value is ServeEntry => {
  return typeof value === 'string' || typeof value === 'function' || isRecord(value);
});

const MIN_KEY_LENGTH = 16;
const stateKey: Kind<string> = {
  expected: `a string of ${MIN_KEY_LENGTH} characters or more`,
  secret: true,
  read: (value) => (typeof value === 'string' && value.length >= MIN_KEY_LENGTH ? value : undefined),
};

/** A path in a flag starts from the working directory, and one in the config from the root. */
export async function readMcpConfig(app: App): Promise<LoadedConfig> {
  const { root, options } = app;
  const path = typeof options.config === 'string' ? paths.resolve(options.config) : app.configFile('mcp');
  const settings = await app.settings('mcp', path === undefined ? undefined : await readConfigFile(path));
  return settings.read((all) => {
    const trace = all.get('trace', text);
    return {
      serve: all.map('serve', (serve, name) => serve.get(name, serveEntry)),
      entries: all.map('mcpServers', (servers, name) => sourceOf(servers, name, root)),
      stateKey: all.get('stateKey', stateKey),
      trace:
        typeof options.trace === 'string'
          ? paths.resolve(options.trace)
          : trace && paths.resolve(root, trace),
      whereFrom: path === undefined ? `There is no mcp.config.ts in ${root}.` : `The config is ${path}.`,
    };
  });
}

function sourceOf(servers: Settings, name: string, root: string): EntrySource {
  const entry = withType(
    servers.section(name, (keys) => readEntry(name, keys)),
    servers.placeOf(name),
  );
  return { disabled: entry.disabled, written: entry, read: () => expandEntry(entry, root) };
}
