import type { Writable } from 'node:stream';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import {
  builtin,
  ConfigError,
  defaultLogger,
  ExplainedError,
  ignore,
  kindOf,
  type Logger,
  quote,
  stackOf,
  UsageError,
  writeStderr,
} from '../base/index.ts';
import { type Clock, Loop } from '../loop/index.ts';
import { CommandLine, type Invocation, type SoleCommand } from './command-line.ts';
import { findConfigFile, readConfigFile } from './config/config-file.ts';
import { anObject, type Layer, Settings } from './config/settings.ts';
import { check, text } from './config/values.ts';
import { exitSoon } from './exit.ts';
import { type Provider, Providers } from './providers.ts';
import { runSketch } from './run-sketch.ts';
import type { ImpliedValue, OptionDefinition, OptionValues, SketchDefinition } from './sketch.ts';
import { claimStdout } from './stdout-guard.ts';
import { isFile, readEnvFile } from './text-file.ts';

const { existsSync } = builtin('node:fs');
const paths = builtin('node:path');

/** The options of `new App()`. */
export interface AppOptions {
  /** The folder of the config files and `.env`. Usually `import.meta.dirname`. */
  root: string;
  /**
   * Values that are laid over the config files, by the config's name: `{ mcp, stdio, http }`, or a
   * provider's own.
   */
  config?: Readonly<Record<string, object | undefined>>;
  /** Files to read instead of `<name>.config.*`, by name, relative to the root. */
  configFiles?: Readonly<Record<string, string | undefined>>;
  /**
   * Where the app and its providers log. `console` and pino fit.
   * @default warnings and errors go to stderr
   */
  logger?: Logger;
  /**
   * The clock of `app.loop`, which a test may replace.
   * @default the system's clock
   */
  clock?: Clock;
  /**
   * The program's name in `--help`.
   * @default the script's file name
   */
  name?: string;
  /** @internal What `--version` prints. */
  version?: string;
  /** @internal With `false`, it reads no `.env` and only the config files that `configFiles` names. */
  findsFiles?: boolean;
}

/** A class, which names the service that is an instance of it. */
type ServiceClass<T> = abstract new (...args: never[]) => T;

/**
 * A host for providers: a command line with `run()`, or embedded with `boot()` and `close()`.
 *
 * @example
 * const app = new App({ root: import.meta.dirname });
 * app.register(stdioProvider());
 * await app.run(process.argv.slice(2));
 */
