import { printable } from '../../../src/base/index.ts';
import type { Described, Prompt, Tool } from '../../mcp/index.ts';
import type { Paint } from '../output/paint.ts';
import { indent, table } from '../output/text.ts';
import { signature } from '../schema/signature.ts';
import type { Survey } from './survey.ts';

const STATUS_STYLES = { connected: 'green', disabled: 'dim', skipped: 'yellow', error: 'red' } as const;
const HEADINGS = ['SERVER', 'STATUS', 'REVISION', 'START', 'TOOLS'];

/**
 * Renders a row for each server, then the notes, the errors, and any tools, resources and prompts that were
 * listed.
 */
export function report(surveys: readonly Survey[], paint: Paint): string {
  const rows = surveys.map(({ name, status, needsLogin, protocolVersion = '-', startMs, toolCount }) => [
    printable(name, 64),
    needsLogin ? paint('yellow', 'needs login') : paint(STATUS_STYLES[status], status),
    protocolVersion,
    startMs === undefined ? '-' : `${startMs} ms`,
    String(toolCount ?? '-'),
  ]);
  return [
    table([HEADINGS.map((heading) => paint('bold', heading)), ...rows]),
    ...surveys.flatMap((survey) => [remarks(survey, paint), ...offers(survey, paint)]),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function remarks({ name, notes, error }: Survey, paint: Paint): string {
  const lines = [...notes.map((note) => printable(note, 1000)), ...(error === undefined ? [] : [error])];
  return section(paint(error === undefined ? 'yellow' : 'red', `${printable(name, 64)}:`), lines);
}

function offers(survey: Survey, paint: Paint): string[] {
  const { tools = [], resources = [], resourceTemplates = [], prompts = [] } = survey;
  const list = <Item extends Described>(title: string, items: Item[], line: (item: Item) => string): string =>
    section(
      paint('bold', title),
      items.flatMap((item) => [line(item), ...gist(item).map((text) => indent(paint('dim', text)))]),
    );
  return [
    list('Tools', tools, (tool) => signature(tool) + paint('yellow', hintOf(tool))),
    list('Resources', resources, ({ uri }) => printable(uri, 2000)),
    list('Resource templates', resourceTemplates, ({ uriTemplate }) => printable(uriTemplate, 2000)),
    list('Prompts', prompts, promptSignature),
  ];
}

function section(title: string, lines: readonly string[]): string {
  return lines.length === 0 ? '' : `${title}\n${indent(lines.join('\n'))}`;
}

/** The first line of its description, if it has one. */
function gist({ description }: Described): string[] {
  const line = typeof description === 'string' ? /\S.*/.exec(description)?.[0] : undefined;
  return line === undefined ? [] : [printable(line)];
}

function hintOf({ annotations }: Tool): string {
  if (annotations?.readOnlyHint === true) return '  read-only';
  return annotations?.destructiveHint === true ? '  destructive' : '';
}

function promptSignature(prompt: Prompt): string {
  const names = (prompt.arguments ?? []).map(({ name, required }) => printable(name) + (required ? '' : '?'));
  return `${printable(prompt.name)}(${names.join(', ')})`;
}
