import { builtin, fieldsOf } from '../../../src/base/index.ts';

/** How many values of one `auth` are compared. An object past that is equal only to itself. */
const MAX_VALUES = 10_000;
/** Private fields cannot be listed, so they are looked for in a class's source, as written or as compiled. */
const PRIVATE_STATE = /\.#[^\s(;,.=)]+[\s;,.=)]|\.[gs]et\(this\b|private(Field|Add)/i;

/** The accessors of these show only what `contentsOf` reads. */
const COLLECTED = new Set<object>([Map.prototype, Set.prototype, RegExp.prototype]);

const marks = new WeakMap<object, string>();
const symbolMarks = new Map<symbol, string>();
const openClasses = new WeakMap<object, boolean>();

/**
 * Names who is calling, from what the transport's `authenticate` returned: its `sub`, `id` or `subject`, with
 * its `iss` if it has one, or else all of it.
 * Two callers get the same name only if they are certain to be the same, so an object that does not
 * show all its state is equal only to itself.
 */
export function callerOf(auth: unknown): string | undefined {
  if (!canName(auth) && typeof auth !== 'function') return undefined;
  const { sub, id, subject, iss } = fieldsOf(auth);
  const claim = [sub, id, subject].find(canName);
  if (claim === undefined) return nameOf(auth);
  const name = nameOf(textOfId(claim) ?? claim);
  // A subject is unique only among those of one issuer.
  return canName(iss) ? JSON.stringify([nameOf(textOfId(iss) ?? iss), name]) : name;
}

function nameOf(identity: unknown): string {
  if (typeof identity === 'string') return identity;
  if (typeof identity === 'number' || typeof identity === 'bigint') return String(identity);
  // The data may hold a token, and a caller's name may be logged.
  const hash = builtin('node:crypto').createHash('sha256');
  return hash.update(describe(identity, [], { left: MAX_VALUES })).digest('base64url');
}

/** An empty claim, a flag or a method is the same for everyone. */
function canName(value: unknown): boolean {
  if (typeof value === 'boolean' || typeof value === 'function') return false;
  return value !== undefined && value !== null && value !== '' && !Number.isNaN(value);
}

/** An id that hides its state, as a database's may, is known by the text that its class writes for it. */
function textOfId(id: unknown): string | undefined {
  if (typeof id !== 'object' || id === null || contentsOf(id)) return undefined;
  const write = ['toHexString', 'toJSON', 'toString']
    .map((name): unknown => Reflect.get(id, name))
    .find((method) => typeof method === 'function' && method !== Object.prototype.toString);
  const text: unknown = typeof write === 'function' ? write.call(id) : undefined;
  return typeof text === 'string' && /^[^[]/.test(text) ? text : undefined;
}

/** Returns a text that two values share only if they are equal throughout. */
function describe(value: unknown, parents: readonly object[], budget: { left: number }): string {
  budget.left--;
  if (typeof value === 'function') return markOf(value);
  if (typeof value === 'symbol') return markOfSymbol(value);
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return `${typeof value} ${String(value)}`;
  if (parents.includes(value)) return `parent ${parents.indexOf(value)}`;
  const contents = budget.left > 0 && parents.length < 100 ? contentsOf(value) : undefined;
  if (!contents) return markOf(value);
  const path = [...parents, value];
  const parts = contents.map((pair) => pair.map((each) => describe(each, path, budget)).join(':'));
  const maker: unknown = Object.getPrototypeOf(value)?.constructor;
  return `${typeof maker === 'function' ? maker.name : 'Object'}{${parts.toSorted().join()}}`;
}

/** Returns all the state of an object, in no order, or `undefined` if some of it may be hidden. */
function contentsOf(value: object): unknown[][] | undefined {
  if (isProxy(value)) return undefined;
  if (value instanceof URL) return [[value.href]];
  if (ArrayBuffer.isView(value))
    return [[Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('hex')]];
  const prototype: object | null = Object.getPrototypeOf(value);
  if (!isOpen(prototype)) return undefined;
  const own = Reflect.ownKeys(value).map((key): unknown[] => [key, Reflect.get(value, key)]);
  if (value instanceof Date) return [...own, [value.getTime()]];
  if (value instanceof RegExp) return [[String(value)]];
  if (value instanceof Map || value instanceof Set) return [...own, ...value.entries()];
  return own.length > 0 || prototype === null || prototype === Object.prototype ? own : undefined;
}

/** Whether instances of this prototype keep their state in their own properties. */
function isOpen(prototype: object | null): boolean {
  if (prototype === null || prototype === Object.prototype) return true;
  const open =
    openClasses.get(prototype) ??
    (!isProxy(prototype) &&
      Object.hasOwn(prototype, 'constructor') &&
      !hasAccessor(prototype) &&
      !PRIVATE_STATE.test(String(prototype.constructor)) &&
      isOpen(Object.getPrototypeOf(prototype)));
  openClasses.set(prototype, open);
  return open;
}

function isProxy(value: object): boolean {
  return builtin('node:util').types.isProxy(value);
}

/** An accessor may read state that is kept elsewhere, and to call it could have effects. */
function hasAccessor(prototype: object): boolean {
  return (
    !COLLECTED.has(prototype) &&
    Reflect.ownKeys(prototype).some((key) => 'get' in { ...Object.getOwnPropertyDescriptor(prototype, key) })
  );
}

function markOf(value: object): string {
  const mark = marks.get(value) ?? crypto.randomUUID();
  marks.set(value, mark);
  return mark;
}

/** Node 20's types allow no symbol as a weak key, so only the first symbols are remembered. */
function markOfSymbol(value: symbol): string {
  const mark = symbolMarks.get(value) ?? crypto.randomUUID();
  if (symbolMarks.size < MAX_VALUES) symbolMarks.set(value, mark);
  return mark;
}
