import type { Writable } from 'node:stream';
import type { Loop } from '../loop/index.ts';
import type { App } from './app.ts';

/** A running command: `boot`, then a `frame` for each batch of mail until it stops, then `shutdown`. */
export interface Sketch<Mail = unknown> {
  /**
   * The most frames a second. The variable `SKETCH_REFRESH_RATE` overrides it.
   *
   * @default Infinity
   */
  refreshRate?: number;
  /** Starts the work. If it throws, the command exits with 1. */
  boot?(): void | Promise<void>;
  /** Called with all the mail since the last frame. Never called with none, nor before `boot` has finished. */
  frame?(mail: readonly Mail[]): void;
  /** Cleans up. Called exactly once, even if `boot` threw or has not finished. */
  shutdown?(): void | Promise<void>;
}

/** An option as `util.parseArgs` takes it, and its line in `--help`. */
export interface OptionDefinition {
  /** Whether the option takes a value (`'string'`) or is a flag (`'boolean'`). */
  type: 'string' | 'boolean';
  /** One letter that stands for the option, such as `'v'` for `-v`. */
  short?: string;
  /**
   * Whether the option may be repeated. Its value is then an array.
   *
   * @default false
   */
  multiple?: boolean;
  /** The value when the option is not given. */
  default?: string | boolean | string[] | boolean[];
  /** The option's description in `--help`. */
  summary?: string;
  /**
   * What stands for the value in `--help`, such as `FILE`.
   *
   * @default 'VALUE'
   */
  value?: string;
  /** @internal Makes an option of the app short for values of another. `values` gets all that it was given. */
  standsFor?: {
    readonly option: string;
    values(given: readonly string[]): Promise<ImpliedValue[]>;
  };
}

/** A value of an option, which the user gave or another option stands for. */
export interface ImpliedValue {
  readonly value: string;
  /** The word on the command line that led to it. It is absent if the user gave the value itself. */
  readonly impliedBy?: string;
}

/** The options on a command line, by their long names. */
export type OptionValues = Readonly<Record<string, string | boolean | (string | boolean)[] | undefined>>;

/** What a sketch's `create` is called with. */
export interface SketchContext<Mail = unknown> {
  /** The app, which has booted. */
  readonly app: App;
  /** The app's loop. Mail posted to it reaches the sketch's `frame`. */
  readonly loop: Loop<Mail>;
  /** The arguments after the command's name, without the options. */
  readonly args: readonly string[];
  /** The arguments that came after `--`. They are at the end of `args` too. */
  readonly trailing: readonly string[];
  /** The options that were given or have a default, by their long names. */
  readonly options: OptionValues;
  /** The real stdout. With `ownsStdout`, nothing else reaches it. */
  readonly stdout: Writable;
  /** Ends the command with `exitCode`, which is 0 by default. Only the first call counts. */
  readonly stop: (exitCode?: number) => void;
}

/**
 * A command, as `app.sketch` takes it.
 *
 * @example
 * app.sketch({ name: 'hello', create: ({ stop }) => ({ boot: () => stop() }) });
 */
export interface SketchDefinition<Mail = unknown> {
  /** The word that runs the command. No two commands of an app may share it. */
  readonly name: string;
  /** The command's description in `--help`. */
  readonly summary?: string;
  /** The arguments as `--help` shows them, such as `<file> [line]`. Each `<word>` outside brackets must be given. */
  readonly usage?: string;
  /** The command's options, by their long names. Any other option is refused. */
  readonly options?: Readonly<Record<string, OptionDefinition>>;
  /**
   * Keeps stdout for the sketch. Whatever else is printed, even by a config file as it loads, goes to stderr.
   *
   * @default false
   */
  readonly ownsStdout?: boolean;
  /**
   * With `false`, the app reads no `.env` and looks for no config file when it runs this command. That suits a command
   * which is started in folders whose files nobody has checked.
   *
   * @default true
   */
  readonly findsFiles?: boolean;
  /**
   * @internal The options of the app that the command reads itself, so that `app.valuesFor()` leaves them out. With
   * `findsFiles: false` it leaves out all.
   */
  readonly readsItself?: readonly string[];
  /** @internal With this many arguments or more, `--help` is left to the sketch, as its option `help`. */
  readonly helpsFrom?: number;
  /** Returns the sketch. Called once the app has booted. */
  create(context: SketchContext<Mail>): Sketch<Mail> | Promise<Sketch<Mail>>;
}
