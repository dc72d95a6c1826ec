import assert from 'node:assert/strict';
import { z } from 'zod';
import { connect } from '../../../../dist/plugins/mcp/index.js';
import { askingServer, NAME, QUESTION } from '../../../../fixtures/asking/server.js';
import { test } from '../../../support/suite.js';
import { until } from '../../../support/until.js';
import { textOf } from '../../stdio/server/driver.js';
import { accept, ERAS, wire } from './wire.js';

const withTool = (handler) => askingServer().tool('t', {}, (_, ctx) => handler(ctx));

for (const era of ERAS) {
  test(`${era}: a tool, prompt or resource that counts and then asks has counted once`, async (t) => {
    const protocol = era === 'legacy' ? era : '2026-07-28';
    const client = await connect(askingServer(), { protocol, onElicit: () => accept('Ada') });
    t.after(() => client.close());
    assert.equal((await client.callTool('twice')).content[0].text, 'Ada Ada 1');
    assert.equal((await client.getPrompt('twice')).messages[0].content.text, 'Ada Ada 2');
    assert.equal((await client.readResource('asking://twice')).contents[0].text, 'Ada Ada 3');
  });

  test(`${era}: a question that the client cannot take names the capability`, async (t) => {
    const peer = await wire(
      t,
      withTool((ctx) => ctx.sample(QUESTION)),
      { era, capabilities: {} },
    );
    const { error } = await peer.call('t');
    assert.deepEqual([error.code, error.data], [-32021, { requiredCapabilities: { sampling: {} } }]);
  });

  test(`${era}: a custom method cannot ask`, async (t) => {
    const peer = await wire(
      t,
      askingServer().method('acme/ask', {}, (_, ctx) => ctx.roots()),
      { era },
    );
    assert.match((await peer.request('acme/ask')).error.message, /Only a tool, a prompt or a resource/);
  });

  test(`${era}: a handler that has returned cannot ask`, async (t) => {
    let kept;
    const peer = await wire(
      t,
      withTool((ctx) => ((kept = ctx), 'done')),
      { era },
    );
    await peer.call('t');
    await assert.rejects(kept.roots(), /has returned/);
  });

  test(`${era}: a URL question has an elicitationId only where the revision does`, async (t) => {
    const visit = { message: 'Sign in', url: 'https://example.com/' };
    const peer = await wire(
      t,
      withTool(async (ctx) => (await ctx.elicit(visit)).action),
      { era },
    );
    const id = peer.start('tools/call', { name: 't' });
    const question =
      era === 'legacy'
        ? await peer.first('elicitation/create')
        : (await peer.reply(id)).result.inputRequests['elicit-1'];
    const { elicitationId, ...params } = question.params;
    assert.deepEqual(params, { mode: 'url', ...visit });
    assert.equal(typeof elicitationId, era === 'legacy' ? 'string' : 'undefined');
  });
}

async function askLegacy(t, options, name = 'once') {
  const peer = await wire(t, askingServer(options), { era: 'legacy' });
  const id = peer.start('tools/call', { name });
  return { peer, id, question: await peer.first('elicitation/create') };
}

test('legacy questions go out together, and cancelling the call withdraws each with no stray rejection', async (t) => {
  const { peer, id } = await askLegacy(t, {}, 'together');
  const questions = peer.messages.filter((each) => each.method);
  assert.equal(questions.length, 3);
  peer.cancel(id);
  await until(() => peer.sent('notifications/cancelled').length === 3);
  assert.deepEqual(
    peer.sent('notifications/cancelled').map(({ params }) => params.requestId),
    questions.map((each) => each.id),
  );
  assert.equal(peer.clock.pending, 0);
});

test('a legacy question that is still open when its handler ends is withdrawn', async (t) => {
  const { peer, id, question } = await askLegacy(t, {}, 'together');
  peer.send({ id: question.id, error: { code: -1, message: 'no' } });
  assert.match(textOf(await peer.reply(id)), /The client refused elicitation\/create: no/);
  assert.equal(peer.sent('notifications/cancelled').length, 2);
  assert.equal(peer.clock.pending, 0);
});

