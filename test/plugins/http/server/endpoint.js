// A served endpoint, and the requests of a client that is written by hand.
import { once } from 'node:events';
import { createServer as createHttpServer, request as httpRequest } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createHttpHandler, nodeListener } from '../../../../dist/plugins/http/index.js';
import { createServer } from '../../../../dist/plugins/mcp/index.js';
import { Loop } from '../../../../dist/src/index.js';
import { recordingLogger } from '../../../support/host.js';
import { ManualClock } from '../../../support/manual-clock.js';
import { test } from '../../../support/suite.js';

export const MODERN = '2026-07-28';
const OK = { type: 'object', properties: { ok: { type: 'boolean' } } };
const MIRRORED = {
  type: 'object',
  properties: {
    region: { type: 'string', 'x-mcp-header': 'Region' },
    n: { type: 'integer', 'x-mcp-header': 'N' },
  },
};

/** `held` has the `ctx` and the `finish` of each call of `hold`. */
export function sample() {
  const held = [];
  const server = createServer({ name: 'sample', version: '1.0.0' })
    .tool('whoami', {}, (_args, ctx) => JSON.stringify(ctx.auth ?? null))
    .tool('mirrored', { input: MIRRORED }, () => 'seen')
    .tool('hold', {}, (_args, ctx) => new Promise((finish) => held.push({ ctx, finish })))
    .tool(
      'ask',
      { annotations: { readOnlyHint: true } },
      async (_args, ctx) => (await ctx.elicit({ message: 'Sure?', schema: OK })).action,
    );
  return { server, held };
}

/** Gives the URL of `listener`, on loopback. */
export async function listen(t, listener) {
  const http = createHttpServer(listener).listen(0, '127.0.0.1');
  t.after(() => {
    http.close().closeAllConnections();
    return once(http, 'close');
  });
  await once(http, 'listening');
  return `http://127.0.0.1:${http.address().port}/mcp`;
}

export function post(url, body, headers, init) {
  return new Request(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: body.constructor === Object || Array.isArray(body) ? JSON.stringify(body) : body,
    duplex: 'half',
    ...init,
  });
}

/** A header of `null` is left out. */
export function modernRequest(url, method, params = {}, { headers, meta, ...init } = {}) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': {},
    ...meta,
  };
  const all = { 'mcp-protocol-version': MODERN, 'mcp-method': method, 'mcp-name': params.name, ...headers };
  const given = Object.fromEntries(Object.entries(all).filter(([, value]) => typeof value === 'string'));
  return post(url, { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } }, given, init);
}

export const eventsIn = (text) => [...text.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));

/** Declares a test twice: its `endpoint(t)` is called as a fetch handler, and then reached through `nodeListener`. */
export function testOnBoth(name, run) {
  test(name, run);
  test(`on node:http, ${name}`, (t) => run({ ...t, isOnNode: true }));
}

/** Returns a function that sends a `Request` to `address`. Unlike `fetch`, it sends any `Host` and adds no `Accept`. */
function sender(address) {
  return async ({ url, method, headers, body, signal }) => {
    const { host, pathname } = new URL(url);
    const options = { method, signal, path: pathname, headers: { host, ...Object.fromEntries(headers) } };
    const outgoing = httpRequest(await address, { ...options, agent: false });
    pipeline(
      body ?? [],
      outgoing.on('error', () => {}),
    ).catch(() => {});
    const [incoming] = await once(outgoing, 'response');
    const { statusCode: status } = incoming;
    return new Response(status === 204 ? null : Readable.toWeb(incoming), {
      status,
      headers: incoming.headers,
    });
  };
}

/** A handler on a clock that the test moves. It is called directly, unless `testOnBoth` says otherwise. */
export function endpoint(t, options) {
  const url = 'http://localhost/mcp';
  const { server, held } = sample();
  const clock = new ManualClock();
  const logger = recordingLogger();
  const direct = createHttpHandler(server, { loop: new Loop({ clock }), logger, ...options });
  const handler = t.isOnNode ? Object.assign(sender(listen(t, nodeListener(direct))), direct) : direct;
  t.after(() => {
    for (const { finish } of held) finish('');
    return handler.close();
  });
  const send = (...args) => handler(post(url, ...args));
  const modern = (...args) => handler(modernRequest(url, ...args));
  const call = (name, given) => modern('tools/call', { name }, given);
  async function session({ headers: own, protocolVersion = '2025-11-25' } = {}) {
    const params = { protocolVersion, capabilities: { elicitation: {} } };
    const opened = await send({ jsonrpc: '2.0', id: 0, method: 'initialize', params }, own);
    const headers = { ...own, 'mcp-session-id': opened.headers.get('mcp-session-id') };
    const say = (message, more, init) => send({ jsonrpc: '2.0', ...message }, { ...headers, ...more }, init);
    await say({ method: 'notifications/initialized' });
    return {
      opened,
      headers,
      say,
      call: (name, ...rest) => say({ id: 1, method: 'tools/call', params: { name } }, ...rest),
      bare: (method) => handler(new Request(url, { method, headers })),
    };
  }
  return { url, server, held, clock, logs: logger.lines, handler, send, modern, call, session };
}
