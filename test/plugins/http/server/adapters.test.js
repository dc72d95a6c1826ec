import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { nodeListener } from '../../../../dist/plugins/http/index.js';
import { WebInbound } from '../../../../dist/plugins/http/server/adapters/fetch-handler.js';
import { listenerOf } from '../../../../dist/plugins/http/server/adapters/node-listener.js';
import { readBody } from '../../../../dist/plugins/http/server/body.js';
import { express } from '../../../../peers/web-frameworks.js';
import { test } from '../../../support/suite.js';
import { until } from '../../../support/until.js';
import { endpoint, listen, modernRequest, post, testOnBoth } from './endpoint.js';

const said = async (response) => (await response.json()).result.content[0].text;

/** Counts the instances that are made of a global class, until the test ends. */
function counted(t, name) {
  const original = globalThis[name];
  const count = { made: 0 };
  globalThis[name] = new Proxy(original, {
    construct: (target, args) => (count.made++, new target(...args)),
  });
  t.after(() => void (globalThis[name] = original));
  return count;
}

async function connected(t, url) {
  const socket = connect(new URL(url).port, '127.0.0.1');
  t.after(() => socket.destroy());
  await once(socket, 'connect');
  return socket;
}

testOnBoth('hooks share one real Request, and middleware can read and change the Response', async (t) => {
  const seen = new Set();
  const { call } = endpoint(t, {
    async middleware(request, next) {
      seen.add(request).add((await request.clone().json()).method);
      const response = await next();
      response.headers.set('x-said', await said(response.clone()));
      return response;
    },
    authenticate: (request) => seen.add(request) && 'one',
    identify: (auth, request) => seen.add(request) && auth,
  });
  const response = await call('whoami');
  assert.deepEqual([response.headers.get('x-said'), await said(response)], ['"one"', '"one"']);
  const [request, ...rest] = seen;
  assert.deepEqual(
    [request.constructor, request.url, rest],
    [Request, 'http://localhost/mcp', ['tools/call']],
  );
});

testOnBoth('authenticate may read a copy of the body, and mend a header', async (t) => {
  const { call } = endpoint(t, {
    async authenticate(request) {
      request.headers.set('content-type', 'application/json');
      return (await request.clone().json()).params.name;
    },
  });
  assert.equal(await said(await call('whoami', { headers: { 'content-type': 'text/plain' } })), '"whoami"');
});

testOnBoth(
  'admit stands in for its middleware only with a plain object, and the later checks stay',
  async (t) => {
    const outcomes = {
      known: { auth: 'admitted' },
      late: Promise.resolve(),
      flag: true,
      own: new Response(),
    };
    const middleware = Object.assign((request, next) => next(request, { auth: 'asked' }), {
      admit: ({ headers }) => outcomes[headers.get('User')],
    });
    const { call, handler, logs } = endpoint(t, { middleware, token: 'secret' });
    const as = (user, more) => call('whoami', { headers: { user, authorization: 'Bearer secret', ...more } });
    assert.deepEqual([await said(await as('known')), await said(await as('new'))], ['"admitted"', '"asked"']);
    for (const user of ['late', 'flag', 'own']) assert.equal((await as(user)).status, 500);
    assert.match(logs.error[0], /admit must return a plain object/);
    assert.equal((await as('known', { authorization: null })).status, 401);
    assert.equal((await as('known', { host: 'other.example' })).status, 403);
    const headers = { user: 'known', authorization: 'Bearer secret' };
    const document = modernRequest('http://localhost/.well-known/oauth-x', 'tools/list', {}, { headers });
    assert.equal((await handler(document)).status, 404);
  },
);

testOnBoth('a body in pieces that split a character arrives whole, and so does a large reply', async (t) => {
  const { server, url, handler } = endpoint(t);
  server.tool('echo', {}, ({ text }) => text);
  for (const text of ['é€😀', '€'.repeat(100_000)]) {
    const whole = modernRequest(url, 'tools/call', { name: 'echo', arguments: { text } });
    const bytes = Buffer.from(await whole.clone().arrayBuffer());
    const cut = bytes.indexOf('€') + 1;
    const body = ReadableStream.from([bytes.subarray(0, cut), bytes.subarray(cut)]);
    assert.equal(
      await said(await handler(new Request(whole, { method: 'POST', body, duplex: 'half' }))),
      text,
    );
  }
});

testOnBoth('a client that leaves a stream cancels its call, with a hook or without', async (t) => {
  for (const options of [{}, { authenticate: () => 'one' }, { middleware: (_request, next) => next() }]) {
    const { call, held } = endpoint(t, options);
    const pending = call('hold', { meta: { progressToken: 'p' } });
    (await until(() => held[0])).ctx.progress(1);
    await (await pending).body.cancel();
    await until(() => held[0].ctx.signal.aborted);
  }
});

