import type * as JitiLibrary from 'jiti';
import { codeOf, ExplainedError, ignore, isRecord, messageOf, stackOf } from '../base/index.ts';
import { Loop, within } from '../loop/index.ts';

/**
 * The errors with which Node refuses TypeScript that jiti can load, such as an enum or `./x.js` written for
 * `./x.ts`.
 */
const BEYOND_NODE: readonly unknown[] = [
  'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX',
  'ERR_UNSUPPORTED_NODE_MODULES_TYPE_STRIPPING',
  'ERR_UNSUPPORTED_DIR_IMPORT',
  'ERR_MODULE_NOT_FOUND',
];

const TYPESCRIPT = /\.[cm]?ts$/;
/** The longest that a load waits for the one before it, so that a module which hangs holds up no other. */
const TURN_TIMEOUT = 3000;

/** Resolves when the latest load through jiti has ended. It is absent until jiti is first used. */
let latestLoad: Promise<unknown> | undefined;

/**
 * Imports a user's JavaScript or TypeScript file. TypeScript goes through jiti on every version of Node, since
 * Node and jiti each keep their own copy of a module, and what Node has loaded cannot fall back to jiti for
 * its own `import()`. Only a program that Node itself runs as TypeScript has Node try first, because it
 * shares modules with the file.
 */
export async function importFile(path: string): Promise<unknown> {
  const url = process.getBuiltinModule('node:url').pathToFileURL(path).href;
  if (!TYPESCRIPT.test(path)) return import(url).catch(explainTypeScript);
  const runsTypeScript =
    Reflect.get(process.features, 'typescript') && TYPESCRIPT.test(process.argv[1] ?? '');
  if (runsTypeScript && isInModuleScope(path)) {
    try {
      return await import(url);
    } catch (error) {
      if (!BEYOND_NODE.includes(codeOf(error))) throw error;
    }
  }
  return inTurn(async () => jitiFor(path).import(path));
}

/** Calls a config's function that imports a module, such as `() => import('./server.ts')`. */
export async function runLoader(loader: () => unknown): Promise<unknown> {
  const load = async (): Promise<unknown> => loader();
  return (latestLoad ? inTurn(load) : load()).catch(explainTypeScript);
}

/** jiti would run a module twice if a second load reached it while the first still waited for its imports. */
function inTurn(load: () => Promise<unknown>): Promise<unknown> {
  const loading = latestLoad ? within(new Loop(), TURN_TIMEOUT, latestLoad).then(load) : load();
  latestLoad = loading.then(ignore, ignore);
  return loading;
}

/** Returns a jiti that knows the `paths` of the tsconfig nearest to `path`. All of them share their modules. */
function jitiFor(path: string): JitiLibrary.Jiti {
  // An import would have Node scan all of jiti for its exports, which takes twice as long as loading it.
  const load: (id: 'jiti') => typeof JitiLibrary = process
    .getBuiltinModule('node:module')
    .createRequire(import.meta.url);
  const { createJiti } = load('jiti');
  const folder = process.getBuiltinModule('node:path').dirname(path);
  try {
    return createJiti(path, { interopDefault: false, tsconfigPaths: folder });
  } catch {
    // A tsconfig may extend a package that is installed only for development. The file must load without it.
    return createJiti(path, { interopDefault: false });
  }
}

/** Throws `error` again. If Node refused a `.ts` file that it was left to import, the new error says what to do. */
function explainTypeScript(error: unknown): never {
  const code = codeOf(error);
  if (code === 'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX') {
    throw new ExplainedError(
      `Node ${process.version} cannot run this TypeScript itself. Give the file's path in place of the import.\n${stackOf(error)}`,
      { cause: error },
    );
  }
  const file = /"\.[cm]?ts" for (.+)/.exec(messageOf(error))?.[1];
  if (code !== 'ERR_UNKNOWN_FILE_EXTENSION' || file === undefined) throw error;
  throw new ExplainedError(
    `Node ${process.version} cannot import ${file} from a JavaScript file. ` +
      'Give its path in place of the import, or make the importing file a .ts file.',
    { cause: error },
  );
}

/** Returns a module's default export, or the module itself if it has none. */
export function defaultExport(module: unknown): unknown {
  return isRecord(module) && 'default' in module ? module.default : module;
}

/**
 * Returns whether Node takes the file for an ES module. Otherwise Node refuses its `import` lines, or warns of
 * them.
 */
function isInModuleScope(path: string): boolean {
  if (path.endsWith('.mts')) return true;
  const paths = process.getBuiltinModule('node:path');
  const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
  const folder = paths.dirname(path);
  const manifest = paths.join(folder, 'package.json');
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, 'utf8'));
  return folder !== path && isInModuleScope(folder);
}

/** Returns a sentence with the command that adds wakeloop to a project. It names the running program's clone, if any. */
export function howToInstall(): string {
  const { existsSync, realpathSync } = process.getBuiltinModule('node:fs');
  try {
    const { resolve } = process
      .getBuiltinModule('node:module')
      .createRequire(realpathSync(process.argv[1] ?? ''));
    const folder = process.getBuiltinModule('node:path').dirname(resolve('wakeloop/package.json'));
    if (existsSync(`${folder}/.git`))
      return `Run this there: npm install git+${process.getBuiltinModule('node:url').pathToFileURL(folder).href}`;
  } catch {
    // A bundle has no package of wakeloop's around it.
  }
  return 'Run this there, with your clone or git URL of it: npm install git+file:///path/to/wakeloop';
}