test('legacy questions are limited in number and in time', async (t) => {
  const { peer, id, question } = await askLegacy(t, { maxWaiting: 1, questionTimeout: '1m' });
  assert.match(textOf(await peer.call('once')), /maxWaiting/);
  peer.clock.advance(60_000);
  assert.match(textOf(await peer.reply(id)), /questionTimeout/);
  assert.equal(peer.sent('notifications/cancelled')[0].params.requestId, question.id);
});

for (const [name, ask, answer, expected] of [
  ['a declined form', async (ctx) => (await ctx.elicit(NAME)).action, { action: 'decline' }, /^decline$/],
  [
    'a visit',
    async (ctx) => (await ctx.elicit({ message: '', url: 'https://example.com/' })).action,
    { action: 'accept' },
    /^accept$/,
  ],
  ['an unknown action', (ctx) => ctx.elicit(NAME), { action: 'maybe' }, /ctx.elicit is not valid/],
  ['a field of the wrong type', (ctx) => ctx.elicit(NAME), accept(7), /not valid: name: /],
  ['an accepted form with no content', (ctx) => ctx.elicit(NAME), { action: 'accept' }, /not valid: name: /],
  ['an empty sample', (ctx) => ctx.sample(QUESTION), {}, /ctx.sample is not valid/],
  ['roots that are no list', (ctx) => ctx.roots(), { roots: 1 }, /ctx.roots is not valid/],
]) {
  test(`the handler is told of ${name}`, async (t) => {
    const inputResponses = { 'elicit-1': answer, 'sample-1': answer, 'roots-1': answer };
    assert.match(textOf(await (await wire(t, withTool(ask))).call('t', { inputResponses })), expected);
  });
}

test('a form gets each kind of choice as the specification writes it', async (t) => {
  const titled = z.union([z.literal('a').meta({ title: 'A' }), z.literal('b')]);
  const schema = z.object({
    union: z.union([z.literal('a'), z.literal('b')]),
    titled,
    several: z.array(z.enum(['a', 'b'])),
    severalTitled: z.array(titled),
    day: z.string().meta({ format: 'date' }),
    odd: z.string().meta({ format: 'odd' }),
  });
  const { result } = await (
    await wire(
      t,
      withTool((ctx) => ctx.elicit({ message: '', schema })),
    )
  ).call('t');
  const plain = { type: 'string', enum: ['a', 'b'] };
  const options = [
    { const: 'a', title: 'A' },
    { const: 'b', title: 'b' },
  ];
  assert.deepEqual(result.inputRequests['elicit-1'].params.requestedSchema.properties, {
    union: plain,
    titled: { type: 'string', oneOf: options },
    several: { type: 'array', items: plain },
    severalTitled: { type: 'array', items: { anyOf: options } },
    day: { type: 'string', format: 'date' },
    odd: { type: 'string' },
  });
});

test('a field that no form can show is named', async (t) => {
  for (const deep of [z.object({}), z.array(z.number())]) {
    const peer = await wire(
      t,
      withTool((ctx) => ctx.elicit({ message: '', schema: z.object({ deep }) })),
    );
    assert.match(textOf(await peer.call('t')), /cannot show the field "deep"/);
  }
});

test('ctx.log takes errors and values with no JSON form, but no unknown level', async (t) => {
  const server = withTool(({ log }) => {
    log('info', new Error('boom'), { logger: 'db' });
    log('info', 1n);
    log('loud', '');
  });
  const peer = await wire(t, server, { era: 'legacy' });
  assert.match(textOf(await peer.call('t')), /takes a level first/);
  const [first, second] = peer.sent('notifications/message');
  assert.deepEqual(first.params, { level: 'info', logger: 'db', data: 'boom' });
  assert.match(second.params.data, /no JSON form/);
});