export class App {
  /** The absolute path of the folder that holds the config files and `.env`. */
  readonly root: string;
  /** Where the app and its providers log. */
  readonly logger: Logger;
  /** The loop that the app's providers and commands share. */
  readonly loop: Loop;
  /** @internal Whether it looks in its root for files that it was not given. A command may turn that off. */
  findsFiles: boolean;
  /** @internal The options of the running command. */
  options: OptionValues = {};
  readonly #given: AppOptions;
  readonly #providers = new Providers();
  readonly #commandLine: CommandLine;
  readonly #services = new Map<ServiceClass<unknown>, () => unknown>();
  readonly #values = new Map<string, Promise<ImpliedValue[] | undefined>>();
  #invocation: Invocation | undefined;
  #booting: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  /**
   * Makes an app with no providers. Nothing is read until it boots.
   * @throws If `root` is missing or empty.
   */
  constructor(options: AppOptions) {
    this.#given = options;
    this.root = paths.resolve(check('new App(): root', options.root, text));
    this.findsFiles = options.findsFiles ?? true;
    this.logger = options.logger ?? defaultLogger;
    this.loop = new Loop({ clock: options.clock, onError: (error) => this.logger.error(stackOf(error)) });
    this.#commandLine = new CommandLine(
      options.name ?? paths.basename(process.argv[1] ?? 'app'),
      options.version,
    );
  }

  /**
   * Adds a provider, and those that it `requires`. A second provider of the same name is ignored.
   *
   * @example
   * app.register(stdioProvider()).register(httpProvider());
   */
  register(provider: Provider): this {
    this.#providers.add(provider);
    return this;
  }

  /**
   * Offers a service under its class. `create` runs once, at the first `get`.
   *
   * @example
   * app.provide(Store, () => new Store());
   */
  provide<T>(service: ServiceClass<T>, create: (app: App) => T): this {
    this.#services.set(service, () => {
      const instance = create(this);
      this.#services.set(service, () => instance);
      return instance;
    });
    return this;
  }

  /**
   * Returns the service that a provider offered under this class.
   * @throws If nothing provides it, as before the app has booted.
   *
   * @example
   * const clients = app.get(ClientManager);
   */
  get<T>(service: ServiceClass<T>): T;
  get(service: ServiceClass<unknown>): unknown {
    const create = this.#services.get(service);
    if (create) return create();
    throw new Error(`Nothing provides ${service.name}. Register its provider, then await app.boot().`);
  }

  /**
   * Adds a command for `run()`. Call it before `run()`, or in a provider's `register`.
   *
   * @example
   * app.sketch({ name: 'hello', create: () => ({ boot: () => console.log('Hello') }) });
   */
  sketch<Mail>(definition: SketchDefinition<Mail>): this;
  sketch(definition: SketchDefinition): this {
    this.#commandLine.addSketch(definition);
    return this;
  }

  /** @internal Adds an option to every command. */
  option(name: string, option: OptionDefinition): this {
    this.#commandLine.addOption(name, option);
    return this;
  }

  /** @internal Returns every value that the command line has for an option, in order. */
  optionValues(name: string): string[] {
    return (this.#invocation?.valued ?? []).filter(([option]) => option === name).map(([, value]) => value);
  }

  /** @internal Whether `option()` has added this option. */
  hasOption(name: string): boolean {
    return this.#commandLine.hasOption(name);
  }

  /** @internal Like `optionValues`, with the values that other options stand for. They are worked out once. */
  async valuesFor(name: string): Promise<ImpliedValue[] | undefined> {
    if (this.#invocation && !this.#values.has(name))
      this.#values.set(name, this.#commandLine.valuesFor(name, this.#invocation));
    return this.#values.get(name);
  }

  /** @internal The file that holds the config called `name`. */
  configFile(name: string): string | undefined {
    const named = entryOf(this.#given.configFiles, name);
    if (named !== undefined) return paths.resolve(this.root, named);
    return this.findsFiles ? findConfigFile(this.root, name) : undefined;
  }

  /** @internal The config called `name`: its file, or `fromFiles` in its place, under what the app was given. */
  async settings(name: string, ...fromFiles: (Layer | undefined)[]): Promise<Settings> {
    return new Settings(
      await this.#layers(
        name,
        fromFiles.filter((file) => file !== undefined),
      ),
    );
  }

  /**
   * Reads a provider's own config: `<name>.config.*` in the root, or the file that `configFiles` names,
   * merged deeply under `new App({ config })`. Resolves to the output of `schema`, which is any Standard
   * Schema and supplies the defaults. Call it in `boot` or later, when `.env` has been loaded.
   * @throws If the file cannot be read or the schema refuses it. The error names the file and the key, and
   * hides the values.
   *
   * @example
   * const { port } = await app.config('metrics', z.strictObject({ port: z.number().default(9090) }));
   */
  async config<Output>(name: string, schema: StandardSchemaV1<unknown, Output>): Promise<Output> {
    if (typeof name !== 'string' || !/^\w[\w.-]*$/.test(name)) {
      throw new TypeError(
        `app.config() takes a name of letters, digits, "_", "-" and ".", not ${quote(name)}.`,
      );
    }
    if (typeof schema?.['~standard']?.validate !== 'function') {
      throw new TypeError(`app.config() takes a Standard Schema, such as one of Zod, not ${kindOf(schema)}.`);
    }
    const layers = await this.#layers(name);
    if (entryOf(this.#given.config, name) === undefined) layers.pop();
    const { checkLayers } = await import('./config/schema-config.ts');
    return checkLayers(layers, schema, `${paths.join(this.root, name)}.config.ts (there is no such file)`);
  }

  /**
   * Loads `.env` and boots the providers. A second call has the outcome of the first.
   * @throws What a provider threw, once the others have been shut down; or if the app is closed.
   *
   * @example
   * await app.register(stdioProvider()).boot();
   */
  boot(): Promise<void> {
    if (this.#closing) return Promise.reject(new Error('This app is closed. Make a new one.'));
    return (this.#booting ??= this.#boot());
  }

  /**
   * Runs the command in `argv`, closes the app, and resolves to the exit code. The process then exits with
   * that code. A failure is printed on stderr, not thrown.
   *
   * @example
   * await app.run(process.argv.slice(2));
   */
  run(argv: readonly string[]): Promise<number> {
    return this.#run(() => this.#commandLine.parse(argv));
  }

  /** @internal Like `run`, for a program that is one command. */
  runSole<Mail>(command: SoleCommand<Mail>, argv: readonly string[]): Promise<number>;
  runSole(command: SoleCommand, argv: readonly string[]): Promise<number> {
    return this.#run(() => this.#commandLine.parseSole(command, argv));
  }

  /**
   * Shuts the providers down, in reverse order. A second call has the outcome of the first.
   * @throws What a provider's `shutdown` threw, once all have run.
   */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  /** Closes the app at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #run(parse: () => Invocation | string): Promise<number> {
    let stdout: Writable = process.stdout.on('error', ignore);
    let exitCode = 0;
    try {
      await this.#providers.register(this);
      const parsed = parse();
      if (typeof parsed === 'string') {
        stdout.write(parsed);
      } else {
        const { sketch, appOptions, valued: _valued, ...given } = parsed;
        if (sketch.ownsStdout) stdout = claimStdout();
        if (sketch.findsFiles === false) this.findsFiles = false;
        this.options = appOptions;
        this.#invocation = parsed;
        exitCode = await runSketch(sketch, { ...given, app: this, loop: this.loop, stdout });
      }
    } catch (error) {
      exitCode = report(error);
    }
    await this.close().catch((error: unknown) => (exitCode = Math.max(report(error), exitCode)));
    await exitSoon(exitCode, this.loop, stdout);
    return exitCode;
  }

  /** Returns the config's file, if it has one, and always last what the app was given. */
  async #layers(name: string, fromFiles: readonly Layer[] = []): Promise<Layer[]> {
    const path = fromFiles.length > 0 ? undefined : this.configFile(name);
    const files = path === undefined ? fromFiles : [await readConfigFile(path)];
    const source = `new App({ config: { ${name} } })`;
    const values = check(source, entryOf(this.#given.config, name) ?? {}, anObject);
    return [...files, { source, values }];
  }

  async #boot(): Promise<void> {
    if (!existsSync(this.root)) throw new ConfigError(`The root ${this.root} does not exist.`);
    const envFile = paths.join(this.root, '.env');
    if (this.findsFiles && isFile(envFile)) {
      for (const [name, value] of Object.entries(await readEnvFile(envFile))) process.env[name] ??= value;
    }
    try {
      await this.#providers.boot(this);
    } catch (error) {
      await this.#providers.shutdown(this).catch((later: unknown) => this.logger.error(stackOf(later)));
      throw error;
    }
  }

  async #close(): Promise<void> {
    await this.#booting?.catch(ignore);
    await this.#providers.shutdown(this);
  }
}

/** A config may have the name of something that every object inherits, such as `constructor`. */
function entryOf<T>(byName: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return byName && Object.hasOwn(byName, name) ? byName[name] : undefined;
}

function report(error: unknown): number {
  writeStderr(`${error instanceof ExplainedError ? error.message : stackOf(error)}\n`);
  return error instanceof UsageError ? 2 : 1;
}
