import { readEnvFile } from '../../../src/app/index.ts';
import {
  isRecord,
  isStrings,
  kindOf,
  messageOf,
  printable,
  quote,
  type Secrets,
  writtenSecrets,
} from '../../../src/base/index.ts';
import { environmentOf, valuesOf } from './environment.ts';
import type { PlanSpawn, SpawnPlan, StdioLaunch } from './launch.ts';

const path = process.getBuiltinModule('node:path');

export interface Planning {
  readonly name: string;
  readonly root: string;
  readonly planSpawn: PlanSpawn | undefined;
  /** The variables to inherit from, if they are not this process's. */
  readonly hostEnv?: NodeJS.ProcessEnv;
  /** The values that `envFile` and `planSpawn` supply are added here, so that they are redacted too. */
  readonly secrets: Secrets;
}

/**
 * Returns what to spawn. If it cannot, it throws an error whose message becomes the hint of a `SPAWN_FAILED`.
 */
export async function planOf(launch: StdioLaunch, planning: Planning): Promise<SpawnPlan> {
  const { name, root, planSpawn, hostEnv = process.env, secrets } = planning;
  const fromFile = launch.envFile === undefined ? {} : await readEnvFile(path.resolve(root, launch.envFile));
  secrets.add(valuesOf(fromFile));
  const plan: SpawnPlan = {
    argv: [launch.command, ...(launch.args ?? [])],
    env: environmentOf(launch.inheritEnv, [fromFile, launch.env ?? {}], {
      env: hostEnv,
      platform: process.platform,
    }),
    cwd: path.resolve(root, launch.cwd ?? '.'),
  };
  if (!planSpawn) return checked(plan, 'Its');
  let changes: unknown;
  try {
    changes = await planSpawn({ name, ...plan });
  } catch (cause) {
    throw new Error(`planSpawn refused it: ${printable(secrets.redact(messageOf(cause)), 1000)}`, { cause });
  }
  if (!isRecord(changes)) throw new Error(`planSpawn must give { argv, env, cwd }, not ${kindOf(changes)}.`);
  const { argv = plan.argv, env = plan.env, cwd = plan.cwd } = changes;
  const replaced = checked({ argv, env, cwd }, "planSpawn's");
  secrets.add(valuesOf(replaced.env).filter(([variable, value]) => value !== hostEnv[variable]));
  secrets.add(writtenSecrets(replaced.argv));
  return { ...replaced, cwd: path.resolve(root, replaced.cwd) };
}

/** Validates a plan. Node's own errors for these mistakes would print the values, which may be secrets. */
function checked({ argv, env, cwd }: Record<keyof SpawnPlan, unknown>, whose: string): SpawnPlan {
  if (!isStrings(argv) || !argv[0] || !argv.every(isPassable)) {
    throw new Error(`${whose} argv must be a command, then its arguments: strings with no NUL character.`);
  }
  if (!isPassable(cwd)) throw new Error(`${whose} cwd must be a string with no NUL character.`);
  if (!isRecord(env)) throw new Error(`${whose} env must be an object, not ${kindOf(env)}.`);
  const variables: [string, string][] = [];
  for (const [name, value] of Object.entries(env)) {
    if (isPassable(name) && isPassable(value)) variables.push([name, value]);
    else if (value !== undefined && value !== null)
      throw new Error(`${whose} variable ${quote(name)} must be a string with no NUL character.`);
  }
  return { argv, env: Object.fromEntries(variables), cwd };
}

function isPassable(value: unknown): value is string {
  return typeof value === 'string' && !value.includes('\0');
}
