import { printable } from '../../../src/base/index.ts';
import type { Paint, Style } from '../output/paint.ts';
import type { CheckResult, Finding, Report } from './report-builder.ts';
import { counted } from './wording.ts';

const MARKS: Record<CheckResult['status'], [style: Style, mark: string]> = {
  ok: ['green', '✓'],
  warning: ['yellow', '!'],
  error: ['red', '✗'],
  skipped: ['dim', '-'],
};

/** A line for each check, then each finding in full. */
export function renderReport(report: Report, paint: Paint): string {
  const { server, harness, file, sameAs, command, checks, findings } = report;
  const title = `${paint('bold', printable(server, 500))}${harness ? ` (${harness})` : ''}`;
  const place =
    file === undefined || file === server ? '' : `\n  ${paint('dim', `in ${printable(file, 500)}`)}`;
  const heading = `${title}  ${paint('dim', command ?? '')}`.trimEnd() + place;
  if (sameAs) {
    const mark = MARKS[findings[0]?.severity ?? 'ok'];
    const first = `${printable(sameAs.server)}${sameAs.harness ? ` (${sameAs.harness})` : ''}`;
    return `${heading}\n  ${paint(...mark)} the same launch as ${first}, above\n\n`;
  }
  if (isOfFile(report))
    return `${[heading, ...findings.map((each) => renderFinding(each, paint))].join('\n')}\n\n`;
  const width = Math.max(...checks.map(({ check }) => check.length));
  const rows = checks.map(({ check, status, summary }) => {
    const tally = tallyOf(findings.filter((finding) => finding.check === check));
    const text = [summary, tally && paint(MARKS[status][0], tally)].filter(Boolean).join('; ');
    return `  ${paint(...MARKS[status])} ${check.padEnd(width)}  ${text || paint('dim', 'not reached')}`;
  });
  const blocks = [[heading, ...rows].join('\n'), ...findings.map((each) => renderFinding(each, paint))];
  return `${blocks.join('\n\n')}\n\n`;
}

export function renderVerdict(reports: readonly Report[], paint: Paint): string {
  const tally = tallyOf(reports.flatMap(({ findings, sameAs }) => (sameAs ? [] : findings)));
  const files = reports.filter(isOfFile).length;
  const servers = counted(reports.length - files, 'server');
  const examined = files > 0 ? `${servers} and ${counted(files, 'broken file')}` : servers;
  const style = reports.some(({ ok }) => !ok) ? 'red' : tally ? 'yellow' : 'green';
  return `${paint(style, `${tally || 'Nothing to fix'} in ${examined}.`)}\n`;
}

function isOfFile({ findings }: Report): boolean {
  return findings[0]?.code === 'broken-file';
}

function renderFinding({ severity, problem, evidence, breaks, fix }: Finding, paint: Paint): string {
  return [
    `  ${paint(MARKS[severity][0], `${severity}:`)} ${paint('bold', problem)}`,
    ...evidence.flatMap((text) => text.split('\n')).map((line) => `    ${paint('dim', '│')} ${line}`),
    `    ${paint('cyan', 'Breaks:')} ${breaks}`,
    `    ${paint('cyan', 'Fix:')}    ${fix}`,
  ].join('\n');
}

function tallyOf(findings: readonly Finding[]): string {
  return ['error', 'warning']
    .flatMap((kind) => {
      const { length } = findings.filter(({ severity }) => severity === kind);
      return length > 0 ? [counted(length, kind)] : [];
    })
    .join(' and ');
}
