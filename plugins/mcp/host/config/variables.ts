import { isFile } from '../../../../src/app/index.ts';
import {
  commandLine,
  ConfigError,
  maskWords,
  messageOf,
  printable,
  quote,
} from '../../../../src/base/index.ts';
import type { Entry } from '../../client/index.ts';

/** The forms of variable that only some clients have. */
export interface VariableForms {
  /** Whether `$NAME` is a variable. It stays as text if it is not set. */
  readonly hasBareVariables?: boolean;
  /** Whether `{file:path}` stands for that file's text. */
  readonly hasFileVariables?: boolean;
  /** Whether `${file:path}` does. */
  readonly hasDollarFileVariables?: boolean;
  /** The variables that, unless they are set, stand for the config file's folder or for the workspace. */
  readonly folders?: Readonly<Record<string, 'file' | 'workspace'>>;
}

/** What the variables of one config file mean. */
export interface Scope {
  readonly workspace: string;
  /** The folder that the config file belongs to. */
  readonly folder: string;
  readonly forms?: VariableForms;
}

const VARIABLE =
  /\$?\$\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\}|\{env:[^{}]*\}|\{file:(?:[^{}]|\{env:[^{}]*\})+\}|\$[A-Za-z_]\w*/g;
const NAMED = /^(?:env:)?([A-Za-z_][\w()]*)(?::-(.*))?$/s;
const MAX_FILE_BYTES = 2 ** 20;

/** The entry with its variables expanded. Throws, naming the entry and the variable, if one has no value. */
export function expandEntry(entry: Entry, { workspace, folder, forms = {} }: Scope): Entry {
  const paths = process.getBuiltinModule('node:path');
  const home = (): string => process.getBuiltinModule('node:os').homedir();
  const places = new Map([
    ['workspaceFolder', () => workspace],
    ['workspaceFolderBasename', () => paths.basename(workspace)],
    ['userHome', home],
    ['pathSeparator', () => paths.sep],
    ['/', () => paths.sep],
  ]);
  const folders = new Map(Object.entries(forms.folders ?? {}));
  const secrets: Record<string, string> = {};

  function refuse(written: string, reason: string): never {
    throw new ConfigError(`MCP server ${quote(entry.name)} needs ${printable(written)}, ${reason}`);
  }

  function valueOf(written: string, inner: string): string {
    const place = places.get(inner);
    if (place) return place();
    if (inner.startsWith('file:') && forms.hasDollarFileVariables) return textOfFile(written.slice(1));
    if (inner.startsWith('input:'))
      refuse(written, 'which only an editor can ask for. Use ${NAME} and set that variable.');
    const [, name, fallback] = NAMED.exec(inner) ?? [];
    // Any other form is left as it is, since it may be meant for the server's own shell or templates.
    if (name === undefined) return written;
    const value = process.env[name];
    if (typeof value === 'string' && (value !== '' || fallback === undefined)) return (secrets[name] = value);
    if (fallback !== undefined) return expand(fallback);
    if (folders.has(name)) return folders.get(name) === 'file' ? folder : workspace;
    return refuse(
      written,
      `but ${name} is not set. Set it, add it to .env, or give a default as in \${${name}:-value}.`,
    );
  }

  function textOfFile(written: string): string {
    const fs = process.getBuiltinModule('node:fs');
    const file = paths.resolve(folder, expand(written.slice('{file:'.length, -1)));
    try {
      if (!isFile(file)) throw new Error('there is no such file');
      if (fs.statSync(file).size > MAX_FILE_BYTES) throw new Error('it is larger than 1 MiB');
      return (secrets[written.slice(1, -1)] = fs.readFileSync(file, 'utf8').trim());
    } catch (error) {
      return refuse(written, `but cannot read ${quote(file, 500)}: ${printable(messageOf(error))}.`);
    }
  }

  function replace(written: string): string {
    if (written.startsWith('$$')) return written.slice(1);
    if (written.startsWith('${')) return valueOf(written, written.slice(2, -1));
    if (written.startsWith('{env:')) return valueOf(written, written.slice(1, -1));
    if (written.startsWith('{file:'))
      return forms.hasFileVariables ? textOfFile(written) : `{${expand(written.slice(1))}`;
    const name = written.slice(1);
    const value = forms.hasBareVariables ? process.env[name] : undefined;
    return typeof value === 'string' ? (secrets[name] = value) : written;
  }

  function expand(text: string): string {
    const [start, rest] = /^~[\\/]/.test(text) ? [home(), text.slice(1)] : ['', text];
    return start + rest.replace(VARIABLE, replace);
  }

  const { oauth } = entry;
  const expandIfAny = (text: string | undefined): string | undefined => text && expand(text);
  return {
    ...entry,
    command: expandIfAny(entry.command),
    args: entry.args.map(expand),
    cwd: expandIfAny(entry.cwd),
    env: mapValues(entry.env, (value) => value && expand(value)),
    envFile: expandIfAny(entry.envFile),
    url: expandIfAny(entry.url),
    headers: mapValues(entry.headers, expand),
    oauth: oauth && {
      ...oauth,
      clientId: expandIfAny(oauth.clientId),
      clientSecret: expandIfAny(oauth.clientSecret),
      privateKey: expandIfAny(oauth.privateKey),
      clientMetadataUrl: expandIfAny(oauth.clientMetadataUrl),
      scopes: oauth.scopes?.map(expand),
    },
    socket: expandIfAny(entry.socket),
    // Masking is slow the first time, and a lazy server that is never started has no use for it.
    get shown() {
      return entry.command === undefined
        ? (entry.url ?? entry.socket)
        : commandLine(maskWords([entry.command, ...entry.args]));
    },
    secrets,
  };
}

function mapValues<T>(record: Readonly<Record<string, T>>, map: (value: T) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}
