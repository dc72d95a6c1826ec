// Looks a harness up, by its name or by one of its files.
import { type Fields, quote, unknownName, UsageError } from '../../../src/base/index.ts';
import { foldersOf, type Machine, thisMachine } from './machine.ts';
import { type Launch, TABLE } from './table.ts';

const paths = process.getBuiltinModule('node:path');

/** A program that starts MCP servers from a config file of its own. */
export interface Harness {
  /** What `--harness` takes. */
  readonly name: string;
  /** What its makers call it. */
  readonly title: string;
  /** Returns the paths that the user's files may have, existing or not. The first is where a new file goes. */
  userFiles(machine?: Machine): string[];
  /** Returns the paths that the files of the project in `root` may have, existing or not. */
  projectFiles(root: string): string[];
  /** Returns the user's paths on this machine and the project's, in the order in which a later file wins. */
  allFiles(root: string): string[];
  /** The path of the key that holds its servers. */
  readonly serversAt: readonly string[];
  /** Returns a new stdio entry, as the harness writes them. */
  stdioEntry(launch: Launch): Fields;
}

const HARNESSES = TABLE.map(({ user, older = () => [], project, ...row }): Harness => ({
  ...row,
  userFiles: (machine = thisMachine()) => [user, older].flatMap((files) => files(foldersOf(machine))),
  projectFiles: (root) => project.map((file) => paths.resolve(root, file)),
  allFiles: (root) => [
    ...[older, user].flatMap((files) => files(foldersOf(thisMachine()))).map((file) => paths.resolve(file)),
    ...project.map((file) => paths.resolve(root, file)),
  ],
}));

/** The names that `--harness` takes, apart from `all`. */
export const HARNESS_NAMES: readonly string[] = HARNESSES.map(({ name }) => name);

/**
 * Returns the harnesses of these names, each once, in the order given. `all` stands for every one.
 * @throws `UsageError` for an unknown name.
 */
export function harnessesNamed(names: readonly string[]): Harness[] {
  const named = names.flatMap((wanted) => {
    const found = HARNESSES.filter(({ name }) => wanted === 'all' || name === wanted);
    if (found.length === 0) throw new UsageError(unknownHarness(wanted));
    return found;
  });
  return [...new Set(named)];
}

/** A name that is cut short, such as `claude`, may stand for several, and is too far from each to count as a typo. */
function unknownHarness(wanted: string): string {
  const known = [...HARNESS_NAMES, 'all'];
  const meant = HARNESS_NAMES.filter((name) => wanted !== '' && name.startsWith(wanted.toLowerCase()));
  if (meant.length === 0) return unknownName('harness', wanted, known);
  const guesses = meant.map((name) => quote(name)).join(' or ');
  return `Unknown harness ${quote(wanted)}. Did you mean ${guesses}? Known: ${known.join(', ')}.`;
}

/** Returns the harness whose file this is: one of the user's on `machine`, or one that has the name of a project's. */
export function harnessOf(path: string, machine: Machine = thisMachine()): Harness | undefined {
  const file = paths.resolve(path);
  const roots = [paths.dirname(file), paths.resolve(file, '..', '..')];
  const has = (files: string[]): boolean => files.some((each) => paths.relative(each, file) === '');
  return (
    HARNESSES.find((harness) => has(harness.userFiles(machine))) ??
    HARNESSES.find((harness) => roots.some((root) => has(harness.projectFiles(root))))
  );
}
