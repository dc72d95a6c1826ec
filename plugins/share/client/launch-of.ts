import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { type App, isFile, readEnvFile } from '../../../src/app/index.ts';
import { commandLine, maskWords, printable, type Secrets, writtenSecrets } from '../../../src/base/index.ts';
import type { Entry } from '../../mcp/index.ts';
import { MODERN } from '../../mcp/internal.ts';
import type { SpawnPlan } from '../../stdio/index.ts';
import { environmentOf, planOf, StdioSettings } from '../../stdio/internal.ts';
import type { Launch } from '../protocol.ts';

const IDLE_TIMEOUT = 600_000;

/** Resolves an entry in this process, with its folder, variables and `planSpawn`. `secrets` learns what must not be printed. */
export async function launchOf(app: App, entry: Entry, secrets: Secrets): Promise<Launch> {
  const { root } = app;
  const { name, command = '', envFile, pty, protocol, startTimeout, ping } = entry;
  const { client, maxLineBytes } = app.get(StdioSettings);
  const { planSpawn, shutdownGrace, maxQueuedBytes } = client ?? {};
  const inheritEnv = entry.inheritEnv === true ? [] : (entry.inheritEnv ?? []);
  secrets.add([
    ...Object.entries({ ...entry.secrets, ...environmentOf(false, [entry.env]) }),
    ...writtenSecrets([command, ...entry.args]),
  ]);
  const plan = await planOf({ ...entry, command, inheritEnv }, { name, root, planSpawn, secrets });

  // The safe list differs between one user's terminals and editors, so it is no part of the key unless the entry changes it.
  const safe = environmentOf([], []);
  const fromFile = envFile === undefined ? {} : await readEnvFile(resolve(root, envFile));
  const declared = new Set([...Object.keys({ ...fromFile, ...entry.env }), ...(inheritEnv || [])]);
  const own = Object.keys({ ...safe, ...plan.env })
    .filter((variable) => declared.has(variable) || plan.env[variable] !== safe[variable])
    .toSorted()
    .map((variable) => [variable, plan.env[variable] ?? null] as const);
  const ownValues = environmentOf(false, [Object.fromEntries(own)]);
  secrets.add(Object.entries(ownValues));
  const identity = [programOf(plan), plan.argv, realPathOf(plan.cwd), own, pty];
  return {
    key: createHash('sha256').update(JSON.stringify(identity)).digest('hex'),
    name,
    shown: printable(
      secrets.redact(entry.shown ?? commandLine(maskWords([command, ...entry.args].map(secrets.redact)))),
      500,
    ),
    argv: [...plan.argv],
    cwd: plan.cwd,
    root,
    env: plan.env,
    secrets: { ...ownValues, ...entry.secrets },
    entry: {
      pty,
      startTimeout,
      ping: ping && ping.isFatal && { interval: ping.interval, maxMisses: ping.maxMisses },
      protocol: protocol === MODERN ? 'auto' : protocol,
    },
    stdio: { shutdownGrace, maxQueuedBytes, maxLineBytes },
    idleTimeout: entry.sharedIdleTimeout ?? (entry.idleTimeout || IDLE_TIMEOUT),
  };
}

/** Returns the file that the command names, since one name may be different programs on two clients' `PATH`. */
function programOf({ argv: [command = ''], env, cwd }: SpawnPlan): string | undefined {
  const listIn = (name: string): string[] =>
    Object.entries(env)
      .find(([each]) => each.toUpperCase() === name)?.[1]
      .split(delimiter) ?? [];
  const endings = process.platform === 'win32' ? [...listIn('PATHEXT'), ''] : [''];
  if (/[\\/]/.test(command)) return undefined;
  const found = listIn('PATH')
    .flatMap((folder) => endings.map((ending) => resolve(cwd, folder, command + ending)))
    .find((file) => existsSync(file) && isFile(file));
  // Only the folder is resolved: a link such as a virtual environment's `python` behaves by where it lies.
  return found && realPathOf(resolve(found, '..'));
}

function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}
