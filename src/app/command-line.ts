import { builtin, messageOf, quote, unknownName, UsageError } from '../base/index.ts';
import type { ImpliedValue, OptionDefinition, OptionValues, SketchDefinition } from './sketch.ts';

const { parseArgs } = builtin('node:util');

type Options = Readonly<Record<string, OptionDefinition>>;

/** A parsed command line: the command to run, and what it was given. */
export interface Invocation {
  readonly sketch: SketchDefinition;
  readonly args: readonly string[];
  readonly trailing: readonly string[];
  readonly options: OptionValues;
  /** The options that the app's providers may read. */
  readonly appOptions: OptionValues;
  /** Each of those that was given a value, in order. `appOptions` has only the last value of one that is repeated. */
  readonly valued: readonly (readonly [name: string, value: string])[];
}

/** A program that is one command, so that its command line names none. */
export interface SoleCommand<Mail = unknown> {
  /** The command, less its name, which is the program's. Its options are its own: no provider reads them. */
  readonly sketch: Omit<SketchDefinition<Mail>, 'name'>;
  /** The options of providers that the program offers too, unless it has one of the same name. */
  readonly offers: readonly string[];
  /** Runs in place of the command for `--version`, unless the command has an option of that name. */
  readonly showVersion: SketchDefinition['create'];
}

const VERSION_OPTION: OptionDefinition = { type: 'boolean', short: 'v', summary: 'Show the version' };

