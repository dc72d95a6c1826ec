import { duration, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import {
  ConfigError,
  escapeControls,
  ignore,
  printable,
  quote,
  UsageError,
} from '../../../src/base/index.ts';
import { painter } from '../output/paint.ts';
import { jsonText } from '../output/text.ts';
import { targetsOf } from './chosen.ts';
import { CheckRunner } from './check-runner.ts';
import { renderReport, renderVerdict } from './render.ts';
import { type Report, ReportBuilder } from './report-builder.ts';
import { whySkipped } from './skipped.ts';
import { launchOf, type Target } from './targets.ts';

/** More servers at once would slow each other's starts, which are being timed. */
const SIDE_BY_SIDE = 4;
const NO_TARGET = 'There is no stdio server to examine. Name a file with --config, or a command after --.';

export async function doctorSketch(context: SketchContext): Promise<Sketch> {
  const { app, options, stdout, stop } = context;
  const timeout = timeoutOf(options.timeout);
  const chosen = await targetsOf(context);
  const targets = chosen.filter(
    ({ entry }) => entry instanceof ConfigError || (typeof entry !== 'string' && entry.type === 'stdio'),
  );
  const paint = painter(stdout);
  const stopping = new AbortController();
  const { signal } = stopping;
  const pendingReports: Promise<Report>[] = [];

  async function examine(target: Target, turn: Promise<unknown> | undefined): Promise<Report> {
    await turn;
    const { name, entry, origin, isFile, lostRelay } = target;
    const report = new ReportBuilder();
    if (lostRelay !== undefined) report.addFinding('lost-relay', `There is no ${printable(lostRelay, 500)}.`);
    if (entry instanceof ConfigError)
      report.addFinding(isFile ? 'broken-file' : 'cannot-start', escapeControls(entry.message));
    else if (typeof entry !== 'string') await new CheckRunner({ app, entry, report, timeout }, signal).run();
    return { ...report.build(name), ...origin };
  }

  /** Harnesses often have the same servers, and each launch is examined once. */
  function examineAll(): void {
    const examined = new Map<unknown, Promise<Report>>();
    for (const target of targets) {
      const launch = launchOf(target);
      const first = examined.get(launch);
      const pending = first
        ? first.then((report) => repeated(report, target))
        : examine(target, [...examined.values()].at(-SIDE_BY_SIDE));
      if (!first) examined.set(launch, pending);
      pendingReports.push(pending);
    }
  }

  async function printReports(): Promise<void> {
    const reports: Report[] = [];
    for (const pending of pendingReports) {
      const each = await pending;
      signal.throwIfAborted();
      reports.push(each);
      if (!options.json) stdout.write(renderReport(each, paint));
    }
    stdout.write(options.json ? `${jsonText(reports)}\n` : renderVerdict(reports, paint));
    stop(reports.every(({ ok }) => ok) ? 0 : 1);
  }

  return {
    async boot() {
      const skipped = chosen.filter((target) => !targets.includes(target));
      const warnings = await Promise.all(skipped.map((target) => whySkipped(app, target, timeout, signal)));
      if (signal.aborted) return;
      for (const warning of warnings) app.logger.warn(warning);
      if (targets.length === 0) throw new ConfigError(NO_TARGET);
      examineAll();
      for (const pending of pendingReports) pending.catch(ignore);
      await printReports().catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
    },
    async shutdown() {
      stopping.abort();
      await Promise.allSettled(pendingReports);
    },
  };
}

/** Returns the report of a target that has the same launch as the one that `report` is of. */
function repeated(report: Report, { name, origin }: Target): Report {
  const { server, harness, file } = report;
  return { ...report, server: name, ...origin, sameAs: { server, harness, file } };
}

function timeoutOf(given: unknown): number {
  const millis = duration.read(typeof given === 'string' && /^\d+$/.test(given) ? Number(given) : given);
  if (millis === undefined)
    throw new UsageError(`--timeout must be ${duration.expected}, not ${quote(given)}.`);
  return millis;
}
