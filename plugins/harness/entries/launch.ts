// Reads an entry's command in each of its shapes, and puts other words before it in the same shape.
import { isFile } from '../../../src/app/index.ts';
import { type Fields, isList, isRecord } from '../../../src/base/index.ts';
import { type Edit, moved } from '../edit/edits.ts';
import { masked } from './mask.ts';
import { LeftAlone } from './plan.ts';
import type { FoundEntry, KeyPath } from './tables.ts';

export interface Rewrite {
  readonly edits: readonly Edit[];
  readonly byHand: readonly string[];
}

export interface Launch {
  /** The program and its arguments, with no variable expanded. */
  readonly words: readonly string[];
  /** Returns the edits that put `prefix` in place of the first `count` words. Throws `LeftAlone` if that is unsafe. */
  withPrefix(count: number, prefix: readonly string[]): Rewrite;
}

/** A word that every way of splitting a command line, a shell's too, leaves as it is. */
const PLAIN_WORD = /^[\p{L}\p{N}_./:@+=,-]+$/u;
const VARIABLE = /\$\{[^{}]*\}/g;
/** What only a shell understands: an operator, or a variable that is set before the program. */
const SHELL_SYNTAX = /[&|;<>`\n]|\$\(|^\s*(\w+=|exec\s)/;

/** Returns how an entry starts its server. Throws `LeftAlone` if it starts none, or in a way that is unclear. */
export function launchOf({ path, fields }: FoundEntry): Launch {
  const { command, args } = fields;
  if (isList(command)) {
    if (isList(args) && args.length > 0) throw new LeftAlone('it has arguments in both "command" and "args"');
    return listLaunch([...path, 'command'], command);
  }
  // Zed and Copilot refuse an entry with no `args`, or once did.
  const needsArgs = path[0] === 'context_servers' || fields.type === 'local';
  const [at, holder, key]: [KeyPath, Fields, string] = isRecord(command)
    ? [[...path, 'command'], command, 'path']
    : [path, fields, 'command'];
  const program = holder[key];
  if (typeof program !== 'string' || program.trim() === '') throw new LeftAlone('it has no command');
  const rest = wordsOf(holder.args ?? []);
  if (isWholeLine(program.trim(), rest.length > 0)) return lineLaunch([...at, key], program, rest);
  return splitLaunch(
    { at, holder, key, program, rest, needsArgs },
    (word) => masked([word], fields)[0] !== word,
  );
}

/** opencode's shape: one list of all the words. */
function listLaunch(at: KeyPath, list: readonly unknown[]): Launch {
  const words = wordsOf(list);
  if (!words[0]?.trim()) throw new LeftAlone('it has no command');
  return {
    words,
    withPrefix: (count, prefix) => ({
      edits: [{ splice: at, at: 0, drop: count, add: prefix }],
      byHand: spliceByHand('command', count, prefix),
    }),
  };
}

interface SplitShape {
  readonly at: KeyPath;
  readonly holder: Fields;
  /** The key of `holder` that has the program. */
  readonly key: string;
  readonly program: string;
  readonly rest: readonly string[];
  readonly needsArgs: boolean;
}

/** The usual shape: a program, and `args` beside it. The program's text moves as it was written. */
function splitLaunch(
  { at, holder, key, program, rest, needsArgs }: SplitShape,
  hasSecret: (word: string) => boolean,
): Launch {
  const programAt = [...at, key];
  const argsAt = [...at, 'args'];
  const trimmed = program.trim();
  const words = [trimmed, ...rest];

  function put(count: number, node: string, added: readonly string[]): Edit[] {
    const add = count === 0 ? [...added, program === trimmed ? moved(programAt) : trimmed] : added;
    const args: Edit = isList(holder.args)
      ? { splice: argsAt, at: 0, drop: Math.max(count - 1, 0), add }
      : { set: argsAt, to: add };
    return [args, { set: programAt, to: node }];
  }

  function takeOff(count: number): Edit[] {
    const isAdded = count === rest.length && !needsArgs && mayHaveAddedArgs(holder, at);
    const args: Edit = isAdded ? { remove: argsAt } : { splice: argsAt, at: 0, drop: count, add: [] };
    return [{ set: programAt, to: moved([...argsAt, count - 1]) }, args];
  }

  /** A program that holds a secret is told by its place, since a mask would be pasted as it stands. */
  function byHand(count: number, [node, ...added]: readonly string[]): string[] {
    const own = words[count] ?? '';
    const set = (value: string): string => `Set "${key}" to ${value}.`;
    if (node === undefined)
      return [
        set(hasSecret(own) ? `item ${count} of "args"` : shown([own])),
        ...spliceByHand('args', count, []),
      ];
    if (count > 0) return [set(shown([node])), ...spliceByHand('args', count - 1, added)];
    if (!hasSecret(own)) return [set(shown([node])), ...spliceByHand('args', 0, [...added, own])];
    return [
      `Copy the value of "${key}" to the start of the list "args".`,
      set(shown([node])),
      ...spliceByHand('args', 0, added),
    ];
  }

  return {
    words,
    withPrefix(count, prefix) {
      const [first = ''] = prefix;
      return {
        edits: prefix.length === 0 ? takeOff(count) : put(count, first, prefix.slice(1)),
        byHand: byHand(count, prefix),
      };
    },
  };
}

/**
 * Wrapping adds a missing `args` as the last key, so one that stands anywhere else was there before. In Codex's TOML,
 * tables such as `env` follow the last key.
 */
function mayHaveAddedArgs(holder: Fields, at: KeyPath): boolean {
  const later = Object.values(holder).slice(Object.keys(holder).indexOf('args') + 1);
  return later.length === 0 || (at[0] === 'mcp_servers' && later.every(isRecord));
}

/**
 * A whole command line in `command`. The prefix is typed into the same line, so that the harness splits the server's
 * words exactly as it did before.
 */
function lineLaunch(at: KeyPath, line: string, rest: readonly string[]): Launch {
  const pieces = [...line.matchAll(/(?:"[^"]*"|'[^']*'|\S)+/g)];
  return {
    words: [...pieces.map(([piece]) => piece), ...rest],
    withPrefix(count, prefix) {
      const typed = prefix.map((word) => word.replaceAll(process.getBuiltinModule('node:path').sep, '/'));
      const kept = count === 0 ? 0 : pieces[count]?.index;
      const needsShell = count === 0 && SHELL_SYNTAX.test(line.replace(/"[^"]*"|'[^']*'/g, '_'));
      if (kept === undefined || needsShell || !typed.every((word) => PLAIN_WORD.test(word)))
        throw new LeftAlone('its "command" is a whole command line; put the arguments in "args"');
      const start = typed.map((word) => `${word} `).join('');
      return {
        edits: [{ set: at, to: start + line.slice(kept) }],
        byHand: [
          ...(count > 0 ? ['Delete the start of "command", up to and including "-- ".'] : []),
          ...(start ? [`Type this at the start of "command": ${start}`] : []),
        ],
      };
    },
  };
}

/** Tells `npx -y server` from a path with a space, such as `C:\Program Files\server.exe`. */
function isWholeLine(command: string, hasArgs: boolean): boolean {
  const bare = command.replace(VARIABLE, '_');
  const [first = '', ...others] = bare.split(/\s+/);
  if (/^["']/.test(command)) return true;
  if (others.length === 0 || isFile(command)) return false;
  if (!/[\\/]/.test(first) || isFile(first) || others.some((word) => /^-[-\w]/.test(word))) return true;
  if (hasArgs || /\.(exe|cmd|bat)$/i.test(command)) return false;
  throw new LeftAlone('its "command" has a space and names no file; put any arguments in "args"');
}

function wordsOf(list: unknown): string[] {
  const isWord = (word: unknown): boolean => ['string', 'number', 'boolean'].includes(typeof word);
  if (!isList(list) || !list.every(isWord)) throw new LeftAlone('its arguments are not a list of words');
  return list.map(String);
}

function spliceByHand(key: string, dropped: number, added: readonly string[]): string[] {
  return [
    ...(dropped > 0 ? [`Delete the first ${dropped} items of "${key}".`] : []),
    ...(added.length > 0 ? [`Paste this at the start of the list "${key}": ${shown(added)},`] : []),
  ];
}

function shown(words: readonly string[]): string {
  return words.map((word) => JSON.stringify(word)).join(', ');
}
