import assert from 'node:assert/strict';
import { pipeline } from 'node:stream/promises';
import * as official from '../../../../peers/sdk-http.js';
import { loadSdk1, loadSdk2 } from '../../../../peers/sdk-servers.js';
import { textOf } from '../../../support/host.js';
import { test } from '../../../support/suite.js';
import { clientOf, listen, modern, served } from './scripted-http.js';

const mounted =
  (handler) =>
  async ({ verb, path, headers, body, response }) => {
    const init = { method: verb, headers, ...(body && { body }) };
    const answer = await handler(new Request(`http://${headers.host}${path}`, init));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
    // A client may leave in the middle of a stream.
    await pipeline(answer.body ?? [], response).catch(() => {});
  };

function echoServer({ McpServer }, inputSchema) {
  const server = new McpServer({ name: 'official', version: '1.0.0' });
  server.registerTool('echo', { inputSchema }, ({ text }) => ({ content: [{ type: 'text', text }] }));
  return server;
}

async function check(t, handler, entry, revision) {
  const { client, warnings } = await served(t, mounted(handler), entry);
  assert.equal(textOf(await client.callTool('echo', { text: 'é😀' })), 'é😀');
  assert.deepEqual([client.protocolVersion, (await client.listTools()).length, warnings], [revision, 1, []]);
}

for (const enableJsonResponse of [false, true]) {
  test(`SDK 1 is called in a session, with ${enableJsonResponse ? 'JSON' : 'SSE'} replies`, async (t) => {
    const sdk = await loadSdk1();
    const options = { sessionIdGenerator: () => crypto.randomUUID(), enableJsonResponse };
    const transport = new official.WebStandardStreamableHTTPServerTransport(options);
    await echoServer(sdk, { text: sdk.z.string() }).connect(transport);
    t.after(() => transport.close());
    await check(t, (request) => transport.handleRequest(request), {}, '2025-11-25');
  });
}

for (const [protocol, revision] of [
  ['auto', '2026-07-28'],
  ['legacy', '2025-11-25'],
]) {
  test(`SDK 2 is called in ${revision}, with a parameter that wants a header`, async (t) => {
    const sdk = await loadSdk2();
    const schema = sdk.z.object({ text: sdk.z.string().meta({ 'x-mcp-header': 'Text' }) });
    const handler = official.createMcpHandler(() => echoServer(sdk, schema));
    t.after(() => handler.close());
    await check(t, handler.fetch, { protocol }, revision);
  });
}

test("the official SDK's OAuth supplies fetch", async (t) => {
  const answer = modern();
  const { url } = await listen(t, (exchange) => {
    const { path, headers, json, response } = exchange;
    const issuer = `http://${headers.host}`;
    if (path.includes('protected-resource')) return json({ resource: url, authorization_servers: [issuer] });
    if (path.includes('authorization-server')) {
      const endpoints = { authorization_endpoint: `${issuer}/ask`, token_endpoint: `${issuer}/token` };
      return json({ issuer, ...endpoints, response_types_supported: ['code'] });
    }
    if (path === '/token') return json({ access_token: 'granted', token_type: 'Bearer' });
    return headers.authorization === 'Bearer granted' ? answer(exchange) : response.writeHead(401).end();
  });
  const provider = new official.ClientCredentialsProvider({
    clientId: 'me',
    clientSecret: 'mine',
    expectedIssuer: new URL(url).origin,
  });
  const { client } = await clientOf(t, { url, fetch: official.withOAuth(provider, url)(fetch) });
  assert.equal(textOf(await client.callTool('a')), 'done');
});
