// What the handler does where requests can share nothing. `npm run check:platforms` runs it on workerd itself.
import assert from 'node:assert/strict';
import { createHttpHandler } from '../../../../dist/plugins/http/index.js';
import { createServer } from '../../../../dist/plugins/mcp/index.js';
import { Loop } from '../../../../dist/src/index.js';
import { runNode } from '../../../support/child.js';
import { recordingLogger } from '../../../support/host.js';
import { ManualClock } from '../../../support/manual-clock.js';
import { repoPath } from '../../../support/repo-path.js';
import { test } from '../../../support/suite.js';
import { modernRequest, post, sample } from './endpoint.js';

const ADDRESS = 'http://localhost/mcp';
const OK = { type: 'object', properties: { ok: { type: 'boolean' } } };
const CAN_ELICIT = { meta: { 'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } } } };

function onWorkerd(t, server, options) {
  const before = Object.getOwnPropertyDescriptor(globalThis, 'navigator');
  const value = { userAgent: 'Cloudflare-Workers' };
  Object.defineProperty(globalThis, 'navigator', { value, configurable: true });
  const handler = createHttpHandler(server, { logger: recordingLogger(), ...options });
  if (before) Object.defineProperty(globalThis, 'navigator', before);
  else delete globalThis.navigator;
  t.after(() => handler.close());
  return {
    handler,
    modern: async (...args) => (await handler(modernRequest(ADDRESS, ...args))).json(),
    legacy: (method, params, headers) =>
      handler(post(ADDRESS, { jsonrpc: '2.0', id: 1, method, params }, headers)),
  };
}

test('on workerd a question ends the handler, and the retry runs it again with the answer', async (t) => {
  const runs = [];
  const server = createServer({ name: 'asks', version: '1' }).tool(
    'ask',
    { annotations: { idempotentHint: true } },
    async (_args, ctx) => {
      try {
        return (await ctx.elicit({ message: 'Sure?', schema: OK })).action;
      } finally {
        runs.push(ctx.signal.aborted ? 'aborted' : 'answered');
      }
    },
  );
  const { modern } = onWorkerd(t, server);
  const { inputRequests, requestState } = (await modern('tools/call', { name: 'ask' }, CAN_ELICIT)).result;
  const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'decline' } };
  const { result } = await modern('tools/call', { name: 'ask', requestState, inputResponses }, CAN_ELICIT);
  assert.equal(result.content[0].text, 'decline');
  assert.deepEqual(runs, ['aborted', 'answered']);
});

test('on workerd a tool that may not be run again fails before the user is asked', async (t) => {
  const { server } = sample();
  server.tool('pay', {}, async (_args, ctx) => (await ctx.elicit({ message: 'Sure?', schema: OK })).action);
  const { result } = await onWorkerd(t, server).modern('tools/call', { name: 'pay' }, CAN_ELICIT);
  assert.equal(result.isError, true);
  assert.match(result.content[0].text, /run again from its start.*idempotentHint/);
});

test('on workerd a legacy client is served with no session, in the revision of its header', async (t) => {
  const { server } = sample();
  server.tool('revision', {}, (_args, ctx) => ctx.protocolVersion);
  const { handler, legacy } = onWorkerd(t, server);
  const greeting = await legacy('initialize', { protocolVersion: '2025-06-18', capabilities: {} });
  assert.equal(greeting.headers.get('mcp-session-id'), null);
  assert.deepEqual((await greeting.json()).result.capabilities.resources, {});
  const call = async (name, headers) =>
    (await (await legacy('tools/call', { name }, headers)).json()).result.content[0].text;
  assert.equal(await call('revision', { 'mcp-protocol-version': '2025-06-18' }), '2025-06-18');
  assert.equal(await call('revision'), '2025-03-26');
  assert.match(await call('ask'), /keeps no sessions, so it can ask only a client of revision 2026-07-28/);
  assert.equal((await legacy('ping', {}, { 'mcp-protocol-version': '1999-01-01' })).status, 400);
  assert.equal((await handler(new Request(ADDRESS, { headers: { 'mcp-session-id': 'a' } }))).status, 405);
});

test('on workerd subscriptions are neither offered nor taken, in either era', async (t) => {
  const { modern, legacy } = onWorkerd(t, sample().server);
  assert.deepEqual((await modern('server/discover')).result.capabilities.tools, {});
  const refusals = [
    await modern('subscriptions/listen', { notifications: { toolsListChanged: true } }),
    await (await legacy('resources/subscribe', { uri: 'a://b' })).json(),
  ];
  for (const { error } of refusals) assert.match(error.message, /has no subscriptions/);
});

test('on workerd the setups run once, at the first request, and are undone at close', async (t) => {
  const events = [];
  const server = sample().server.setup(() => {
    events.push('up');
    return () => events.push('down');
  });
  const { handler, legacy } = onWorkerd(t, server);
  await new Promise((resolve) => setImmediate(resolve));
  assert.deepEqual(events, []);
  const responses = await Promise.all([legacy('ping'), legacy('ping')]);
  assert.deepEqual(
    [...responses, await legacy('ping')].map(({ status }) => status),
    [200, 200, 200],
  );
  await handler.close();
  assert.deepEqual(events, ['up', 'down']);
  assert.equal((await legacy('ping')).status, 503);
});

test('on workerd a setup that fails, or does not end, gets each request a 503', async (t) => {
  const failing = onWorkerd(
    t,
    sample().server.setup(() => Promise.reject(new Error('No database.'))),
  );
  assert.match(await (await failing.legacy('ping')).text(), /did not start/);
  await assert.rejects(failing.handler.ready(), /No database/);

  const clock = new ManualClock();
  let end;
  const slow = createServer({ name: 'slow', version: '1', setupTimeout: '5m' }).setup(
    () => new Promise((resolve) => (end = resolve)),
  );
  const { handler, legacy } = onWorkerd(t, slow, { loop: new Loop({ clock }) });
  const waiting = legacy('ping');
  clock.advance(30_000);
  assert.match(await (await waiting).text(), /setups have not ended after 30 s/);
  end();
  await handler.ready();
  assert.equal((await legacy('ping')).status, 200);
});

test('with no process.getBuiltinModule a server imports and answers, and says what a question lacks', async () => {
  const script = `
    delete process.getBuiltinModule;
    const { createHttpHandler } = await import('wakeloop/http');
    const { createServer } = await import('wakeloop/mcp');
    await import('wakeloop/oauth');
    const handler = createHttpHandler(
      createServer({ name: 'bare', version: '1' })
        .tool('hello', { input: ${JSON.stringify(OK)} }, () => 'Hello')
        .tool('ask', {}, (_args, ctx) => ctx.elicit({ message: 'Sure?', schema: ${JSON.stringify(OK)} })),
    );
    for (const { headers, body } of JSON.parse(process.argv[1])) {
      const response = await handler(new Request('${ADDRESS}', { method: 'POST', headers, body }));
      console.log((await response.json()).result.content[0].text);
    }`;
  const requests = ['hello', 'ask'].map(async (name) => {
    const request = modernRequest(ADDRESS, 'tools/call', { name }, CAN_ELICIT);
    return { headers: [...request.headers], body: await request.text() };
  });
  const args = ['--input-type=module', '-e', script, JSON.stringify(await Promise.all(requests))];
  const { stdout, stderr } = await runNode(args, { cwd: repoPath('.') });
  assert.match(stdout, /^Hello\nThis needs node:crypto from process\.getBuiltinModule/, stderr);
});
