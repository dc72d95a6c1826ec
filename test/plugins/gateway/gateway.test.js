import assert from 'node:assert/strict';
import { examine } from '../cli/doctor/doctor.js';
import { scripted } from '../../support/host.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';
import { until } from '../../support/until.js';
import { behind, BIN, onStdio, wakeloop } from './peer.js';

const GATEWAY = ['mcp:gateway'];
const toolsOf = async (peer) => (await peer.result('tools/list')).tools.map(({ name }) => name);

test('resources, prompts and completions lead to their own server, though URIs collide', async (t) => {
  const { peer } = await onStdio(t, { a: behind('a'), b: behind('b', 'legacy') }, GATEWAY);
  async function read(uri) {
    const [content] = (await peer.result('resources/read', { uri })).contents;
    assert.equal(content.uri, uri);
    return content.text;
  }
  assert.equal(await read('own-b://7'), 'b 7');
  const { resources } = await peer.result('resources/list');
  assert.deepEqual(await Promise.all(resources.map(async ({ uri }) => [uri, await read(uri)])), [
    ['demo://both', 'a'],
    ['demo://a', 'a'],
    ['gateway://a/gateway://a/demo://both', 'nested in a'],
    ['gateway://b/demo://both', 'b'],
    ['demo://b', 'b'],
    ['gateway://b/gateway://a/demo://both', 'nested in b'],
  ]);
  const { resourceTemplates } = await peer.result('resources/templates/list');
  assert.deepEqual(
    resourceTemplates.map(({ uriTemplate }) => uriTemplate),
    ['city://{city}', 'own-a://{id}', 'gateway://b/city://{city}', 'own-b://{id}'],
  );
  assert.deepEqual([await read('city://x'), await read('gateway://b/city://x')], ['a', 'b']);
  await assert.rejects(read('none://x'), /There is no resource/);
  await assert.rejects(peer.watch(['none://x']), /There is no resource/);

  const link = async (server, uri) => (await peer.call(`${server}__link`, { uri })).content[0].uri;
  assert.equal(await link('b', 'demo://both'), 'gateway://b/demo://both');
  assert.deepEqual(
    [await link('b', 'new://x'), await link('a', 'new://x')],
    ['new://x', 'gateway://a/new://x'],
  );

  await peer.watch(['gateway://b/demo://both']);
  await peer.say('b__touch', { uri: 'demo://both' });
  assert.deepEqual(await until(() => peer.heard('resources/updated')[0]), { uri: 'gateway://b/demo://both' });

  assert.deepEqual(
    (await peer.result('prompts/list')).prompts.map(({ name }) => name),
    ['a__trip', 'b__trip'],
  );
  const { messages } = await peer.result('prompts/get', { name: 'b__trip' });
  assert.equal(messages[0].content.uri, 'gateway://b/demo://both');
  const complete = async (ref) =>
    (await peer.result('completion/complete', { ref, argument: { name: 'city', value: '' } })).completion
      .values;
  assert.deepEqual(await complete({ type: 'ref/prompt', name: 'b__trip' }), ['bville']);
  assert.deepEqual(await complete({ type: 'ref/resource', uri: 'city://{city}' }), ['aville']);
  assert.deepEqual(await complete({ type: 'ref/resource', uri: 'gateway://b/city://{city}' }), ['bville']);
  await assert.rejects(complete({ type: 'ref/prompt', name: 'b__none' }), { code: -32602 });

  await assert.rejects(peer.result('tools/call', { name: 7 }), { code: -32602 });
  await assert.rejects(peer.call('c__state'), /Unknown tool/);
  await assert.rejects(peer.result('acme/name'), { code: -32601 });
});

