// Decides what `mcp:wrap` and `mcp:unwrap` do to each entry of a file.
import { commandLine, type Fields, fieldsOf } from '../../../src/base/index.ts';
import { type Launch, launchOf } from './launch.ts';
import type { Launcher } from './launcher.ts';
import { masked } from './mask.ts';
import { LeftAlone, type Plan } from './plan.ts';
import { hasRelay, isWatching, prefixOf, relayWords } from './relay-words.ts';
import { entriesIn, type FoundEntry } from './tables.ts';
import { variablesOf } from './variables.ts';

const { isDeepStrictEqual } = process.getBuiltinModule('node:util');

export interface WrapOptions {
  readonly launcher: Launcher;
  /** Returns whether the entry of this name is shared. Without it, each entry stays as shared as it is. */
  readonly isShared?: (name: string) => boolean;
}

type Decision = Omit<Plan, 'name' | 'project'>;

const OWN_RELAY = 'it has a relay that mcp:wrap did not write';

/** The keys under which a harness does more with a command than start it here, each with its reason. */
const UNSAFE: readonly (readonly [applies: (entry: Fields) => boolean, reason: string])[] = [
  [
    (entry) => entry.experimental_environment === 'remote' || entry.remote === true,
    'it runs on another machine, which may not have wakeloop',
  ],
  [(entry) => entry.sandboxEnabled === true, "it runs in the editor's sandbox"],
  [(entry) => Boolean(fieldsOf(entry.dev).debug), "the editor's debugger needs its own command"],
  [
    (entry) => Boolean(fieldsOf(entry.dev).watch),
    'it is in development, and kept lists would hide its changes',
  ],
];

/** Returns what wrapping does to each entry of the file at `file`, whose content is `values`. */
export function planWrap(file: string, values: Fields, { launcher, isShared }: WrapOptions): Promise<Plan[]> {
  return planEach(file, values, async (entry) => {
    const { name, fields } = entry;
    if (isRemote(fields)) throw new LeftAlone('it is a remote server');
    for (const [applies, reason] of UNSAFE) if (applies(fields)) throw new LeftAlone(reason);
    const launch = launchOf(entry);
    const old = prefixOf(launch.words);
    const count = old?.words.length ?? 0;
    const server = launch.words.slice(count);
    if (old?.hasOtherOptions || hasRelay(server)) throw new LeftAlone(OWN_RELAY);
    if (isWatching(server)) throw new LeftAlone('mcp:cli --watch already supervises it');
    const shares = isShared?.(name) ?? old?.isShared ?? false;
    const prefix = relayWords(launcher, shares, await variablesOf(fields, file));
    if (old && isSame(old.words, prefix)) return unchanged(`already wrapped${shares ? ' and shared' : ''}`);
    return rewritten(old ? 'updated' : 'wrapped', entry, launch, count, prefix);
  });
}

/** Returns what unwrapping does to each entry of the file at `file`, whose content is `values`. */
export function planUnwrap(file: string, values: Fields): Promise<Plan[]> {
  return planEach(file, values, (entry) => {
    if (!hasRelay([JSON.stringify([entry.fields.command, entry.fields.args])]))
      return unchanged('not wrapped');
    const launch = launchOf(entry);
    const prefix = prefixOf(launch.words);
    if (!prefix) throw new LeftAlone(OWN_RELAY);
    return rewritten('unwrapped', entry, launch, prefix.words.length, []);
  });
}

function planEach(
  file: string,
  values: Fields,
  decide: (entry: FoundEntry) => Decision | Promise<Decision>,
): Promise<Plan[]> {
  return Promise.all(
    entriesIn(file, values).map(async (entry): Promise<Plan> => {
      const { name, project } = entry;
      try {
        return { name, project, ...(await decide(entry)) };
      } catch (error) {
        if (!(error instanceof LeftAlone)) throw error;
        return { name, project, outcome: 'skipped', detail: error.message, edits: [], byHand: [] };
      }
    }),
  );
}

function rewritten(
  outcome: Plan['outcome'],
  { fields }: FoundEntry,
  launch: Launch,
  count: number,
  prefix: readonly string[],
): Decision {
  // The paths of Node and wakeloop are the same for every entry, so they are left out.
  const detail = commandLine([
    ...prefix.slice(Math.max(0, prefix.indexOf('mcp:relay'))),
    ...masked(launch.words.slice(count), fields),
  ]);
  return { outcome, detail, ...launch.withPrefix(count, prefix) };
}

function unchanged(detail: string): Decision {
  return { outcome: 'unchanged', detail, edits: [], byHand: [] };
}

/** In a whole command line, a Windows path is typed with `/`. */
function isSame(one: readonly string[], other: readonly string[]): boolean {
  const slashed = (words: readonly string[]): string[] => words.map((word) => word.replaceAll('\\', '/'));
  return isDeepStrictEqual(slashed(one), slashed(other));
}

/** An entry with both a command and an address counts as remote, unless its type says otherwise. */
function isRemote(entry: Fields): boolean {
  const type = [entry.type, entry.transportType, entry.transport].find(
    (each) => typeof each === 'string' && each,
  );
  if (typeof type === 'string' && /stdio|local/i.test(type.normalize('NFKC'))) return false;
  return [entry.url, entry.serverUrl, entry.httpUrl, entry.socket].some(Boolean);
}
