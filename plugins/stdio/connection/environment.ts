import type { StdioLaunch } from './launch.ts';

/** What programs need to run at all. In upper case; `http_proxy` and its kind match too. */
const SAFE = new Set(
  [
    'HOME USER LOGNAME PATH SHELL LANG LANGUAGE TZ TMPDIR TMP TEMP WAKELOOP_CHAIN WAKELOOP_HOME',
    'DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS',
    'HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY',
    'NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE',
    'APPDATA LOCALAPPDATA HOMEDRIVE HOMEPATH USERNAME USERDOMAIN USERPROFILE COMSPEC PATHEXT WINDIR',
    'SYSTEMDRIVE SYSTEMROOT PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE',
  ].flatMap((names) => names.split(' ')),
);

type Layer = NonNullable<StdioLaunch['env']>;

/** What a child inherits of the host's variables, with each of `layers` laid over it in turn. */
export function environmentOf(
  inheritEnv: StdioLaunch['inheritEnv'] = [],
  layers: readonly Layer[],
  host: Pick<NodeJS.Process, 'env' | 'platform'> = process,
): Record<string, string> {
  const keyOf = (name: string): string => (host.platform === 'win32' ? name.toUpperCase() : name);
  const isInherited = (name: string): boolean =>
    typeof inheritEnv === 'boolean'
      ? inheritEnv
      : SAFE.has(name.toUpperCase()) ||
        /^(LC|XDG)_/.test(name) ||
        inheritEnv.map(keyOf).includes(keyOf(name));
  const inherited = Object.entries(host.env)
    .filter(([name]) => isInherited(name))
    .map(
      ([name, value]) =>
        [name, name === 'PATH' && value && host.platform !== 'win32' ? withNode(value) : value] as const,
    );
  const variables = new Map<string, [string, string]>();
  for (const [name, value] of [...inherited, ...layers.flatMap((layer) => Object.entries(layer))]) {
    if (value === null) variables.delete(keyOf(name));
    else if (value !== undefined) variables.set(keyOf(name), [name, value]);
  }
  return Object.fromEntries(variables.values());
}

/**
 * Adds the folder of this Node to the end of a `PATH` that has no Node. A desktop app hands on such a `PATH`, where
 * neither `npx` nor its `#!/usr/bin/env node` would be found.
 */
function withNode(searchPath: string): string {
  const { existsSync } = process.getBuiltinModule('node:fs');
  const paths = process.getBuiltinModule('node:path');
  const hasNode = searchPath.split(':').some((folder) => existsSync(paths.join(folder, 'node')));
  return hasNode || paths.basename(process.execPath) !== 'node'
    ? searchPath
    : `${searchPath}:${paths.dirname(process.execPath)}`;
}

/** The variables that a layer sets. */
export function valuesOf(layer: Layer = {}): [name: string, value: string][] {
  return Object.entries(layer).filter((entry): entry is [string, string] => typeof entry[1] === 'string');
}
