// Run by `npm run check:python`, which finds the interpreter.
import assert from 'node:assert/strict';
import { run } from '../support/child.js';
import { host, textOf } from '../support/host.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';

const python = process.env.WAKELOOP_PYTHON;
const fixtures = repoPath('fixtures/python');

test('a Python client uses our tools, resources and prompts, and answers our questions', async () => {
  const ours = [process.execPath, repoPath('dist/plugins/cli/bin.js'), 'mcp:cli', 'ours', '--root', fixtures];
  const { code, stdout, stderr } = await run(python, [`${fixtures}/client.py`, ...ours]);
  assert.equal(code, 0, stderr);
  assert.deepEqual(JSON.parse(stdout), {
    tools: ['add', 'greet'],
    sum: { sum: 3 },
    greeting: 'Hello, Zoë',
    progress: [1],
    note: 'Note 7',
    prompt: 'Review: x = 1',
  });
});

test('our client uses a Python server, and the noise that the probe causes is in no error', async (t) => {
  const { clients } = await host(t, { python: { command: python, args: [`${fixtures}/server.py`] } });
  const client = clients.client('python', {
    onElicit: () => ({ action: 'accept', content: { name: 'Zoë' } }),
  });
  const progress = [];
  assert.deepEqual(
    (await client.listTools()).map(({ name }) => name),
    ['add', 'greet', 'crash'],
  );
  assert.deepEqual((await client.callTool('add', { a: 1, b: 2 })).structuredContent, { result: 3 });
  assert.equal(
    textOf(await client.callTool('greet', {}, { onProgress: (each) => progress.push(each.progress) })),
    'Hello, Zoë',
  );
  assert.deepEqual(progress, [1]);
  assert.equal((await client.readResource('notes://7')).contents[0].text, 'Note 7');
  assert.equal(
    (await client.getPrompt('review', { code: 'x = 1' })).messages[0].content.text,
    'Review: x = 1',
  );
  await assert.rejects(client.callTool('crash'), { code: 'EXITED', exitCode: 3, stderr: /^out of luck\s*$/ });
});
