import assert from 'node:assert/strict';
import { createHttpHandler } from '../../../../dist/plugins/http/index.js';
import { recordingLogger } from '../../../support/host.js';
import { test } from '../../../support/suite.js';
import { endpoint, sample, testOnBoth } from './endpoint.js';

const statusWith = async ({ call }, headers) => (await call('whoami', { headers })).status;
const said = async (response) => (await response.json()).result.content[0].text;

test('only loopback hosts and origins are served by default', async (t) => {
  const served = endpoint(t);
  for (const host of ['localhost:1', '127.0.0.1', '[::1]:80']) {
    assert.equal(await statusWith(served, { host, origin: `http://${host}` }), 200);
  }
  for (const host of ['other.example', 'localhost.example', '127.0.0.1.example', 'localhost@other.example']) {
    assert.equal(await statusWith(served, { host }), 403);
    assert.equal(await statusWith(served, { origin: `http://${host}` }), 403);
  }
  assert.equal(await statusWith(served, { origin: 'null' }), 403);
});

testOnBoth('the lists of hosts and origins replace the defaults', async (t) => {
  const served = endpoint(t, {
    allowedHosts: ['A.example', 'b.example:1'],
    allowedOrigins: ['https://a.example'],
  });
  const hosts = ['a.example:9', 'b.example:1', 'b.example:2', 'localhost'];
  assert.deepEqual(
    await Promise.all(hosts.map((host) => statusWith(served, { host }))),
    [200, 200, 403, 403],
  );
  assert.equal(await statusWith(served, { host: 'a.example', origin: 'https://a.example' }), 200);
  assert.equal(await statusWith(served, { host: 'a.example', origin: 'http://a.example' }), 403);
});

testOnBoth('an allowed page gets its preflight with no token, and can read a refusal', async (t) => {
  const { handler, url, call } = endpoint(t, { token: 'secret' });
  const headers = { origin: 'http://localhost:5173', 'access-control-request-headers': 'mcp-param-region' };
  const asked = await handler(new Request(url, { method: 'OPTIONS', headers }));
  assert.deepEqual(
    [asked.status, asked.headers.get('access-control-allow-headers')],
    [204, 'mcp-param-region'],
  );
  const refused = await call('whoami', { headers });
  assert.deepEqual(
    [refused.status, refused.headers.get('access-control-allow-origin')],
    [401, headers.origin],
  );
});

testOnBoth('a token must be given whole, as a bearer', async (t) => {
  const served = endpoint(t, { token: 'secret' });
  for (const authorization of [null, 'secret', 'Bearer secre', 'Bearer secrets', 'Basic secret'])
    assert.equal(await statusWith(served, { authorization }), 401);
  assert.equal(await statusWith(served, { authorization: 'bearer secret' }), 200);
});

testOnBoth(
  'authenticate gives ctx.auth, refuses, or answers, and what it throws stays in the log',
  async (t) => {
    const outcomes = { one: () => ({ sub: 'one' }), own: () => new Response(null, { status: 403 }) };
    outcomes.broken = () => Promise.reject(new Error('database password'));
    const served = endpoint(t, { authenticate: ({ headers }) => outcomes[headers.get('user')]?.() });
    assert.equal(await said(await served.call('whoami', { headers: { user: 'one' } })), '{"sub":"one"}');
    assert.deepEqual([await statusWith(served, {}), await statusWith(served, { user: 'own' })], [401, 403]);
    const failed = await served.call('whoami', { headers: { user: 'broken' } });
    assert.equal(failed.status, 500);
    assert.doesNotMatch(await failed.text(), /password/);
    assert.match(served.logs.error[0], /database password/);
  },
);

testOnBoth('a session stays with its creator, whose other claims may change', async (t) => {
  let exp = 0;
  const { session } = endpoint(t, {
    authenticate: ({ headers }) => ({ sub: headers.get('user'), exp: ++exp }),
  });
  const { call } = await session({ headers: { user: 'one' } });
  assert.equal((await call('whoami', { user: 'other' })).status, 404);
  assert.equal(await said(await call('whoami')), '{"sub":"one","exp":4}');
});

testOnBoth('middleware can answer, or see the response, and must return one', async (t) => {
  const seen = [];
  const served = endpoint(t, {
    token: 'secret',
    async middleware({ headers }, next) {
      if (headers.has('stop')) return new Response(null, { status: 429 });
      seen.push((await next()).status);
    },
  });
  assert.deepEqual(
    [await statusWith(served, { stop: '1' }), await statusWith(served, {}), seen],
    [429, 500, [401]],
  );
  assert.match(served.logs.error[0], /middleware must return a Response/);
});

test('a body past maxBodyBytes is refused, even one with no end', async (t) => {
  const { send } = endpoint(t, { maxBodyBytes: 100 });
  const response = await send(new ReadableStream({ pull: (body) => body.enqueue(new Uint8Array(30)) }));
  assert.equal(response.status, 413);
  assert.match((await response.json()).error.message, /maxBodyBytes \(100 bytes\)/);
  assert.equal((await send('{}', { 'content-length': '101' })).status, 413);
});

testOnBoth('what is no MCP request gets the status that says why', async (t) => {
  const { send, handler, url } = endpoint(t);
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
  const responses = await Promise.all([
    send(ping, { 'content-type': 'text/plain' }),
    send(ping, { accept: 'text/html' }),
    handler(new Request(url)),
    send(ping, { 'mcp-session-id': 'unknown' }),
    ...[ping, '', '{', '[]', { id: 1 }].map((body) => send(body)),
  ]);
  assert.deepEqual(
    responses.map(({ status }) => status),
    [415, 406, 405, 404, 400, 400, 400, 400, 400],
  );
});

test('a bad option is refused by name, and a secret is not shown', () => {
  const create = (options) => () => createHttpHandler(sample().server, options);
  assert.throws(create({ tokn: 'x' }), /token/);
  assert.throws(create({ token: '' }), /token must be/);
  assert.throws(create({ stateKey: 'short' }), /stateKey must be .*, not a string/);
  assert.throws(create({ allowedOrigins: ['https://a.example/'] }), /allowedOrigins must be/);
  assert.throws(create({ allowedHosts: ['https://a.example'] }), /allowedHosts must be/);
  assert.throws(() => createHttpHandler({}), /takes the result of createServer/);
});

test('a token from a variable that is not set counts as absent, with a warning', (t) => {
  const logger = recordingLogger();
  endpoint(t, { token: undefined, logger });
  assert.match(logger.lines.warn.join(), /token is undefined.*Set the variable/);
});