test('the filter flags hide and refuse, and a server that is ruled out is never started', async (t) => {
  const [odd, denied, other] = [scripted(t), scripted(t), scripted(t)];
  const flags = '--allow-server o* --deny-server off --allow-tool *steps --deny-tool safe-*'.split(' ');
  const entries = { odd: odd.entry, off: denied.entry, else: other.entry };
  const { peer } = await onStdio(t, entries, [...GATEWAY, ...flags]);
  assert.deepEqual(await toolsOf(peer), ['odd__steps']);
  for (const name of ['odd__echo', 'odd__safe-steps', 'off__steps', 'else__steps'])
    assert.match(await peer.say(name), /may not be/);
  await assert.rejects(peer.result('resources/read', { uri: 'gateway://off/x' }));
  assert.deepEqual([odd.received('tools/call'), denied.pids(), other.pids()], [[], [], []]);
  const request = { ref: { type: 'ref/prompt', name: 'odd__any' }, argument: { name: 'x', value: '' } };
  assert.deepEqual((await peer.result('completion/complete', request)).completion, { values: [] });
});

test('a server that is down costs only its own, and one that restarts is announced and subscribed again', async (t) => {
  const lost = { command: 'no-such-server', restart: false };
  const { peer, printed } = await onStdio(t, { lost, a: behind('a', 'legacy') }, GATEWAY);
  assert.ok((await toolsOf(peer)).includes('a__state'));
  await printed(/Left out the tools of "lost"/, 'stderr');
  assert.match(await peer.say('lost__any'), /no-such-server/);
  await assert.rejects(peer.result('prompts/get', { name: 'lost__any' }), {
    code: -32603,
    message: /no-such-server/,
  });

  await assert.rejects(peer.watch(['gateway://lost/x']), { code: -32603, message: /no-such-server/ });

  await peer.watch(['demo://a']);
  const crashed = await peer.call('a__crash');
  assert.equal(crashed.isError, true);
  assert.match(crashed.content[0].text, /code 3/);
  await until(() => peer.heard('tools/list_changed').length > 0);
  await peer.say('a__touch', { uri: 'demo://a' });
  await until(() => peer.heard('resources/updated').length > 0);
});

test('a gateway whose config names itself says so, and serves the rest', async (t) => {
  const self = { command: process.execPath, args: [BIN, ...GATEWAY], restart: false };
  const { peer, printed } = await onStdio(t, { self, odd: scripted(t).entry }, GATEWAY);
  assert.deepEqual(await toolsOf(peer), ['odd__echo', 'odd__steps', 'odd__safe-steps']);
  await printed(/mcp:gateway was started by itself/, 'stderr');
});

test('a mistake in the command line is named', async (t) => {
  const cases = [
    [['name'], /takes no name/],
    [['--deny-tool', ''], /--deny-tool needs a pattern/],
    [['--socket', ''], /--socket needs a path/],
    [['--socket', 'x'.repeat(120)], /is longer than 10\d bytes/],
  ];
  for (const [args, expected] of cases) {
    const { code, stderr } = await wakeloop(t, {}, [...GATEWAY, ...args]).ended;
    assert.match(stderr, expected);
    assert.notEqual(code, 0);
  }
});

for (const args of [GATEWAY, ['mcp:cli', 'a']]) {
  test(
    `mcp:doctor finds nothing on ${args.join(' ')}`,
    async (t) => {
      const cwd = tempFolder(t, { 'mcp.json': { mcpServers: { a: behind('a', 'legacy') } } });
      const { found, code } = await examine(t, { command: process.execPath, args: [BIN, ...args], cwd });
      assert.deepEqual([found, code], [{}, 0]);
    },
    { timeout: 90_000 },
  );
}

test('a template that cannot be matched is routed by the text before its first variable', async (t) => {
  const serverOf = (uriTemplate) =>
    scripted(t, {
      on: {
        'resources/list': [{ result: { resources: [] } }],
        'resources/templates/list': [{ result: { resourceTemplates: [{ name: 'odd', uriTemplate }] } }],
        'resources/read': [{ result: { contents: [{ uri: 'part://1', text: uriTemplate }] } }],
      },
    }).entry;
  const { peer } = await onStdio(t, { a: serverOf('a://{;x'), b: serverOf('b://{;x') }, GATEWAY);
  const { contents } = await peer.result('resources/read', { uri: 'b://1' });
  assert.deepEqual(contents, [{ uri: 'part://1', text: 'b://{;x' }]);
});
