import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { textOf } from '../../../support/host.js';
import { test } from '../../../support/suite.js';
import { clientOf, DONE, listen, modern, served } from './scripted-http.js';

const HTML = { 'content-type': 'text/html' };
const reply =
  (status, body, headers) =>
  ({ response }) =>
    response.writeHead(status, headers).end(body);

for (const [name, handle, code, message] of [
  ['401', reply(401), 'DENIED', /HTTP 401.*Authorization/],
  ['403', ({ json }) => json({ error: { code: 1, message: 'No.' } }, 403), 'DENIED', /HTTP 403.*No\./],
  ['404', reply(404), 'INVALID_RESPONSE', /HTTP 404.*path of "url".*HTTP\+SSE/],
  ['503', reply(503, 'Later', { 'retry-after': '7' }), 'INVALID_RESPONSE', /Retry-After: 7.*Later/],
  ['a page', reply(200, '<html>', HTML), 'INVALID_RESPONSE', /an HTML page/],
  ['202', reply(202), 'INVALID_RESPONSE', /no JSON-RPC response/],
  ['broken JSON', reply(200, '{"a'), 'INVALID_RESPONSE', /the JSON is broken/],
  [
    'a bad result',
    ({ event, message }) => event({ id: message.id, result: 1 }),
    'INVALID_RESPONSE',
    /"result"/,
  ],
  ['HTTP+SSE', ({ stream }) => stream('event: endpoint\ndata: /m\n\n'), 'UNSUPPORTED_PROTOCOL', /HTTP\+SSE/],
  ['a reset', ({ response }) => response.destroy(), 'CLOSED', /dropped the connection/],
  ['a loop of redirects', reply(307, '', { location: '/mcp' }), 'INVALID_RESPONSE', /more than 5/],
  ['302', reply(302, '', { location: '/login' }), 'INVALID_RESPONSE', /\/login.*does not keep a POST/],
]) {
  test(`a server that answers with ${name} fails the start with ${code} and the cause`, async (t) => {
    await assert.rejects((await served(t, handle)).client.ready(), { code, message });
  });
}

test('a server that cannot be reached is told apart by cause', async (t) => {
  const { url } = await listen(t, modern());
  const gone = await listen(t, modern());
  await new Promise((resolve) => gone.server.close(resolve));
  const failing = (code) => () => Promise.reject(new TypeError('fetch failed', { cause: { code } }));
  for (const [entry, message] of [
    [{ url: gone.url }, /Nothing listens there/],
    [{ url: url.replace('http', 'https') }, /TLS handshake failed/],
    [{ url, fetch: failing('ENOTFOUND') }, /host name was not found/],
    [{ url, fetch: failing('DEPTH_ZERO_SELF_SIGNED_CERT') }, /NODE_EXTRA_CA_CERTS/],
    [{ url: 'localhost:1' }, /starts with http/],
  ]) {
    await assert.rejects((await clientOf(t, entry)).client.ready(), { code: 'SPAWN_FAILED', message });
  }
});

test('no error shows a header, a query or a password', async (t) => {
  const { url } = await listen(t, ({ headers, path, response }) =>
    response.writeHead(401).end(`${headers.authorization?.slice(7)} ${path}`),
  );
  for (const [entry, expected] of [
    [{ url, headers: { Authorization: 'Bearer hunter2222' } }, /It said: \$\{Authorization\}/],
    [{ url, headers: { Authorization: 'hunter2222\nx' } }, /header "Authorization" has a character/],
    [{ url: `${url}?key=hunter2222` }, /mcp\?… with HTTP 401/],
    [{ url: url.replace('//', '//me:hunter2222@') }, /a user or a password/],
  ]) {
    const error = await (await clientOf(t, entry)).client.ready().catch((thrown) => thrown);
    assert.match(error.message, expected);
    assert.doesNotMatch(inspect(error), /hunter2222/);
  }
});

test('a redirect is followed within the origin, and never out of it', async (t) => {
  const answer = modern();
  const moved = (exchange) =>
    (exchange.path === '/mcp' ? reply(308, '', { location: '/v2' }) : answer)(exchange);
  const near = await served(t, moved, { headers: { 'X-Key': 'k' } });
  assert.equal(textOf(await near.client.callTool('a')), 'done');
  assert.equal(near.seen.at(-1).headers['x-key'], 'k');
  const other = await listen(t, answer);
  const { client } = await served(t, reply(307, '', { location: other.url }));
  await assert.rejects(client.ready(), /Nothing is sent to another origin/);
  assert.deepEqual(other.seen, []);
});

for (const type of ['application/json', 'text/event-stream']) {
  test(`endless ${type} fails its call alone`, async (t) => {
    const chunk = new Uint8Array(2 ** 20).fill(120);
    const endless = () =>
      new ReadableStream({
        start: (stream) => stream.enqueue(Buffer.from('data: ')),
        pull: (stream) => stream.enqueue(chunk),
      });
    const fetch = async (url, init) =>
      init.body.includes('"endless"')
        ? new Response(endless(), { headers: { 'content-type': type } })
        : globalThis.fetch(url, init);
    const { client } = await served(t, modern(), { fetch });
    await assert.rejects(client.callTool('endless'), { code: 'TOO_LARGE' });
    assert.deepEqual((await client.callTool('a')).content, DONE.content);
  });
}

test('junk in a stream gives one warning, and the answer still comes', async (t) => {
  const call = ({ stream, event, message }) => {
    stream(': alive\n\ndata: one\n\ndata: two\n\n');
    event({ id: message.id, result: DONE }).end();
  };
  const { client, warnings } = await served(t, modern({ 'tools/call': call }));
  assert.equal(textOf(await client.callTool('a')), 'done');
  assert.equal(warnings.length, 1);
});
