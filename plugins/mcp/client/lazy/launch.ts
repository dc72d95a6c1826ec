import { readEnvFile } from '../../../../src/app/index.ts';
import { type Fields, isRecord, writtenSecrets } from '../../../../src/base/index.ts';
import type { Entry } from '../entry.ts';
import { oauthSecrets } from '../oauth-settings.ts';

/** All that decides which server an entry reaches, and as whom. */
export interface Launch {
  /** With its variables expanded. */
  readonly entry: Entry;
  /** The folder that the entry's paths start from. */
  readonly root: string;
  /** Resolves to what tells the entry's stored login from any other, if it has one. */
  readonly loginId?: (entry: Entry) => Promise<string | undefined>;
}

/** What tells one launch from another. */
export interface Fingerprint {
  /** A hash of the launch and of the client's capabilities. */
  readonly key: string;
  /** Returns the values of the launch that may be secret. One key always has the same ones, in the same order. */
  secrets(): string[];
  /** Returns the secrets among the inherited variables. They are not in the key, so another process may have others. */
  inheritedSecrets(): string[];
}

/** @throws `ConfigError` if the entry's `envFile` cannot be read. */
export async function fingerprintOf(
  { entry, root, loginId }: Launch,
  capabilities: Fields,
): Promise<Fingerprint> {
  const paths = process.getBuiltinModule('node:path');
  const {
    type,
    command,
    args,
    cwd = '',
    env,
    envFile,
    inheritEnv = [],
    url,
    headers,
    socket,
    options,
  } = entry;
  const named = typeof inheritEnv === 'boolean' ? [] : inheritEnv;
  const variables = {
    ...Object.fromEntries(named.map((name) => [name, process.env[name]])),
    ...(envFile !== undefined && (await readEnvFile(paths.resolve(root, envFile)))),
    ...env,
  };
  const folder = url === undefined ? [root, paths.resolve(root, cwd)] : [];
  const { oauth } = entry;
  const id = url === undefined ? undefined : await loginId?.(entry);
  const given = [variables, headers, entry.secrets, ...(oauth ? [oauthSecrets(oauth)] : [])];
  const login = id === undefined && oauth === undefined ? [] : [id, oauth && { ...oauth, store: undefined }];
  const launch = [type, command, args, folder, inheritEnv, url, socket, options, entry.protocol, given];
  return {
    key: hashOf(JSON.stringify([launch, capabilities, ...login], inKeyOrder)),
    inheritedSecrets: () =>
      Object.entries(process.env)
        // The shell's `PWD` is no password. On the safe list, only a proxy's URL may hold one.
        .filter(([name]) => (inheritEnv === true ? name !== 'PWD' : /_proxy$/i.test(name)))
        .flatMap(([name, value]) => writtenSecrets([`${name}=${value}`]).map(([, secret]) => secret)),
    secrets() {
      const values = given
        .flatMap((each) => Object.values(each ?? {}))
        .filter((each) => typeof each === 'string');
      const written = [
        ...writtenSecrets([url ?? '', command ?? '', ...args]),
        ...[...values, JSON.stringify(options, inKeyOrder)].flatMap((value) => writtenSecrets([value])),
      ];
      return [...new Set([...values, ...written.map(([, value]) => value)])].sort();
    },
  };
}

/** Returns the hash of the texts as if they were joined, which would copy them. */
export function hashOf(...texts: readonly string[]): string {
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  for (const text of texts) hash.update(text);
  return hash.digest('hex');
}

function inKeyOrder(_key: string, value: unknown): unknown {
  if (!isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)));
}
