// Applies a command's plans to each of its files, and reports what came of it.
import { isFile, readConfigFile, type SketchContext } from '../../../src/app/index.ts';
import { escapeControls, ExplainedError, type Fields, printable } from '../../../src/base/index.ts';
import { openFile, type Plan } from '../../harness/index.ts';
import { type Paint, painter, type Style } from '../output/paint.ts';
import { indent, table } from '../output/text.ts';
import type { Target } from './targets.ts';

export interface Job {
  readonly targets: readonly Target[];
  /** Whether a missing file is made. */
  readonly creates?: boolean;
  /** Lines to show once, if a file changes. */
  readonly notes?: readonly string[];
  plan(target: Target, values: Fields): Promise<readonly Plan[]>;
}

interface Result {
  readonly state: 'changed' | 'unchanged' | 'refused';
  readonly lines: readonly string[];
}

const MAX_LINE = 2000;
const STYLES: Partial<Record<Plan['outcome'], Style>> = { unchanged: 'dim', skipped: 'yellow' };
const WOULD: Partial<Record<Plan['outcome'], string>> = {
  wrapped: 'would wrap',
  updated: 'would update',
  unwrapped: 'would unwrap',
  added: 'would add',
  replaced: 'would replace',
};

/** Edits the files one by one, and returns the exit code: 1 if any was refused. */
export async function editFiles(
  { options, stdout }: SketchContext,
  job: Job,
  signal: AbortSignal,
): Promise<number> {
  const isDry = options['dry-run'] === true;
  const paint = painter(stdout);
  const changed: Target[] = [];
  let refused = 0;
  for (const target of job.targets) {
    if (signal.aborted) break;
    const { state, lines } = await editFile(target, job, isDry, paint);
    if (state === 'changed') changed.push(target);
    if (state === 'refused') refused++;
    const heading = `${target.harness ? `${target.harness.title}: ` : ''}${printable(target.path, MAX_LINE)}`;
    stdout.write(`${paint('bold', heading)}\n${indent(lines.join('\n'))}\n\n`);
  }
  const closing = [
    ...(changed.length > 0 ? (job.notes ?? []).map((note) => printable(note, MAX_LINE)) : []),
    ...(refused > 0 ? [`${refused} of ${job.targets.length} files could not be changed.`] : []),
    whatNext(changed, isDry),
  ];
  stdout.write(`${closing.join('\n')}\n`);
  return refused > 0 ? 1 : 0;
}

async function editFile(target: Target, job: Job, isDry: boolean, paint: Paint): Promise<Result> {
  let plans: readonly Plan[] | undefined;
  try {
    const file = await openFile(target.path, { create: job.creates });
    plans = await job.plan(target, file.values);
    const edits = plans.flatMap((plan) => plan.edits);
    const lines = [rowsOf(plans, isDry, paint)];
    if (edits.length === 0) return { state: 'unchanged', lines };
    const edited = file.edit(edits);
    const backup = isDry ? undefined : (await edited.save()).backup;
    if (backup !== undefined) lines.push(`The old file is kept as ${printable(backup, MAX_LINE)}`);
    return { state: 'changed', lines };
  } catch (error) {
    if (!(error instanceof ExplainedError)) throw error;
    plans ??= await planUnopened(target, job);
    if (plans?.every((plan) => plan.edits.length === 0))
      return { state: 'unchanged', lines: [rowsOf(plans, isDry, paint)] };
    const reason = `${paint('red', 'Not changed.')} ${escapeControls(error.message)}`;
    return { state: 'refused', lines: [reason, ...byHand(plans ?? [])] };
  }
}

/** Plans for a file that can be read but not edited, such as a module. Returns nothing if that fails too. */
async function planUnopened(target: Target, job: Job): Promise<readonly Plan[] | undefined> {
  if (!isFile(target.path)) return undefined;
  try {
    return await job.plan(target, (await readConfigFile(target.path)).values);
  } catch (error) {
    if (error instanceof ExplainedError) return undefined;
    throw error;
  }
}

function rowsOf(plans: readonly Plan[], isDry: boolean, paint: Paint): string {
  if (plans.length === 0) return 'It has no MCP servers.';
  return table(
    plans.map((plan) => [
      paint(STYLES[plan.outcome] ?? 'green', (isDry && WOULD[plan.outcome]) || plan.outcome),
      labelOf(plan),
      printable(plan.detail, MAX_LINE),
    ]),
  );
}

function byHand(plans: readonly Plan[]): string[] {
  return plans
    .filter((plan) => plan.byHand.length > 0)
    .flatMap((plan) => [
      `To change ${labelOf(plan)} yourself:`,
      // These lines are pasted, so none is cut short.
      ...plan.byHand.map((line) => `  ${printable(line, Infinity)}`),
    ]);
}

function labelOf({ name, project }: Plan): string {
  return printable(name) + (project === undefined ? '' : ` (in ${printable(project)})`);
}

function whatNext(changed: readonly Target[], isDry: boolean): string {
  if (changed.length === 0) return 'Nothing was changed.';
  if (isDry) return 'Nothing was changed. Run it without --dry-run to make these changes.';
  const titles = new Set(changed.map(({ harness }) => harness?.title ?? 'your editor'));
  return `Restart ${new Intl.ListFormat('en').format(titles)} for this to take effect.`;
}
