import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { filesystemServer } from '../../../peers/programs.js';
import { scripted } from '../../support/host.js';
import { isAlive } from '../../support/processes.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';
import { until } from '../../support/until.js';
import { behind, BIN, onStdio, wakeloop } from './peer.js';

const RELAY = ['mcp:cli', 'a'];

for (const [era, serverEra] of [
  ['legacy', 'modern'],
  ['modern', 'legacy'],
]) {
  test(`a ${era} client uses a ${serverEra} server under its own names`, async (t) => {
    const entry = { ...behind('a', serverEra), denyTools: ['crash'] };
    const { peer, child, ended } = await onStdio(t, { a: entry }, RELAY, { era });
    assert.equal(peer.greeting.instructions, 'Use a.');
    assert.equal(await peer.say('elicit'), 'Ada');
    assert.equal((await peer.result('acme/name')).name, 'a');
    const tools = (await peer.result('tools/list')).tools.map(({ name }) => name);
    assert.deepEqual([tools.includes('state'), tools.includes('crash')], [true, false]);
    assert.match(await peer.say('crash'), /may not be asked/);
    assert.equal((await peer.result('prompts/list')).prompts[0].name, 'trip');
    assert.equal((await peer.result('resources/list')).resources[0].uri, 'demo://both');
    assert.equal((await peer.result('resources/templates/list')).resourceTemplates.length, 2);
    await peer.watch(['demo://a']);
    await peer.say('touch', { uri: 'demo://a' });
    await until(() => peer.heard('resources/updated').length > 0);

    const { pid } = JSON.parse(await peer.say('state'));
    child.stdin.end();
    assert.deepEqual([(await ended).code, isAlive(pid)], [0, false]);
  });
}

test('junk stays off stdout, a log outside any call crosses, and so does _meta that is not of one hop', async (t) => {
  const log = {
    send: { method: 'notifications/message', params: { level: 'error', data: 'x', logger: 'db' } },
  };
  const odd = scripted(t, {
    atStart: [{ stdout: 'Starting!\n' }],
    on: { 'notifications/roots/list_changed': [log] },
  });
  const { peer } = await onStdio(t, { a: odd.entry }, RELAY);
  assert.deepEqual(peer.greeting.serverInfo, { name: 'scripted', version: '1.0.0' });
  peer.send({ method: 'notifications/roots/list_changed' });
  assert.deepEqual(await until(() => peer.heard('message')[0]), log.send.params);
  await peer.result('tools/call', { name: 'echo', arguments: {}, _meta: { traceparent: 'x' } });
  assert.deepEqual(odd.received('tools/call')[0].params._meta, { traceparent: 'x' });
});

test("server-filesystem follows the client's roots, which it asks for outside any call", async (t) => {
  const folders = [tempFolder(t), tempFolder(t)];
  let [root] = folders;
  const answer = () => ({ roots: [{ uri: pathToFileURL(root).href }] });
  const entry = { command: process.execPath, args: [filesystemServer] };
  const { peer } = await onStdio(t, { a: entry }, RELAY, { answer });
  for (root of folders) {
    if (root !== folders[0]) peer.send({ method: 'notifications/roots/list_changed' });
    await until(async () => (await peer.say('list_allowed_directories')).includes(root));
  }
});

test('a relay that cannot start its server, or would start itself, fails and says why', async (t) => {
  for (const [entry, expected] of [
    [{ command: 'no-such-server' }, /no-such-server/],
    [{ command: process.execPath, args: [BIN, ...RELAY] }, /was started by itself/],
  ]) {
    const { code, stdout, stderr } = await wakeloop(t, { a: entry }, RELAY).ended;
    assert.match(stderr, expected);
    assert.deepEqual([code !== 0, stdout], [true, '']);
  }
});

test('a question that only happens to come during a call is still answered when that call has ended', async (t) => {
  const odd = scripted(t);
  const { peer } = await onStdio(t, { a: odd.entry }, RELAY, { answer: () => undefined });
  await peer.call('steps', { steps: [{ send: { id: 'q', method: 'roots/list' } }, { text: '' }] });
  const result = { roots: [{ uri: 'file:///project' }] };
  peer.send({ id: (await until(() => peer.questions[1])).id, result });
  assert.deepEqual(await until(() => odd.received(undefined)[0]), { jsonrpc: '2.0', id: 'q', result });
});

test('a question that the server withdraws is withdrawn from the client, while its call runs on', async (t) => {
  const withdrawal = { send: { method: 'notifications/cancelled', params: { requestId: 'q' } } };
  const { peer } = await onStdio(t, { a: scripted(t).entry }, RELAY, { answer: () => undefined });
  const steps = [{ send: { id: 'q', method: 'roots/list' } }];
  const running = peer.begin('tools/call', { name: 'steps', arguments: { steps } });
  const question = await until(() => peer.questions[0]);
  await peer.say('steps', { steps: [withdrawal, { text: '' }] });
  assert.equal((await until(() => peer.heard('cancelled')[0])).requestId, question.id);
  assert.deepEqual(peer.replies(running), []);
});
