// The folders in which programs keep a user's settings, on each system.
const paths = process.getBuiltinModule('node:path');

/** What decides where a user's files are. */
export interface Machine {
  readonly platform: NodeJS.Platform;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The user's home folder. */
  readonly home: string;
}

/** The folders of one machine, each written as that machine writes paths. */
export interface Folders extends Machine {
  /** `XDG_CONFIG_HOME`, or `~/.config`, whatever the system. */
  readonly xdg: string;
  /** The system's own folder for settings: `APPDATA`, `~/Library/Application Support`, or `xdg`. */
  readonly appData: string;
  readonly join: (...parts: string[]) => string;
}

export function thisMachine(): Machine {
  return {
    platform: process.platform,
    env: process.env,
    home: process.getBuiltinModule('node:os').homedir(),
  };
}

/** A variable that is empty counts as not set. */
export function foldersOf(machine: Machine): Folders {
  const { platform, env, home } = machine;
  const join = (...parts: string[]): string =>
    (platform === 'win32' ? paths.win32 : paths.posix).join(...parts);
  const xdg = env.XDG_CONFIG_HOME || join(home, '.config');
  const native: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(home, 'Library', 'Application Support'),
    win32: env.APPDATA || join(home, 'AppData', 'Roaming'),
  };
  return { ...machine, xdg, appData: native[platform] ?? xdg, join };
}
