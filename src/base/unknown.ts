// Ways to look at a value of unknown type.

/** An object whose values have not been checked. */
export type Fields = Record<string, unknown>;

/** Returns whether `value` is an object other than `null` or an array. */
export function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Like `Array.isArray`, but the items are `unknown` and not `any`. */
export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

/** Returns whether `value` is an array that holds only strings. */
export function isStrings(value: unknown): value is string[] {
  return isList(value) && value.every((item) => typeof item === 'string');
}

/** Returns whether `value` is a promise, or an object with a `then` method like one. */
export function isThenable<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  // V8 caches a read for objects of any number of shapes, but not an `in`.
  return isObject(value) && typeof value.then === 'function';
}

function isObject(value: unknown): value is { then?: unknown } {
  return typeof value === 'object' && value !== null;
}

/** Returns `value` if it is an object, and an empty object otherwise. */
export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

/** Returns the message of whatever was thrown, even if that is no `Error`. */
export function messageOf(error: unknown): string {
  if (typeof error === 'string') return error;
  // Node's error for a host with several addresses has no message of its own.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  const { message } = fieldsOf(error);
  return typeof message === 'string' ? message : process.getBuiltinModule('node:util').inspect(error);
}

/** Returns the stack of whatever was thrown, or its message if it has none. */
export function stackOf(error: unknown): string {
  return (error instanceof Error && error.stack) || messageOf(error);
}

/** Returns `error` if it is an `Error`, and otherwise a new one that has it as `cause`. */
export function toError(error: unknown): Error {
  return error instanceof Error ? error : new Error(messageOf(error), { cause: error });
}

/** Returns an error's `code`, such as `'ENOENT'`, if it has one. */
export function codeOf(error: unknown): unknown {
  return fieldsOf(error).code;
}

/** Returns words such as "a string" or "an array", for an error that must not show the value itself. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (isList(value)) return 'an array';
  if (value === '') return 'an empty string';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}
