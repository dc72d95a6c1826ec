// Settles which files a command edits.
import { isFile } from '../../../src/app/index.ts';
import { ExplainedError, printable, UsageError } from '../../../src/base/index.ts';
import { type Harness, HARNESS_NAMES, harnessesNamed, harnessOf } from '../../harness/index.ts';
import { indent, table } from '../output/text.ts';

const paths = process.getBuiltinModule('node:path');

export interface Target {
  readonly path: string;
  readonly harness: Harness | undefined;
}

export interface Asked {
  /** The command as the user would type it again, such as `mcp:install notes`. */
  readonly command: string;
  /** The values of `--harness` and of `--config`. */
  readonly harnesses: readonly string[];
  readonly files: readonly string[];
  readonly root: string;
  /** Whether each harness takes one file, which need not exist if the harness was named. */
  readonly adds?: boolean;
}

/**
 * Returns the files to edit, each once. A harness stands only for the user's files, since others share a project's.
 * A harness that was named and has no file is returned with the usual path, so that the report names that.
 * @throws `UsageError` with what to type, if nothing was asked for.
 */
export function targetsOf({ command, harnesses, files, root, adds }: Asked): Target[] {
  if (harnesses.length + files.length === 0) throw new UsageError(whatToType(command, root));
  const targets: Target[] = [
    ...harnessesNamed(harnesses).flatMap((harness) => {
      const candidates = harness.userFiles();
      const existing = candidates.filter(isFile);
      const usual = harnesses.includes(harness.name) ? candidates.slice(0, 1) : [];
      const chosen = existing.length > 0 ? existing.slice(0, adds ? 1 : undefined) : usual;
      return chosen.map((path) => ({ path, harness }));
    }),
    ...files.map((file) => ({ path: paths.resolve(file), harness: harnessOf(file) })),
  ];
  if (targets.length === 0) throw new ExplainedError(whatToType(command, root));
  return targets.filter(({ path }, index) => targets.findIndex((each) => each.path === path) === index);
}

function whatToType(command: string, root: string): string {
  const harnesses = harnessesNamed(['all']);
  const users = harnesses.flatMap((harness) =>
    harness
      .userFiles()
      .filter(isFile)
      .map((path) => ({ path, row: [`--harness ${harness.name}`, harness.title, printable(path, 500)] })),
  );
  const projects = harnesses.flatMap((harness) =>
    harness
      .projectFiles(root)
      .filter((path) => isFile(path) && !users.some((each) => each.path === path))
      .map((path) => [
        `--config ${printable(paths.relative('.', path), 500)}`,
        harness.title,
        'this project',
      ]),
  );
  const all = users.length > 1 ? [['--harness all', 'each one of yours']] : [];
  const rows = [...users.map(({ row }) => row), ...all, ...projects];
  if (rows.length > 0) return `Say what to change. Type ${command} and one of these:\n${indent(table(rows))}`;
  return (
    `No harness's config was found. Type ${command} --config FILE, or ${command} --harness NAME ` +
    `with one of ${HARNESS_NAMES.join(', ')}.`
  );
}
