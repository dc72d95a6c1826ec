import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { gatewayProvider } from 'wakeloop/gateway';
import { startNode } from '../../support/child.js';
import { host, scripted, textOf } from '../../support/host.js';
import { isAlive } from '../../support/processes.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';
import { until } from '../../support/until.js';
import { answersOf, behind, onSocket, onStdio, Peer } from './peer.js';

const stateOf = async (peer) => JSON.parse(await peer.say('a__state'));

test("eight processes that all use id 1 share one child, and none can answer or cancel another's request", async (t) => {
  const gateway = await onSocket(t, { a: behind('a') });
  const peers = await Promise.all(
    Array.from({ length: 8 }, () => {
      const { child } = startNode(t, [repoPath('fixtures/gateway/pipe.js'), gateway.path]);
      return Peer.of(child.stdout, child.stdin, { answer: () => undefined });
    }),
  );
  const [first, ...rest] = peers;
  const tags = peers.map((_peer, index) => `peer ${index}`);
  const states = await Promise.all(peers.map(stateOf));
  assert.equal(new Set(states.map(({ pid }) => pid)).size, 1);

  await Promise.all(peers.map((peer, index) => peer.hold('a__hold', tags[index])));
  for (let requestId = 0; requestId < 40; requestId++)
    first.send({ method: 'notifications/cancelled', params: { requestId } });
  first.send({ id: 1, result: { content: [] } });
  assert.deepEqual((await stateOf(first)).cancelled, [tags[0]]);
  await first.say('a__release', { tags });
  for (const [index, peer] of peers.entries()) {
    if (peer !== first) assert.equal(textOf((await peer.reply(1)).result), tags[index]);
    assert.deepEqual(peer.heard('progress'), [{ progress: 1, message: tags[index], progressToken: 1 }]);
  }
  assert.deepEqual(first.replies(1), []);

  for (const [index, peer] of rest.entries())
    peer.begin('tools/call', { name: 'a__elicit', arguments: { message: `${index}` } }, 2);
  await until(() => rest.every(({ questions }) => questions.length === 1));
  const answer = (name) => answersOf(name)['elicitation/create'];
  for (const { questions } of rest) first.send({ id: questions[0].id, result: answer('first') });
  await first.result('ping');
  for (const [index, peer] of rest.entries()) {
    const [{ id, params }] = peer.questions;
    peer.send({ id, result: answer(params.message) });
    assert.equal(textOf((await peer.reply(2)).result), `${index}`);
  }

  gateway.child.kill();
  await gateway.ended;
  assert.deepEqual([isAlive(states[0].pid), existsSync(gateway.path)], [false, false]);
});

test('peers share one subscription, which ends with the last of them', async (t) => {
  const odd = scripted(t);
  const gateway = await onSocket(t, { odd: odd.entry });
  const [one, other, third] = [await gateway.join(), await gateway.join(), await gateway.join()];
  const uri = 'demo://watched';
  await Promise.all([one.watch([uri]), other.watch([uri])]);
  await third.result('resources/unsubscribe', { uri });
  await one.result('resources/unsubscribe', { uri });
  const steps = [{ send: { method: 'notifications/resources/updated', params: { uri } } }, { text: '' }];
  await third.call('odd__steps', { steps });
  const peers = [one, other, third];
  await Promise.all(peers.map((peer) => peer.result('ping')));
  assert.deepEqual(
    peers.map((peer) => peer.heard('resources/updated')),
    [[], [{ uri }], []],
  );
  assert.deepEqual(
    [odd.received('resources/subscribe').length, odd.received('resources/unsubscribe')],
    [1, []],
  );
  other.socket.destroy();
  await until(() => odd.received('resources/unsubscribe').length === 1);
});

test('a peer that dies mid-line, half-closes or stops reading costs the others nothing', async (t) => {
  const gateway = await onSocket(t, { a: behind('a') });
  const [steady, dying, ending, deaf] = await Promise.all([1, 2, 3, 4].map(() => gateway.join()));

  await dying.hold('a__hold', 'dying');
  dying.socket.write('{"jsonrpc":"2.0","id":2,"meth', () => dying.socket.destroy());
  await until(async () => (await stateOf(steady)).cancelled.includes('dying'));

  await ending.hold('a__hold', 'ending');
  await new Promise((resolve) => ending.socket.end(resolve));
  await steady.say('a__release', { tags: ['ending'] });
  assert.equal(textOf((await ending.reply(1)).result), 'ending');
  await until(() => ending.socket.destroyed);

  await deaf.hold('a__hold', 'deaf');
  deaf.socket.pause();
  const ids = [1, 2, 3].map(() => deaf.begin('tools/call', { name: 'a__big' }));
  for (const _ of ids) assert.equal((await steady.say('a__big')).length, 2 ** 20);
  deaf.socket.resume();
  for (const id of ids) assert.equal(textOf((await deaf.reply(id)).result).length, 2 ** 20);
  await deaf.result('ping');

  deaf.socket.pause();
  for (const _ of ids) deaf.begin('tools/call', { name: 'a__big' });
  for (const _ of ids) await steady.say('a__big');
  deaf.socket.destroy();
  await until(async () => (await stateOf(steady)).cancelled.includes('deaf'));
});

test('a socket entry reaches the gateway, even from the config that the gateway reads', async (t) => {
  const mcpServers = { a: behind('a', 'legacy'), shared: { socket: 's' }, broken: { socket: '${NOT_SET}' } };
  const gateway = await onSocket(t, mcpServers, ['--deny-server', 'broken']);
  const { clients } = await host(t, mcpServers, { root: gateway.cwd, providers: [gatewayProvider()] });
  const client = clients.client('shared', { onElicit: () => answersOf('Ada')['elicitation/create'] });
  assert.ok((await client.listTools()).every(({ name }) => name.startsWith('a__')));
  assert.equal(textOf(await client.callTool('a__elicit')), 'Ada');
  assert.equal(client.protocolVersion, '2026-07-28');

  const { peer } = await onStdio(t, { shared: { socket: gateway.path } }, ['mcp:cli', 'shared'], {
    name: 'Grace',
  });
  assert.equal(await peer.say('a__elicit'), 'Grace');
});