test('on node:http, a Request is made only for a hook, or for a handler of the user', async (t) => {
  const admitting = Object.assign(() => assert.fail('It was admitted.'), { admit: () => ({}) });
  const requests = counted(t, 'Request');
  const made = [];
  for (const [options, wrap = (handler) => handler] of [
    [{}],
    [{ middleware: admitting }],
    [{ authenticate: () => 'one' }],
    [{}, (handler) => (request) => handler(request)],
  ]) {
    const url = await listen(t, nodeListener(wrap(endpoint(t, options).handler)));
    const request = modernRequest(url, 'tools/call', { name: 'whoami' });
    const before = requests.made;
    assert.equal((await fetch(request)).status, 200);
    made.push(requests.made - before);
  }
  assert.deepEqual(made, [0, 0, 1, 1]);
});

test('on node:http, what no Request could be is refused, and the connection serves on', async (t) => {
  const socket = await connected(t, await listen(t, nodeListener(endpoint(t).handler)));
  const statuses = [];
  for (const [line, host] of [
    ['TRACE /mcp', 'localhost'],
    ['GET /mcp', 'user@localhost'],
    ['GET /mcp', 'localhost:99999'],
    ['GET /mcp', 'localhost'],
    ['GET /mcp/../.well-known/oauth-x', 'localhost'],
  ]) {
    socket.write(`${line} HTTP/1.1\r\nHost: ${host}\r\n\r\n`);
    statuses.push(String(await once(socket, 'data')).split(' ')[1]);
  }
  assert.deepEqual(statuses, ['400', '400', '400', '405', '404']);
});

test('on node:http, a body that breaks off is answered', async (t) => {
  const listener = nodeListener(endpoint(t).handler);
  const responses = [];
  const url = await listen(
    t,
    (incoming, outgoing) => (responses.push(outgoing), listener(incoming, outgoing)),
  );
  const socket = await connected(t, url);
  socket.write(
    'POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{',
  );
  await until(() => responses[0]);
  socket.destroy();
  await until(() => responses[0].statusCode === 400);
});

test('on node:http, the headers that a framework has set are kept', async (t) => {
  const app = express()
    .use((_request, response, next) => (response.set('vary', 'Cookie'), next()))
    .use(nodeListener(endpoint(t).handler));
  const headers = { origin: 'http://localhost' };
  const response = await fetch(modernRequest(await listen(t, app), 'tools/list', {}, { headers }));
  assert.deepEqual([response.status, response.headers.get('vary')], [200, 'Cookie, Origin']);
});

test('on node:http, a handler of the user that rejects loses its connection', async (t) => {
  const url = await listen(
    t,
    nodeListener(() => Promise.reject(new Error('broken'))),
  );
  await assert.rejects(fetch(url), /fetch failed/);
});

test('on node:http, requests that come together each get their own reply, and a slow one holds up none', async (t) => {
  const { server, held, handler } = endpoint(t);
  server.tool('echo', {}, ({ text }) => text);
  const url = await listen(t, nodeListener(handler));
  const call = (name, text) =>
    fetch(modernRequest(url, 'tools/call', { name, arguments: { text } })).then(said);
  const texts = Array.from({ length: 20 }, (_, index) => `text ${index}`);
  // The second round finds its connections open, so its requests arrive in one turn.
  for (const round of [0, 1]) {
    const slow = call('hold');
    assert.deepEqual(await Promise.all(texts.map((text) => call('echo', text))), texts);
    (await until(() => held[round])).finish('late');
    assert.equal(await slow, 'late');
  }
});

testOnBoth(
  'a body that has to wait for memory goes on when there is room, or is refused when dropped',
  async (t) => {
    async function inboundOf(message) {
      if (!t.isOnNode) return new WebInbound(post('http://localhost/mcp', message));
      let inbound;
      const url = await listen(
        t,
        listenerOf((request) => void (inbound = request)),
      );
      fetch(post(url, message)).catch(() => {});
      return until(() => inbound);
    }
    async function waiting() {
      const share = { set() {}, close() {}, mayRead: (resume) => ((share.resume = resume), share.hasRoom) };
      const account = { open: (drop) => Object.assign(share, { drop, hasRoom: false }) };
      const body = readBody(await inboundOf({ jsonrpc: '2.0', method: 'sent' }), Infinity, account);
      assert.equal(await Promise.race([body, until(() => share.resume).then(() => 'waits')]), 'waits');
      return { share, body };
    }
    const [patient, dropped] = [await waiting(), await waiting()];
    patient.share.hasRoom = true;
    patient.share.resume();
    assert.equal((await patient.body).messages[0].method, 'sent');
    dropped.share.drop('waited too long');
    await assert.rejects(dropped.body, /The request waited too long/);
  },
);
