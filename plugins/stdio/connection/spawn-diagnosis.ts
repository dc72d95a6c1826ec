// The system says ENOENT for a missing command, interpreter and cwd alike. This finds out which it was.
import type { Stats } from 'node:fs';
import { codeOf, maskWords, messageOf, printable, quote, type Redact } from '../../../src/base/index.ts';
import type { SpawnPlan } from './launch.ts';
import { findOnWindows, windowsVariable } from './windows/find-program.ts';

const fs = process.getBuiltinModule('node:fs');
const path = process.getBuiltinModule('node:path');

/** Where the system looks when PATH is not set. */
const DEFAULT_PATH = '/usr/bin:/bin';
/** The PATH of an app that macOS starts, to which the folder of Node may have been added. */
const DESKTOP_PATH = /^\/usr\/bin:\/bin:\/usr\/sbin:\/sbin(:[^:]*)?$/;
const MAX_SHEBANG_BYTES = 256;
const NO_FILES = 'Too many files are open. Close some, or raise the limit (ulimit -n).';
const LIMITS = new Map<unknown, string>([
  ['E2BIG', 'Its arguments and variables are larger than the system allows. Pass large values in a file.'],
  ['EMFILE', NO_FILES],
  ['ENFILE', NO_FILES],
  ['EAGAIN', 'The system allows no more processes. End some, or raise the limit (ulimit -u).'],
  // Node has no name for macOS's EBADARCH.
  [
    'Unknown system error -86',
    'It is built for another processor. Install the build for this Mac, or Rosetta.',
  ],
]);

/** Says why a plan does not run, in sentences that are safe to print. */
export class SpawnDiagnosis {
  readonly #plan: SpawnPlan;
  readonly #command: string;
  readonly #redact: Redact;
  readonly #isWindows: boolean;

  constructor(plan: SpawnPlan, redact: Redact, platform: NodeJS.Platform = process.platform) {
    this.#isWindows = platform === 'win32';
    this.#plan = plan;
    this.#command = plan.argv[0] ?? '';
    this.#redact = redact;
  }

  of(error: unknown): string {
    return (
      LIMITS.get(codeOf(error)) ??
      this.#badFolder() ??
      this.#badFile() ??
      this.missingInterpreter() ??
      (codeOf(error) === 'ENOENT'
        ? `${this.#show(this.#command)} exists, but its loader does not. It may be built for another system.`
        : printable(this.#redact(messageOf(error))))
    );
  }

  /** On Windows, what is not found is handed to cmd.exe, so the spawn itself would succeed. */
  beforeSpawn(): string | undefined {
    return this.#isWindows ? (this.#badFolder() ?? this.#badFile() ?? this.missingInterpreter()) : undefined;
  }

  /** Also explains an exit with 127: under `#!/usr/bin/env x` the spawn works, and then `env` fails. */
  missingInterpreter(): string | undefined {
    const script = this.#locate(this.#command);
    if (script === undefined) return undefined;
    const [first, ...rest] = shebangOf(script);
    if (first === undefined) return undefined;
    const isEnv = path.basename(first) === 'env' && (this.#isWindows || this.#locate(first) !== undefined);
    const named = isEnv ? rest.find((word) => !word.startsWith('-') && !word.includes('=')) : first;
    // On Windows, cross-spawn reads the line, and looks for the last part of the path.
    const interpreter = this.#isWindows && named ? path.basename(named.trim()) : named;
    if (interpreter === undefined || this.#locate(interpreter) !== undefined) return undefined;
    const fix = interpreter.endsWith('\r')
      ? 'The script has Windows line ends: save it with LF.'
      : `Install it, or change the script's first line.${this.#searched(interpreter)}`;
    return `The interpreter ${this.#show(interpreter)} of ${this.#show(script)} was not found. ${fix}`;
  }

  #badFolder(): string | undefined {
    const { cwd } = this.#plan;
    const stats = statsOf(cwd);
    if (stats?.isDirectory() && isExecutable(cwd)) return undefined;
    const flaw = !stats ? 'does not exist' : stats.isDirectory() ? 'may not be entered' : 'is not a folder';
    return `Its cwd ${this.#show(cwd)} ${flaw}. Create that folder, or change "cwd".`;
  }

  #badFile(): string | undefined {
    const file = this.#locate(this.#command);
    if (file === undefined) return this.#wholeCommandLine() ?? this.#notFound();
    if (statsOf(file)?.isDirectory()) return `${this.#show(file)} is a folder, not a program.`;
    if (this.#isWindows || isExecutable(file)) return undefined;
    return `${this.#show(file)} is not executable. Run chmod +x on it, or make its interpreter the command.`;
  }

  #wholeCommandLine(): string | undefined {
    const words = this.#redact(this.#command).match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
    const [command, ...args] = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
    if (command === undefined || args.length === 0) return undefined;
    // A path with a space in it is more likely a missing file.
    if (hasFolder(command) && this.#locate(command) === undefined) return undefined;
    const all = maskWords([...args, ...this.#plan.argv.slice(1).map(this.#redact)]);
    const split = `"command": ${quote(command)}, "args": ${quote(all, 1000)}`;
    return `"command" holds a whole command line, and no shell splits it. Write ${split}.`;
  }

  #notFound(): string {
    const command = this.#command;
    return hasFolder(command)
      ? `There is no file ${this.#show(path.resolve(this.#plan.cwd, command))}.`
      : `The command ${this.#show(command)} was not found. Install it, or give its full path.${this.#searched(command)}`;
  }

  #searched(program: string): string {
    if (hasFolder(program)) return '';
    const PATH = this.#isWindows ? windowsVariable(this.#plan, 'PATH') : this.#plan.env.PATH;
    const advice = DESKTOP_PATH.test(PATH ?? '')
      ? ` An app that is started from the Dock lacks your shell's PATH: set PATH in the entry's "env".`
      : '';
    return `${advice} PATH searched: ${PATH === undefined ? `${DEFAULT_PATH} (it has no PATH)` : printable(PATH, 4000)}`;
  }

  /** The file that the system would run, or else one that it passed over. */
  #locate(program: string): string | undefined {
    if (this.#isWindows) return findOnWindows(program, this.#plan);
    const { cwd, env } = this.#plan;
    const folders = hasFolder(program) ? ['.'] : (env.PATH ?? DEFAULT_PATH).split(path.delimiter);
    const files = folders.map((folder) => path.resolve(cwd, folder, program)).filter(statsOf);
    return files.find((file) => statsOf(file)?.isFile() && isExecutable(file)) ?? files[0];
  }

  #show(text: string): string {
    return quote(this.#redact(text), 500);
  }
}

function hasFolder(program: string): boolean {
  return program.includes('/') || program.includes(path.sep);
}

function statsOf(file: string): Stats | undefined {
  try {
    return fs.statSync(file);
  } catch {
    return undefined;
  }
}

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The words after `#!`. A carriage return stays in the last one, as it does for the system. */
function shebangOf(file: string): string[] {
  const head = Buffer.alloc(MAX_SHEBANG_BYTES);
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const text = head.toString('utf8', 0, fs.readSync(descriptor, head));
    return /^#!([^\n]*)/.exec(text)?.[1]?.match(/[^ \t]+/g) ?? [];
  } catch {
    return [];
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}