/** The commands of an app: parses argv for them, and writes their help. */
export class CommandLine {
  readonly #program: string;
  readonly #version: string | undefined;
  readonly #sketches = new Map<string, SketchDefinition>();
  readonly #shared: Record<string, OptionDefinition> = {
    help: { type: 'boolean', short: 'h', summary: 'Show this help' },
  };

  constructor(program: string, version?: string) {
    this.#version = version;
    this.#program = program;
  }

  addSketch(sketch: SketchDefinition): void {
    if (this.#sketches.has(sketch.name))
      throw new Error(`There already is a command named "${sketch.name}".`);
    this.#sketches.set(sketch.name, sketch);
  }

  addOption(name: string, option: OptionDefinition): void {
    this.#shared[name] = option;
  }

  hasOption(name: string): boolean {
    return Object.hasOwn(this.#shared, name);
  }

  /**
   * Returns what to run, or the text of the help or the version that was asked for.
   *
   * @throws `UsageError` for an unknown command or option, or a missing argument.
   */
  parse(argv: readonly string[]): Invocation | string {
    const loose = parseArgs({ args: [...argv], options: this.#shared, strict: false });
    const [name] = loose.positionals;
    if (name === undefined) {
      if (loose.values.help) return this.#overview();
      if (this.#version !== undefined && (loose.values.version || loose.values.v))
        return `${this.#version}\n`;
      throw new UsageError(`Name a command.\n\n${this.#overview().trimEnd()}`);
    }
    const sketch = this.#sketches.get(name);
    if (!sketch) throw new UsageError(unknownName('command', name, [...this.#sketches.keys()]));
    return this.#parseFor(sketch, { ...sketch.options, ...this.#sharedWith(sketch) }, argv, [sketch.name]);
  }

  /** Like `parse`, for a program that is one command. */
  parseSole({ sketch, offers, showVersion }: SoleCommand, argv: readonly string[]): Invocation | string {
    const own = sketch.options ?? {};
    const offered = Object.entries(this.#shared).filter(([name]) => name === 'help' || offers.includes(name));
    const options = withRoomFor(own, { ...Object.fromEntries(offered), version: VERSION_OPTION });
    const { values } = parseArgs({ args: [...argv], options, strict: false });
    // The version is shown without the arguments that the command needs.
    const chosen =
      values.version && !values.help && !Object.hasOwn(own, 'version')
        ? { ...sketch, usage: undefined, create: showVersion }
        : sketch;
    const parsed = this.#parseFor({ ...chosen, name: this.#program }, options, argv, []);
    if (typeof parsed === 'string') return parsed;
    const isOwn = ([name]: readonly [string, unknown]): boolean => Object.hasOwn(own, name);
    const given = Object.entries(parsed.options);
    return {
      ...parsed,
      options: Object.fromEntries(given.filter(isOwn)),
      appOptions: Object.fromEntries(given.filter((option) => !isOwn(option))),
      valued: parsed.valued.filter((option) => !isOwn(option)),
    };
  }

  /**
   * Returns the values of the option `name`, in order, with those that other options stand for. It returns `undefined`
   * if none of these options was given, or if the command reads `name` itself.
   */
  async valuesFor(name: string, { sketch, valued }: Invocation): Promise<ImpliedValue[] | undefined> {
    const { readsItself = [], findsFiles } = sketch;
    if (findsFiles === false || readsItself.includes(name)) return undefined;
    const shared = this.#sharedWith(sketch);
    const given = valued.filter(([option]) => option === name || shared[option]?.standsFor?.option === name);
    const values: ImpliedValue[] = [];
    const done = new Set(readsItself);
    for (const [option, value] of given) {
      const standsFor = shared[option]?.standsFor;
      if (!standsFor) values.push({ value });
      else if (!done.has(option)) {
        done.add(option);
        values.push(
          ...(await standsFor.values(given.flatMap(([each, word]) => (each === option ? [word] : [])))),
        );
      }
    }
    return given.length > 0 ? values : undefined;
  }

  /** An option that is only short for another leaves its name to a command that has an option of that name. */
  #sharedWith({ options = {} }: SketchDefinition): Options {
    return Object.fromEntries(
      Object.entries(this.#shared).filter(
        ([name, { standsFor }]) => !standsFor || !Object.hasOwn(options, name),
      ),
    );
  }

  /** `words` are those at the start of `argv` that name the command. */
  #parseFor(
    sketch: SketchDefinition,
    options: Options,
    argv: readonly string[],
    words: readonly string[],
  ): Invocation | string {
    const usage = `Usage: ${[this.#program, ...words, sketch.usage, '[options]'].filter(Boolean).join(' ')}`;
    const loose = parseArgs({ args: [...argv], options, strict: false, tokens: true });
    if (loose.values.help && loose.positionals.length - words.length < (sketch.helpsFrom ?? Infinity)) {
      const summary = sketch.summary ? `${sketch.summary}\n\n` : '';
      return `${usage}\n\n${summary}Options:\n${optionLines(options)}`;
    }
    try {
      for (const token of loose.tokens) {
        if (token.kind !== 'option' || Object.hasOwn(options, token.name)) continue;
        const known = Object.keys(options).map((each) => `--${each}`);
        throw new Error(unknownName('option', token.rawName, known));
      }
      const { values, positionals } = parseArgs({ args: [...argv], options, allowPositionals: true });
      const args = positionals.slice(words.length);
      const missing = sketch.usage?.replace(/\[.*\]/, '').match(/<[^>]+>/g)?.[args.length];
      if (missing) throw new Error(`Missing ${missing}.`);
      const trailing = argv.includes('--') ? argv.slice(argv.indexOf('--') + 1) : [];
      const valued = loose.tokens.flatMap((token) =>
        token.kind === 'option' && token.value !== undefined ? [[token.name, token.value] as const] : [],
      );
      return { sketch, args, trailing, options: values, appOptions: values, valued };
    } catch (error) {
      throw new UsageError(`${messageOf(error)}\n${usage}`);
    }
  }

  #overview(): string {
    const commands = [...this.#sketches.values()].map(({ name, usage = '', summary = '' }) => ({
      term: `${name} ${usage}`,
      summary,
    }));
    const usage = `Usage: ${this.#program} <command> [options]`;
    const options = { ...this.#shared };
    if (this.#version !== undefined) options.version = VERSION_OPTION;
    return `${usage}\n\nCommands:\n${columns(commands)}\nOptions:\n${optionLines(options)}`;
  }
}

/** Throws a `UsageError` if the command was given more than `most` arguments. */
export function refuseExtra({ args }: Pick<Invocation, 'args'>, most: number): void {
  if (args.length > most) throw new UsageError(`Unexpected argument ${quote(args[most])}. See --help.`);
}

/** Returns `own` and `added` together. A name or a letter that both have stays with `own`. */
function withRoomFor(own: Options, added: Options): Options {
  const letters = Object.values(own).map(({ short }) => short);
  const all = { ...own };
  for (const [name, { short, ...option }] of Object.entries(added)) {
    all[name] ??= short === undefined || letters.includes(short) ? option : { ...option, short };
  }
  return all;
}

function optionLines(options: Options): string {
  return columns(
    Object.entries(options).map(([name, { type, short, value = 'VALUE', summary = '' }]) => ({
      term: `${short ? `-${short}, ` : ''}--${name}${type === 'string' ? ` ${value}` : ''}`,
      summary,
    })),
  );
}

function columns(rows: readonly { term: string; summary: string }[]): string {
  const width = Math.max(...rows.map(({ term }) => term.length));
  return rows.map(({ term, summary }) => `${`  ${term.padEnd(width)}  ${summary}`.trimEnd()}\n`).join('');
}
