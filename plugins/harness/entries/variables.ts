// The names of the variables that belong to an entry's launch.
import { readEnvFile } from '../../../src/app/index.ts';
import { ConfigError, type Fields, fieldsOf, isList, isRecord } from '../../../src/base/index.ts';
import { LeftAlone } from './plan.ts';

const paths = process.getBuiltinModule('node:path');

/** The options that would load the server's code into the relay, take its debugger's port, or confine it. */
const INTRUSIVE = /(^|\s)(-r\b|--(require|import|inspect|(experimental-)?(loader|permission)))/;

/**
 * Returns the names in `env`, `environment`, `env_vars`, `inheritEnv` and the `envFile`, each once.
 * @throws `LeftAlone` if they cannot all be known, or one would upset the relay.
 */
export async function variablesOf(entry: Fields, file: string): Promise<string[]> {
  const { env, environment, command, envFile, env_vars: passed, inheritEnv } = entry;
  const tables = [env, environment, fieldsOf(command).env].filter(Boolean);
  if (!tables.every(isRecord)) throw new LeftAlone('its variables are not an object of names and values');
  if (typeof envFile === 'string' && envFile !== '') tables.push(await readVariables(envFile, file));
  if (tables.some(({ NODE_OPTIONS: options }) => typeof options === 'string' && INTRUSIVE.test(options)))
    throw new LeftAlone('its NODE_OPTIONS would apply to the relay too; move them into its arguments');
  const listed = [passed, inheritEnv].filter(isList).flat();
  const names = [
    ...tables.flatMap((table) => Object.keys(table)),
    ...listed.map((each) => (isRecord(each) ? each.name : each)),
  ];
  return [...new Set(names.filter(isName))];
}

/** People put comments such as `"//"` among variables, and no system passes a name with `=`. */
function isName(name: unknown): name is string {
  return typeof name === 'string' && /^[^\s=\0/#$][^\s=\0]*$/.test(name);
}

async function readVariables(written: string, file: string): Promise<Fields> {
  const home = process.getBuiltinModule('node:os').homedir();
  const workspace = workspaceOf(file, home);
  const known = new Map([
    ['userHome', home],
    ['workspaceFolder', workspace],
    ['pathSeparator', paths.sep],
    ['/', paths.sep],
  ]);
  const path = written
    .replace(/^~(?=[\\/])/, () => home)
    .replace(/\$\{(?:env:)?([^{}]*)\}/g, (all, name: string) => known.get(name) ?? process.env[name] ?? all);
  if (path.includes('${') || (workspace === undefined && !paths.isAbsolute(path)))
    throw new LeftAlone('only the editor knows where its envFile is; give that file a full path');
  try {
    return await readEnvFile(paths.resolve(workspace ?? home, path));
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    throw new LeftAlone(`the names in its envFile are needed. ${error.message}`);
  }
}

/** Returns the project that a file belongs to. A file of the user's applies to all projects, so it has none. */
function workspaceOf(file: string, home: string): string | undefined {
  const folder = paths.dirname(file);
  if (/[\\/]User([\\/]profiles[\\/][^\\/]+)?$/.test(folder)) return undefined;
  const project = /^\.(vscode|cursor|roo)$/.test(paths.basename(folder)) ? paths.dirname(folder) : folder;
  return project === home ? undefined : project;
}
