import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { everythingServer, filesystemServer, memoryServer } from '../../peers/programs.js';
import { tracedClient } from '../matrix/our-client.js';
import { LAST_LEGACY, tracedTest } from '../matrix/schema-check.js';
import { textOf } from '../support/host.js';
import { tempFolder } from '../support/temp-folder.js';
import { until } from '../support/until.js';

const DOCUMENT = 'demo://resource/dynamic/text/1';

tracedTest('our client uses the features of server-everything', LAST_LEGACY, async (t) => {
  const handlers = {
    onElicit: () => ({ action: 'accept', content: { name: 'Grace' } }),
    onSample: () => ({
      role: 'assistant',
      model: 'mock',
      content: { type: 'text', text: 'a sampled reply' },
    }),
    onRoots: () => [{ uri: 'file:///project' }],
  };
  const { client, trace } = await tracedClient(t, { args: [everythingServer] }, handlers);
  const say = async (...call) => textOf(await client.callTool(...call));

  assert.match(await say('get-sum', { a: 1, b: 2 }), /3/);
  assert.ok((await client.callTool('get-tiny-image')).content.some(({ type }) => type === 'image'));
  const weather = await client.callTool('get-structured-content', { location: 'Chicago' });
  assert.equal(typeof weather.structuredContent.temperature, 'number');

  const [{ uri }] = await client.listResources();
  assert.equal((await client.readResource(uri)).contents[0].uri, uri);
  assert.equal((await client.listResourceTemplates()).length, 2);
  assert.ok((await client.readResource('demo://resource/dynamic/blob/1')).contents[0].blob);

  assert.match((await client.getPrompt('args-prompt', { city: 'Rome' })).messages[0].content.text, /Rome/);
  const ref = { type: 'ref/prompt', name: 'completable-prompt' };
  const { values } = await client.complete({ ref, argument: { name: 'department', value: 'Eng' } });
  assert.deepEqual(values, ['Engineering']);

  const steps = [];
  const onProgress = ({ progress }) => steps.push(progress);
  await say('trigger-long-running-operation', { duration: 0.03, steps: 3 }, { onProgress });
  assert.deepEqual(steps, [1, 2, 3]);

  await until(async () => (await client.listTools()).some(({ name }) => name === 'trigger-sampling-request'));
  assert.match(await say('trigger-elicitation-request'), /Grace/);
  assert.match(await say('trigger-sampling-request', { prompt: 'hi' }), /a sampled reply/);
  assert.match(await say('get-roots-list'), /file:\/\/\/project/);

  let updates = 0;
  const end = await client.subscribe(DOCUMENT, () => updates++);
  await say('toggle-subscriber-updates');
  await until(() => updates > 0);
  await say('toggle-subscriber-updates');
  await end();
  await client.close();
  return [trace];
});

tracedTest('our client writes and reads files through server-filesystem', LAST_LEGACY, async (t) => {
  const content = 'naïve 🙂\n'.repeat(100_000);
  const folder = tempFolder(t);
  const path = join(folder, 'notes.txt');
  const { client, trace } = await tracedClient(t, { args: [filesystemServer, folder] });
  await client.callTool('write_file', { path, content });
  assert.ok(readFileSync(path, 'utf8') === content);
  assert.ok(textOf(await client.callTool('read_text_file', { path })) === content);
  assert.equal((await client.callTool('read_text_file', { path: join(folder, 'absent') })).isError, true);
  await client.close();
  return [trace];
});

tracedTest('our client stores and finds an entity in server-memory', LAST_LEGACY, async (t) => {
  const env = { MEMORY_FILE_PATH: join(tempFolder(t), 'memory.jsonl') };
  const entities = [{ name: 'pipe', entityType: 'thing', observations: ['has two ends'] }];
  const { client, trace } = await tracedClient(t, { args: [memoryServer], env });
  await client.callTool('create_entities', { entities });
  assert.deepEqual(
    (await client.callTool('search_nodes', { query: 'ends' })).structuredContent.entities,
    entities,
  );
  assert.match(readFileSync(env.MEMORY_FILE_PATH, 'utf8'), /has two ends/);
  await client.close();
  return [trace];
});
