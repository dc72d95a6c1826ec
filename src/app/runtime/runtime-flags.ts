import { fieldsOf } from '../../base/index.ts';
import { isFile } from '../text-file.ts';

/**
 * Returns the words that this runtime needs before the path of a script, when a harness starts it with nothing of this
 * process's environment. Node and Bun need none.
 */
export function runtimeFlags(): string[] {
  // Deno cannot say which permissions it was given, and it would ask for a missing one on the protocol's stdin.
  if (process.versions.deno) return ['run', '--allow-all'];
  return process.versions.pnp ? yarnLoaders() : [];
}

/** Under Yarn's Plug'n'Play, packages lie in archives that Node reads only through the project's two loaders. */
function yarnLoaders(): string[] {
  const paths = process.getBuiltinModule('node:path');
  const { createRequire } = process.getBuiltinModule('node:module');
  const { pathToFileURL } = process.getBuiltinModule('node:url');
  const forRequire = createRequire(paths.resolve(process.argv[1] ?? 'script')).resolve('pnpapi');
  const forImport = paths.join(paths.dirname(forRequire), '.pnp.loader.mjs');
  return [
    '--require',
    forRequire,
    ...(isFile(forImport) ? ['--experimental-loader', pathToFileURL(forImport).href] : []),
  ];
}

/** Returns the words before the script that start this very program again: `runtimeFlags()`, and those it was given. */
export function restartFlags(): string[] {
  const needed = runtimeFlags();
  const given = process.execArgv;
  return needed.every((word) => given.includes(word)) ? given : [...needed, ...given];
}

/** Whether Node or Deno has compiled this program into its executable, which then runs no other script. */
export function isSingleExecutable(): boolean {
  const isCompiledByDeno = fieldsOf(fieldsOf(Reflect.get(globalThis, 'Deno')).build).standalone === true;
  return isCompiledByDeno || process.getBuiltinModule('node:sea')?.isSea();
}
