// PAGE=loop node scripts/test.js docs/pages runs the pages whose path has "loop" in it.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { examplesIn, runExamples } from '../support/doc-examples.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';

const pages = ['.', 'docs', '.okf']
  .flatMap((folder) => readdirSync(repoPath(folder)).map((file) => `${folder}/${file}`.replace('./', '')))
  .filter((page) => page.endsWith('.md') && page.includes(process.env.PAGE ?? ''));
const read = (page) => readFileSync(repoPath(page), 'utf8');

for (const page of pages.filter((each) => examplesIn(read(each)).length > 0)) {
  test(`the examples of ${page} do what it says`, (t) => runExamples(t, read(page), page), {
    timeout: 120_000,
    skip: process.platform === 'win32' && 'the transcripts need bash',
  });
}

test('every relative link leads to a file', () => {
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?![a-z]+:)([^\s#)]+)/g)]
      .filter(([, target]) => !existsSync(repoPath(dirname(page), target)))
      .map(([, target]) => `${page} → ${target}`),
  );
  assert.deepEqual(broken, []);
});

test('every link to a heading finds that heading', () => {
  const anchorsOf = (page) =>
    [
      ...read(page)
        .replace(/^```[^]*?^```/gm, '')
        .matchAll(/^#+ (.*)/gm),
    ].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?![a-z]+:)([^\s#)]+\.md)?#([^)]+)\)/g)]
      .filter(([, file, anchor]) => !anchorsOf(file ? join(dirname(page), file) : page).includes(anchor))
      .map(([link]) => `${page} → ${link}`),
  );
  assert.deepEqual(broken, []);
});

test('every page of the .okf bundle has a type, and the index lists it', () => {
  const index = read('.okf/index.md');
  for (const page of pages.filter((each) => each.startsWith('.okf/') && each !== '.okf/index.md')) {
    assert.match(read(page), /^---\n(.+\n)*type: .+\n(.+\n)*---\n/, `${page} needs frontmatter with a type`);
    assert.ok(index.includes(`(${page.slice('.okf/'.length)})`), `.okf/index.md does not list ${page}`);
  }
});
