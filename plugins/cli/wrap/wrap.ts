import { refuseExtra, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import { commandLine, isStrings, quote } from '../../../src/base/index.ts';
import { ownLauncher, planUnwrap, planWrap } from '../../harness/index.ts';
import { matchesPattern } from '../../mcp/plugin.ts';
import { task } from '../task.ts';
import { editFiles, type Job } from './edit-files.ts';
import { type Target, targetsOf } from './targets.ts';

/** `mcp:wrap`. */
export function wrap(context: SketchContext): Sketch {
  return task(context, async (signal) => {
    refuseExtra(context, 0);
    const launcher = ownLauncher();
    const { share } = context.options;
    const patterns = isStrings(share) ? share : undefined;
    const asked: string[] = [];
    const isShared =
      patterns &&
      ((name: string): boolean => {
        asked.push(name);
        return matchesPattern(patterns, name);
      });
    const job: Job = {
      targets: flaggedTargets(context, 'mcp:wrap'),
      notes: [`Wrapped entries run ${commandLine([launcher.node, launcher.script])}`, ...launcher.warnings],
      plan: ({ path }, values) => planWrap(path, values, { launcher, isShared }),
    };
    const code = await editFiles(context, job, signal);
    for (const pattern of patterns ?? []) {
      if (pattern !== '' && !asked.some((name) => matchesPattern(pattern, name)))
        context.app.logger.warn(`--share ${quote(pattern)} matches no server that can be wrapped.`);
    }
    return code;
  });
}

/** `mcp:unwrap`. It writes no path of wakeloop's, so it works from a package runner's cache too. */
export function unwrap(context: SketchContext): Sketch {
  return task(context, async (signal) => {
    refuseExtra(context, 0);
    const targets = flaggedTargets(context, 'mcp:unwrap');
    return editFiles(context, { targets, plan: ({ path }, values) => planUnwrap(path, values) }, signal);
  });
}

function flaggedTargets({ app }: SketchContext, command: string): Target[] {
  const [harnesses, files] = [app.optionValues('harness'), app.optionValues('config')];
  return targetsOf({ command, harnesses, files, root: app.root });
}
