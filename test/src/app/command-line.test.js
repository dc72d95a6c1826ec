import assert from 'node:assert/strict';
import { App } from 'wakeloop';
import { CommandLine } from '../../../dist/src/app/command-line.js';
import { runNode } from '../../support/child.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';

const host = (...args) =>
  runNode([repoPath('fixtures/app/host.js'), ...args], { env: { TRACE_PROVIDER: '1' } });

test('--help lists the commands on stdout and boots nothing', async () => {
  const { code, stdout, stderr } = await host('--help');
  assert.deepEqual([code, stderr], [0, '']);
  assert.match(stdout, /^Usage: host <command> \[options\]\n\nCommands:\n {2}idle\n/);
  assert.match(stdout, /show <first> \[more…\] {2}Prints what it was given\n\nOptions:\n.*help\n/);
});

test("a command's help shows its usage, summary and options, and needs no arguments", async () => {
  const { code, stdout } = await host('show', '-h');
  const lines = [
    'Usage: host show <first> [more…] [options]\n',
    'Prints what it was given\n',
    'Options:',
    '  -n, --name NAME  Who asks',
    '  -h, --help       Show this help',
    '  --trace FILE\n',
  ];
  assert.deepEqual([code, stdout], [0, lines.join('\n')]);
});

test('the help of a command that owns stdout is on stdout', async () => {
  assert.match((await host('own', '--help')).stdout, /^Usage: host own \[options\]\n\nOptions:/);
});

test('a sketch is given its arguments, its options and what follows --', async () => {
  const { stdout } = await host('show', 'a', '-nhugh', '--', 'b', '--help');
  assert.deepEqual(JSON.parse(stdout.split('\n')[1]), {
    args: ['a', 'b', '--help'],
    trailing: ['b', '--help'],
    options: { name: 'hugh' },
  });
});

const BAD_USAGE = {
  'no command': [[], /^Name a command.\n\nUsage: host <command>/],
  'a mistyped command': [['shwo'], /^Unknown command "shwo". Did you mean "show"\?/],
  'a mistyped option': [
    ['show', 'a', '--nmae'],
    /^Unknown option "--nmae". Did you mean "--name"\?.*\nUsage/,
  ],
  'a missing argument': [['show'], /^Missing <first>.\nUsage: host show/],
  'an option with no value': [['show', 'a', '--name'], /--name.* missing\nUsage/],
};

for (const [fault, [args, message]] of Object.entries(BAD_USAGE)) {
  test(`${fault} exits with 2 and says what is wrong on stderr`, async () => {
    const { code, stdout, stderr } = await host(...args);
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, message);
  });
}

test('an option of every command may stand before the command', () => {
  const line = new CommandLine('app');
  line.addSketch({ name: 'go' });
  line.addOption('trace', { type: 'string' });
  const { sketch, args, options } = line.parse(['--trace', 'file', 'go', 'far']);
  assert.deepEqual([sketch.name, args, options.trace], ['go', ['far'], 'file']);
  assert.match(line.parse(['go', '--help']), /^ {2}--trace VALUE$/m);
});

test('an option of every command cannot be mistaken for the command', () => {
  const line = new CommandLine('app');
  line.addOption('trace', { type: 'string' });
  assert.throws(() => line.parse(['--trace', 'file']), /Name a command/);
});

test('two commands cannot share a name', () => {
  const app = new App({ root: '.' }).sketch({ name: 'go' });
  assert.throws(() => app.sketch({ name: 'go' }), /already is a command named "go"/);
});
