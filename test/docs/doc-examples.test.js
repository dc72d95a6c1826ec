import assert from 'node:assert/strict';
import { runExamples } from '../support/doc-examples.js';
import { test } from '../support/suite.js';

const block = (info, code) => `\`\`\`${info}\n${code}\n\`\`\`\n\n`;

test('files, transcripts, modules and excerpts that are right pass, and unmarked blocks are left alone', (t) =>
  runExamples(
    t,
    block('js file=lib/two.js', 'export default 2;') +
      block('ts run', "import two from './lib/two.js';\nconsole.log(two satisfies number); // prints: 2") +
      block('console run exit=3', '$ echo a b c |\n  cat\na … c\n$ echo no >&2; exit 3\nno') +
      block('console run cwd=.', '$ ls LICENSE\nLICENSE') +
      block('json from=package.json', '"name": "wakeloop",\n…\n"license": "MIT",') +
      block('js', 'throw new Error();'),
    'page.md',
  ));

const WRONG = {
  'other output': [block('console run', '$ echo a\nb'), /page.md:1: the page shows\s+b/],
  'output that it leaves out': [block('console run', '$ echo a'), /the page shows/],
  'a command that fails': [block('console run', '$ false'), /exit code 1/],
  'no command': [block('console run', 'echo'), /no line starts/],
  'a module that throws': [block('js run', "throw new Error('oops');"), /oops/],
  'a wrong "prints" comment': [block('js run', 'console.log(1); // prints: 2'), /the page shows/],
  'a stale excerpt': [block('json from=package.json', '"name": "other"'), /not in package.json/],
  'a mistyped mark': [block('js rnu', ''), /unknown mark "rnu"/],
};

for (const [fault, [markdown, message]] of Object.entries(WRONG)) {
  test(`a page with ${fault} fails`, (t) => assert.rejects(runExamples(t, markdown, 'page.md'), message));
}
