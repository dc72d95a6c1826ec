import assert from 'node:assert/strict';
import { ERAS, scripted, textOf } from '../../support/host.js';
import { test } from '../../support/suite.js';
import { until } from '../../support/until.js';
import { answersOf, behind, onSocket } from './peer.js';

for (const serverEra of ERAS) {
  test(`all that a call raises crosses between a ${serverEra} server and peers of both eras`, async (t) => {
    const gateway = await onSocket(t, { a: behind('a', serverEra) });
    const bystander = await gateway.join();
    await bystander.result('logging/setLevel', { level: 'debug' });
    const peers = [];
    for (const era of ERAS) {
      const peer = await gateway.join({ era, name: era });
      peers.push([era, peer]);
      assert.equal(await peer.say('a__elicit'), era);
      assert.equal(await peer.say('a__sample'), era);
      assert.equal(await peer.say('a__roots'), `file:///${era}`);

      peer.logLevel = 'error';
      if (era === 'legacy') await peer.result('logging/setLevel', { level: 'error' });
      await peer.say('a__log');
      assert.deepEqual(peer.heard('message'), [{ level: 'error', data: 'error' }]);

      await peer.watch(['demo://a']);
      await peer.say('a__grow', { tool: era });
      await peer.say('a__touch', { uri: 'demo://a' });
      await until(() => peer.heard('tools/list_changed')[0] && peer.heard('resources/updated')[0]);
      assert.ok((await peer.result('tools/list')).tools.some(({ name }) => name === `a__${era}`));
    }
    const unable = await gateway.join({ capabilities: {} });
    assert.match(await unable.say('a__elicit').catch(String), /capability/);
    assert.deepEqual(unable.questions, []);

    for (const [era, peer] of peers) {
      await peer.hold('a__hold', era);
      peer.send({ method: 'notifications/cancelled', params: { requestId: 1 } });
      await until(async () => JSON.parse(await peer.say('a__state')).cancelled.includes(era));
      assert.deepEqual(peer.replies(1), []);
    }
    await bystander.result('ping');
    const overheard = new Set(bystander.received.flatMap(({ method }) => method ?? []));
    assert.deepEqual([...overheard], ['notifications/tools/list_changed']);
  });
}

test("a legacy server's question in doubt is refused, and a modern server's never is in doubt", async (t) => {
  const gateway = await onSocket(t, { old: behind('old', 'legacy'), new: behind('new') });
  const [one, other] = [await gateway.join(), await gateway.join({ name: 'Grace' })];
  await one.hold('old__hold', 'x');
  assert.match(await other.say('old__elicit'), /nothing tells which of its clients/);
  await other.say('old__log');
  await gateway.printed(/"old" logged, for no one client/, 'stderr');
  await other.say('old__release', { tags: ['x'] });
  await one.reply(1);
  assert.equal(await other.say('old__elicit'), 'Grace');

  await one.hold('old__hold', 'given up');
  one.send({ method: 'notifications/cancelled', params: { requestId: 1 } });
  await one.result('ping');
  assert.match(await other.say('old__elicit'), /nothing tells which of its clients/);

  await one.hold('new__hold', 'y');
  assert.equal(await other.say('new__elicit'), 'Grace');
  assert.deepEqual([one.questions.length, other.questions.length, one.heard('message')], [0, 2, []]);
  one.socket.destroy();
  await until(async () => JSON.parse(await other.say('new__state')).cancelled.includes('y'));
});

test("a legacy server's question outlives another call of the same peer", async (t) => {
  const params = { message: 'Who?', requestedSchema: { type: 'object', properties: {} } };
  const gateway = await onSocket(t, { odd: scripted(t).entry });
  const peer = await gateway.join({ answer: () => undefined });
  const steps = (...list) => peer.begin('tools/call', { name: 'odd__steps', arguments: { steps: list } });
  steps({ send: { method: 'notifications/message', params: { level: 'error', data: 'running' } } });
  await until(() => peer.heard('message').length > 0);
  steps({ send: { id: 'q', method: 'elicitation/create', params } }, { text: 'done' });
  await until(() => peer.questions.length === 2);
  assert.deepEqual(
    peer.heard('cancelled').map(({ requestId }) => requestId),
    [peer.questions[0].id],
  );
});

test("a peer's refusal or unsound answer fails only its call, and its cancelling withdraws the question", async (t) => {
  const gateway = await onSocket(t, { a: behind('a', 'legacy') });
  const peer = await gateway.join({ answer: () => undefined });
  async function ask() {
    const id = peer.begin('tools/call', { name: 'a__elicit' });
    return [id, (await until(() => peer.questions.pop())).id];
  }
  async function outcomeOf(response) {
    const [call, id] = await ask();
    peer.send({ id, ...response });
    return textOf((await peer.reply(call)).result);
  }
  assert.match(await outcomeOf({ error: { code: -1, message: 'Not today.' } }), /Not today/);
  assert.match(await outcomeOf({ result: { action: 'shrug' } }), /not valid/);
  assert.equal(await outcomeOf({ result: answersOf('Ada')['elicitation/create'] }), 'Ada');
  const [requestId, question] = await ask();
  peer.send({ method: 'notifications/cancelled', params: { requestId } });
  assert.equal((await until(() => peer.heard('cancelled')[0])).requestId, question);
});

test('what a shared legacy server asks as it starts is not put to the first caller', async (t) => {
  const slowly = [{ sleep: 500 }, { send: { id: 'q', method: 'roots/list' } }, { result: {} }];
  const odd = scripted(t, { on: { 'logging/setLevel': slowly } });
  const peer = await (await onSocket(t, { odd: odd.entry })).join();
  peer.begin('tools/call', { name: 'odd__steps', arguments: { steps: [] } });
  const [refusal] = await until(() => odd.received(undefined).length > 0 && odd.received(undefined));
  assert.match(refusal.error.message, /This server is shared/);
  assert.deepEqual(peer.questions, []);
});
