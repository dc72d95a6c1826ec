// Runs the marked code blocks of a Markdown page. The marks are described in .okf/testing.md.
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { run, runNode } from './child.js';
import { repoPath } from './repo-path.js';
import { tempFolder } from './temp-folder.js';

const FENCED = /^( *)(`{3,})(\w*)(.*)\n([^]*?)^\1\2$/gm;
const MARKS = ['file', 'from', 'run', 'exit', 'cwd'];
const IMPORT_FILE = pathToFileURL(repoPath('dist/src/app/import-file.js'));

/** The blocks that carry a mark, each as `{ language, marks, code, line }`. */
export function examplesIn(markdown) {
  return [...markdown.matchAll(FENCED)]
    .map(({ 1: indent, 3: language, 4: info, 5: code, index }) => ({
      language,
      marks: Object.fromEntries((info.match(/\S+/g) ?? []).map((mark) => [...mark.split('='), true])),
      code: code.replace(new RegExp(`^${indent}`, 'gm'), ''),
      line: markdown.slice(0, index).split('\n').length,
    }))
    .filter(({ marks }) => Object.keys(marks).length > 0);
}

/** Runs a page's examples in order, in one new project that has wakeloop and zod installed. */
export async function runExamples(t, markdown, page) {
  const folder = tempFolder(t, { 'package.json': { type: 'module' } }, { link: ['wakeloop', 'zod'] });
  mkdirSync(join(folder, 'node_modules/.bin'));
  symlinkSync(repoPath('dist/plugins/cli/bin.js'), join(folder, 'node_modules/.bin/wakeloop'));
  const examples = examplesIn(markdown);
  if (examples.some(({ code }) => code.includes("from '@opentelemetry/"))) installOpenTelemetry(folder);
  for (const example of examples) await runExample(example, folder, `${page}:${example.line}`);
}

/**
 * Installs OpenTelemetry's SDK from `peers/`. It is copied, not linked, so that it loads the same copy of the API as
 * wakeloop does, as in a user's project: one copy ignores what an older one registered.
 */
function installOpenTelemetry(folder) {
  const scope = 'node_modules/@opentelemetry';
  for (const name of readdirSync(repoPath('peers', scope)).filter((each) => each !== 'api'))
    cpSync(repoPath('peers', scope, name), join(folder, scope, name), { recursive: true });
  symlinkSync(repoPath(scope, 'api'), join(folder, scope, 'api'), 'junction');
}

async function runExample({ language, marks, code, line }, folder, place) {
  for (const mark of Object.keys(marks)) assert.ok(MARKS.includes(mark), `${place}: unknown mark "${mark}".`);
  if (marks.from) {
    const source = readFileSync(repoPath(marks.from), 'utf8');
    assert.ok(fits(source, `…${code.trim()}…`), `${place}: this is not in ${marks.from}.`);
  }
  const path = join(folder, marks.file ?? `example-${line}.${language}`);
  mkdirSync(dirname(path), { recursive: true });
  if (marks.file || (marks.run && language !== 'console')) writeFileSync(path, code);
  if (!marks.run) return;

  const options = {
    cwd: marks.cwd ? repoPath(marks.cwd) : folder,
    env: {
      PATH: [join(folder, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(delimiter),
      // `npx` must run this checkout's bin, and never fetch one.
      npm_config_offline: 'true',
      npm_config_update_notifier: 'false',
    },
  };
  const check = ({ code: exitCode, stdout, stderr }, expected, wantedCode) => {
    assert.equal(exitCode, wantedCode, `${place}: exit code ${exitCode}.\n${stdout}${stderr}`);
    assert.ok(fits(stdout, expected), `${place}: the page shows\n${expected}\nbut the output is\n${stdout}`);
  };
  const exitCode = Number(marks.exit ?? 0);
  if (language === 'console') {
    const steps = transcript(code);
    assert.ok(steps.length > 0, `${place}: no line starts with "$ ".`);
    for (const step of steps) {
      const result = await run('bash', ['-o', 'pipefail', '-c', `exec 2>&1\n${step.command}`], options);
      check(result, step.output, step === steps.at(-1) ? exitCode : 0);
    }
  } else {
    const load = `await (await import('${IMPORT_FILE}')).importFile(${JSON.stringify(path)});`;
    const args = language === 'ts' ? ['--input-type=module', '--eval', load] : [path];
    const printed = [...code.matchAll(/\/\/ prints: (.*)/g)].map(([, text]) => text);
    check(await runNode(args, options), printed.join('\n') || '…', exitCode);
  }
}

/** A command goes on to the next line after `\` or `|`. */
function transcript(code) {
  return code
    .split(/^\$ /m)
    .slice(1)
    .map((step) => /^(?<command>(?:.*[\\|]\n)*.*)(?<output>[^]*)/.exec(step).groups);
}

/** Runs of spaces are alike, and `…` stands for any text. */
function fits(actual, expected) {
  const tidy = (text) =>
    text
      .replace(/[ \t]+/g, ' ')
      .replace(/ ?\n ?/g, '\n')
      .trim();
  const parts = tidy(expected).split(/\s*…\s*/);
  const pattern = parts.map((part) => part.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('[^]*');
  return new RegExp(`^${pattern}$`).test(tidy(actual));
}
