import ms from 'ms';
import type { Duration } from '../../../src/index.ts';
import { fieldsOf, isFields } from '../fields.ts';

const { inspect } = process.getBuiltinModule('node:util');

/** Where tasks are kept. A Keyv fits. Each method may return a promise, and has 5 seconds to settle it. */
export interface TaskStore {
  /** Returns the text that was last set for `key`, or `undefined`. */
  get(key: string): unknown;
  /** Keeps `value` for `ttl` milliseconds. Writes to one key must take effect in the order of the calls. */
  set(key: string, value: string, ttl: number): unknown;
  /** Forgets `key`. */
  delete(key: string): unknown;
}

/** Which calls become tasks, and where those are kept. */
export interface TasksOptions {
  /**
   * Patterns for the tools whose calls may become tasks. `*` stands for any characters.
   * @default '*'
   */
  tools?: string | readonly string[];
  /**
   * Patterns for the tools that a client without the extension may not call. They need not be in `tools` too.
   * @default []
   */
  required?: string | readonly string[];
  /**
   * How long a call runs before it becomes a task. It counts anew once the client has answered a question.
   * @default '5s'
   */
  after?: Duration;
  /**
   * How long a task may run, and how long its outcome is kept after that.
   * @default '1h'
   */
  ttl?: Duration;
  /**
   * Where tasks are kept. Processes that share a store answer for each other's tasks.
   * @default this process's memory, up to 100 MB or 10,000 tasks
   */
  store?: TaskStore;
}

export interface Settings {
  readonly tools: readonly string[];
  readonly required: readonly string[];
  readonly after: number;
  readonly ttl: number;
  readonly store: TaskStore | undefined;
}

const KEYS = ['tools', 'required', 'after', 'ttl', 'store'];
/** A timer of Node's cannot wait much longer. */
const LONGEST = 24 * 86_400_000;

export function readOptions(options: TasksOptions): Settings {
  const given: unknown = options;
  if (!isFields(given)) throw new TypeError(`tasks() takes an object of options, not ${inspect(given)}.`);
  const unknown = Object.keys(given).find((key) => !KEYS.includes(key));
  if (unknown) throw new TypeError(`tasks() has no option "${unknown}". It has ${KEYS.join(', ')}.`);
  const { tools = '*', required = [], after = '5s', ttl = '1h', store } = options;
  // The value is not shown, since it may be a URL with a password.
  if (
    store !== undefined &&
    !['get', 'set', 'delete'].every((key) => typeof fieldsOf(store)[key] === 'function')
  )
    throw new TypeError('The "store" of tasks() must have get, set and delete, as a Keyv has.');
  return {
    tools: patterns('tools', tools),
    required: patterns('required', required),
    after: milliseconds('after', after, 0),
    ttl: milliseconds('ttl', ttl, 1),
    store,
  };
}

function patterns(key: string, value: unknown): string[] {
  const list: unknown[] = [value].flat();
  if (list.every((each) => typeof each === 'string')) return list;
  throw new TypeError(`The "${key}" of tasks() must be a pattern or a list of them, not ${inspect(value)}.`);
}

function milliseconds(key: string, value: unknown, least: number): number {
  const read = isSpelled(value) ? ms(value) : value;
  if (typeof read === 'number' && read >= least && read <= LONGEST) return Math.ceil(read);
  throw new TypeError(
    `The "${key}" of tasks() must be a time from ${least} ms to 24 days, such as 500 or '5s', not ${inspect(value)}.`,
  );
}

/** `ms` throws for an empty string, and returns `undefined` for any other that it cannot read. */
function isSpelled(value: unknown): value is ms.StringValue {
  return typeof value === 'string' && value !== '';
}
