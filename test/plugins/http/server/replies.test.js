import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { nodeListener } from '../../../../dist/plugins/http/index.js';
import { startNode } from '../../../support/child.js';
import { repoPath } from '../../../support/repo-path.js';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { until } from '../../../support/until.js';
import { endpoint, eventsIn, listen, modernRequest, testOnBoth } from './endpoint.js';

const MIB = 2 ** 20;

testOnBoth('a client that accepts only JSON, or only a stream, gets that', async (t) => {
  const { call, held, clock, session, send, modern } = endpoint(t);
  const headers = { accept: 'application/json' };
  const pending = call('hold', { headers, meta: { progressToken: 'p' } });
  await Promise.race([pending, until(() => held.length > 0)]);
  held[0].ctx.progress(1);
  clock.advance(30_000);
  held[0].finish('done');
  assert.equal((await (await pending).json()).result.content[0].text, 'done');
  const early = await session({ headers, protocolVersion: '2025-03-26' });
  const batch = await send(
    [1, 2].map((id) => ({ jsonrpc: '2.0', id, method: 'ping' })),
    early.headers,
  );
  assert.deepEqual(
    (await batch.json()).map(({ id }) => id),
    [1, 2],
  );
  assert.equal((await modern('subscriptions/listen', { notifications: {} }, { headers })).status, 406);
  const streamed = await call('whoami', { headers: { accept: '*/*, application/json;q=0' } });
  assert.equal(eventsIn(await streamed.text()).length, 1);
});

test('a burst of progress comes in few chunks, is thinned, and keeps its last report and the result', async (t) => {
  const { call, held } = endpoint(t);
  const pending = call('hold', { meta: { progressToken: 'p' } });
  await until(() => held.length > 0);
  for (let step = 1; step <= 20_000; step++) held[0].ctx.progress(step, { message: 'x'.repeat(1000) });
  held[0].finish('done');
  const chunks = [];
  for await (const chunk of (await pending).body) chunks.push(chunk);
  const [last, result] = eventsIn(Buffer.concat(chunks).toString()).slice(-2);
  assert.deepEqual([last.params.progress, result.id, chunks.length < 1000], [20_000, 1, true]);
});

test(
  'large bodies wait for room while small calls go on',
  async (t) => {
    const { handler, held, logs } = endpoint(t);
    const url = await listen(t, nodeListener(handler));
    const params = { name: 'hold', arguments: { text: 'x'.repeat(50 * MIB) } };
    const calls = [];
    for (const count of [1, 2, 3]) {
      calls.push(fetch(modernRequest(url, 'tools/call', params)));
      await until(() => held.length === count || (count === 3 && logs.warn.length > 0), { timeout: 60_000 });
    }
    assert.equal((await fetch(modernRequest(url, 'tools/call', { name: 'whoami' }))).status, 200);
    assert.deepEqual([held.length, /must wait/.test(logs.warn.join())], [2, true]);
    for (const index of [0, 1, 2]) (await until(() => held[index], { timeout: 60_000 })).finish('');
    assert.deepEqual(
      (await Promise.all(calls)).map(({ status }) => status),
      [200, 200, 200],
    );
  },
  { timeout: 120_000 },
);

test('unread replies have a total, past which the largest is dropped', async (t) => {
  const { server, modern, logs } = endpoint(t);
  server.tool('big', {}, ({ size }) => 'x'.repeat(size * MIB));
  const replies = [];
  for (const size of [1, 70, 62, 62])
    replies.push(await modern('tools/call', { name: 'big', arguments: { size } }));
  assert.match(logs.warn.join(), /Dropped a peer that left 70 MiB unread/);
  await assert.rejects(replies[1].text(), /192 MiB/);
  assert.equal((await replies[0].json()).result.content[0].text.length, MIB);
});

test('mcp:http serves /mcp/, and a kept-alive connection outlasts a tool that blocks', async (t) => {
  const config = `
    import { createServer } from 'wakeloop/mcp';
    const block = () => (console.error('blocking'), Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 6500));
    export default { serve: { one: createServer({ name: 'one', version: '1' }).tool('block', {}, block) } };`;
  const root = tempFolder(t, { 'mcp.config.mjs': config }, { link: ['wakeloop'] });
  const served = startNode(t, [
    repoPath('dist/plugins/cli/bin.js'),
    'mcp:http',
    '--root',
    root,
    'one',
    '--port',
    '0',
  ]);
  const [url] = await served.printed(/http:\S+/, 'stderr');
  const socket = connect(new URL(url).port, '127.0.0.1');
  t.after(() => socket.destroy());
  const get = async () => {
    socket.write('GET /mcp/ HTTP/1.1\r\nHost: localhost\r\n\r\n');
    return String(await Promise.race([once(socket, 'data'), once(socket, 'close')]));
  };
  assert.match(await get(), /^HTTP\/1.1 405/);
  const blocked = fetch(modernRequest(url, 'tools/call', { name: 'block' }));
  await served.printed(/blocking/, 'stderr');
  assert.match(await get(), /^HTTP\/1.1 405/);
  assert.equal((await blocked).status, 200);
});
