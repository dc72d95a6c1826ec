import type { SpawnPlan } from '../launch.ts';

const fs = process.getBuiltinModule('node:fs');
const path = process.getBuiltinModule('node:path');

/** Returns a variable as a child on Windows sees it: its name has any case, and the host's stands in for a missing one. */
export function windowsVariable({ env }: SpawnPlan, name: 'PATH' | 'PATHEXT'): string | undefined {
  return Object.entries(env).find(([each]) => each.toUpperCase() === name)?.[1] ?? process.env[name];
}

/** Returns the file that Windows would run for `program`, or else a folder of that name. */
export function findOnWindows(program: string, plan: SpawnPlan): string | undefined {
  const name = program.replaceAll('"', '');
  const searched = (windowsVariable(plan, 'PATH') ?? '').replaceAll('"', '').split(';');
  const folders = /[\\/]/.test(name) ? ['.'] : ['.', ...searched];
  const endings = (windowsVariable(plan, 'PATHEXT') ?? '.COM;.EXE;.BAT;.CMD').split(';').filter(Boolean);
  const paths = folders.map((folder) => path.resolve(plan.cwd, folder, name));
  // A file with no ending comes last: beside `npx.cmd` lies `npx`, a script for sh.
  const candidates = [...paths.flatMap((file) => endings.map((ending) => file + ending)), ...paths];
  return (
    candidates.find((file) => kindAt(file) === 'file') ?? paths.find((file) => kindAt(file) === 'folder')
  );
}

/** A link is not followed, since that fails for the alias of a Store app, which runs all the same. */
function kindAt(file: string): 'file' | 'folder' | undefined {
  try {
    return fs.lstatSync(file).isDirectory() ? 'folder' : 'file';
  } catch {
    return undefined;
  }
}
