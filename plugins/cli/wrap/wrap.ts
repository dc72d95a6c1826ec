import { isFile, refuseExtra, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import { commandLine, isStrings, nearest, printable, quote, UsageError } from '../../../src/base/index.ts';
import { HARNESS_NAMES, ownLauncher, planUnwrap, planWrap } from '../../harness/index.ts';
import { matchesPattern } from '../../mcp/plugin.ts';
import { task } from '../task.ts';
import { editFiles, type Job } from './edit-files.ts';
import { type Target, targetsOf } from './targets.ts';

const SHARING =
  'A shared server runs as one copy for each working folder. A legacy one, as most are, is not told the ' +
  "editor's folders (its roots), so name any that it needs in its arguments.";

/** `mcp:wrap`. */
export function wrap(context: SketchContext): Sketch {
  return task(context, async (signal) => {
    refuseArguments(context, 'mcp:wrap');
    const launcher = ownLauncher();
    const { share } = context.options;
    const patterns = isStrings(share) ? share : undefined;
    const asked: string[] = [];
    const notes = [
      `Wrapped entries run ${commandLine([launcher.node, ...(launcher.flags ?? []), launcher.script])}`,
      ...launcher.warnings,
    ];
    const isShared =
      patterns &&
      ((name: string): boolean => {
        asked.push(name);
        const matches = matchesPattern(patterns, name);
        if (matches && !notes.includes(SHARING)) notes.push(SHARING);
        return matches;
      });
    const job: Job = {
      targets: flaggedTargets(context, 'mcp:wrap'),
      notes,
      plan: ({ path }, values) => planWrap(path, values, { launcher, isShared }),
    };
    const code = await editFiles(context, job, signal);
    for (const pattern of patterns ?? []) {
      if (pattern === '' || asked.some((name) => matchesPattern(pattern, name))) continue;
      const guess = nearest(pattern, asked);
      const hint = guess === undefined ? '' : ` Did you mean ${quote(guess)}?`;
      context.app.logger.warn(`--share ${quote(pattern)} matches no server that can be wrapped.${hint}`);
    }
    return code;
  });
}

/** `mcp:unwrap`. It writes no path of wakeloop's, so it works from a package runner's cache too. */
export function unwrap(context: SketchContext): Sketch {
  return task(context, async (signal) => {
    refuseArguments(context, 'mcp:unwrap');
    const targets = flaggedTargets(context, 'mcp:unwrap');
    return editFiles(context, { targets, plan: ({ path }, values) => planUnwrap(path, values) }, signal);
  });
}

/** Refuses any argument, and names the option if it is the name of a harness or a file. */
function refuseArguments(context: SketchContext, command: string): void {
  const [word = ''] = context.args;
  const harness = nearest(word, [...HARNESS_NAMES, 'all']);
  const meant = isFile(word)
    ? `--config ${printable(commandLine([word]), 500)}`
    : harness && `--harness ${harness}`;
  if (meant) throw new UsageError(`Unexpected argument ${quote(word)}. Did you mean ${command} ${meant}?`);
  refuseExtra(context, 0);
}

function flaggedTargets({ app }: SketchContext, command: string): Target[] {
  const [harnesses, files] = [app.optionValues('harness'), app.optionValues('config')];
  return targetsOf({ command, harnesses, files, root: app.root });
}
