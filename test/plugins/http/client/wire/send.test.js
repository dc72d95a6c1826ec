// Holds the dispatcher and `fetch` to the same behaviour.
import assert from 'node:assert/strict';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import * as zlib from 'node:zlib';
import { discard, textOf } from '../../../../../dist/plugins/http/client/bodies.js';
import { dispatch } from '../../../../../dist/plugins/http/client/wire/dispatch.js';
import { sendByDefault, sendWith, Stop } from '../../../../../dist/plugins/http/client/wire/index.js';
import { test } from '../../../../support/suite.js';
import { until } from '../../../../support/until.js';
import { listen } from '../scripted-http.js';

// This has Node make its own dispatcher the global one. Otherwise the package, which may be of another version, would.
new Headers().has('any');
const { Agent, getGlobalDispatcher, MockAgent, setGlobalDispatcher } = await import('undici');
const agent = new Agent();
const GLOBAL = { "Node's dispatcher": sendByDefault, fetch: sendWith(fetch) };
const CARRIERS = {
  ...GLOBAL,
  "the undici package's dispatcher": (url, request) => dispatch(agent, url, request),
};
const post = (send, url, headers = {}, stop = new Stop()) =>
  send(new URL(url), { method: 'POST', headers, body: '"é"', stop });

function useDispatcher(t, dispatcher) {
  const usual = getGlobalDispatcher();
  setGlobalDispatcher(dispatcher);
  t.after(() => setGlobalDispatcher(usual));
}

for (const [name, send] of Object.entries(CARRIERS)) {
  test(`${name} sends the path, headers and body, and joins a repeated header of the reply`, async (t) => {
    const { url, seen } = await listen(t, ({ response }) => {
      response.writeEarlyHints({ link: '</a>; rel=preload' });
      response.writeHead(401, { 'WWW-Authenticate': ['Basic', 'Bearer'] }).end('\uFEFFnö');
    });
    const reply = await post(send, `${url}?a=1#b`, { host: 'other.example', 'x-key': 'k' });
    assert.deepEqual([reply.status, reply.ok, await textOf(reply)], [401, false, 'nö']);
    assert.equal(reply.headers.get('Www-Authenticate'), 'Basic, Bearer');
    assert.equal(reply.headers.get('location'), null);
    const [{ path, body, headers }] = seen;
    assert.deepEqual(
      [path, body, headers.host, headers['x-key'], headers['user-agent'], headers['accept-encoding']],
      ['/mcp?a=1', '"é"', new URL(url).host, 'k', 'node', 'gzip, deflate'],
    );
  });

  test(`${name} decodes compressed replies, and fails on a broken one`, async (t) => {
    const text = Array.from({ length: 100_000 }, (_, index) => index).join();
    const quickBrotli = { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 1 } };
    const cases = [
      ['gzip', zlib.gzipSync(text)],
      ['X-GZIP', zlib.gzipSync(text)],
      ['deflate', zlib.deflateSync(text)],
      ['deflate', zlib.deflateRawSync(text)],
      ['deflate, br', zlib.brotliCompressSync(zlib.deflateSync(text), quickBrotli)],
      ['identity', text],
    ];
    let next;
    const { url } = await listen(t, ({ response }) =>
      response.writeHead(200, { 'content-encoding': next[0] }).end(next[1]),
    );
    for (next of cases) assert.ok((await textOf(await post(send, url))) === text, next[0]);
    next = ['gzip', ''];
    assert.equal(await textOf(await post(send, url)), '');
    for (next of [
      ['gzip', 'no gzip'],
      [Array(6).fill('gzip').join(), ''],
    ])
      await assert.rejects(post(send, url).then(textOf));
  });

  test(`${name} passes on a compressed stream piece by piece, and closes it when its reader leaves`, async (t) => {
    const closed = [];
    const { url } = await listen(t, ({ response }) => {
      closed.push(once(response, 'close'));
      const gzip = zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH });
      gzip.pipe(response.writeHead(200, { 'content-encoding': 'gzip' }));
      gzip.write('first');
    });
    for await (const chunk of (await post(send, url)).body) {
      assert.equal(Buffer.from(chunk).toString(), 'first');
      break;
    }
    discard(await post(send, url));
    assert.equal((await Promise.all(closed)).length, 2);
  });

  test(`${name} ends a request with the reason of its stop, before the reply and within it`, async (t) => {
    const { url, seen } = await listen(t, ({ headers, stream }) => headers['x-answer'] && stream());
    const reason = new Error('enough');
    const stopped = async (stop, pending, response) => {
      stop.abort(reason);
      await Promise.all([assert.rejects(pending, reason), response && once(response, 'close')]);
    };
    const [connecting, waiting, reading] = [new Stop(), new Stop(), new Stop()];
    await stopped(connecting, post(send, url, {}, connecting));
    await assert.rejects(post(send, url, {}, connecting), reason);
    const unanswered = post(send, url, {}, waiting);
    await until(() => seen.length === 1);
    await stopped(waiting, unanswered, seen[0].response);
    await stopped(reading, textOf(await post(send, url, { 'x-answer': '1' }, reading)), seen[1].response);
  });

  test(`${name} holds back a server whose reply is not read, and loses nothing`, async (t) => {
    const size = 48 * 2 ** 20;
    const { url, seen } = await listen(t, ({ path, response }) =>
      response.end(path.endsWith('large') ? Buffer.alloc(size) : 'small'),
    );
    const reply = await post(send, `${url}?large`);
    // Each of these takes several turns, in which a client without backpressure would read on.
    for (let trips = 0; trips < 50; trips++) await textOf(await post(send, url));
    assert.equal(seen[0].response.writableFinished, false);
    let bytes = 0;
    for await (const chunk of reply.body) bytes += chunk.length;
    assert.equal(bytes, size);
  });
}

for (const [name, send] of Object.entries(GLOBAL)) {
  test(`${name} gives way to the app's global dispatcher, be it a mock or one with an interceptor`, async (t) => {
    const { url, seen } = await listen(t, ({ response }) => response.end('real'));
    const marking = (next) => (options, handler) => next({ ...options, path: '/marked' }, handler);
    useDispatcher(t, new Agent().compose(marking));
    assert.equal(await textOf(await post(send, url)), 'real');
    const mock = new MockAgent();
    mock.disableNetConnect();
    mock
      .get(new URL(url).origin)
      .intercept({ path: '/mcp', method: 'POST', body: '"é"' })
      .reply(200, 'mocked');
    setGlobalDispatcher(mock);
    assert.equal(await textOf(await post(send, url)), 'mocked');
    assert.deepEqual(
      seen.map(({ path }) => path),
      ['/marked'],
    );
  });
}

test("a replaced global fetch is called while it is in place, and otherwise Node's is passed by", async (t) => {
  const { url, seen } = await listen(t, ({ response }) => response.end());
  const usual = globalThis.fetch;
  let created = 0;
  const count = () => created++;
  subscribe('undici:request:create', count);
  t.after(() => unsubscribe('undici:request:create', count));
  t.after(() => (globalThis.fetch = usual));
  const wrapped = (...args) => usual(...args);
  const kinds = [];
  for (globalThis.fetch of [usual, wrapped, new Proxy(usual, {}), usual])
    kinds.push((await post(sendByDefault, url)) instanceof Response);
  assert.deepEqual([kinds, seen.length, created], [[false, true, true, false], 4, 4]);
});
