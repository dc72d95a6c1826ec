// The guarded server that stored.json was recorded against. It is its own authorization server.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** Resolves to its origin. Its one tool says whether the caller has the first token or the second. */
export async function guardedPeer(t) {
  const server = createServer(async (request, response) => {
    const [status, body] = answer(origin, request, await text(request));
    response.writeHead(status, {
      'content-type': 'application/json',
      ...(status === 401 && { 'www-authenticate': 'Bearer' }),
    });
    response.end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => new Promise((resolve) => server.close(resolve).closeAllConnections()));
  const origin = `http://127.0.0.1:${server.address().port}`;
  return origin;
}

function answer(origin, { url, method, headers }, body) {
  if (url.startsWith('/.well-known/oauth-protected-resource'))
    return [200, { resource: `${origin}/mcp`, authorization_servers: [origin] }];
  if (url === '/.well-known/oauth-authorization-server') return [200, metadataOf(origin)];
  if (url === '/register') return [201, { ...JSON.parse(body), client_id: 'the-client' }];
  if (url === '/token') return tokensFor(Object.fromEntries(new URLSearchParams(body)));
  if (!headers.authorization) return [401, {}];
  return method === 'POST' ? reply(JSON.parse(body), headers.authorization) : [405];
}

function metadataOf(issuer) {
  return {
    issuer,
    authorization_endpoint: `${issuer}/authorize`,
    token_endpoint: `${issuer}/token`,
    registration_endpoint: `${issuer}/register`,
    response_types_supported: ['code'],
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: ['none'],
  };
}

function tokensFor({ code, refresh_token: refresh, client_id: client }) {
  if (client !== 'the-client' || (!code && refresh !== 'first-refresh'))
    return [400, { error: 'invalid_grant' }];
  const turn = code ? 'first' : 'second';
  return [
    200,
    {
      token_type: 'Bearer',
      access_token: `${turn}-access`,
      refresh_token: `${turn}-refresh`,
      expires_in: 3600,
    },
  ];
}

function reply({ id, method }, authorization) {
  if (id === undefined) return [202];
  const result = {
    initialize: {
      protocolVersion: '2025-11-25',
      capabilities: { tools: {} },
      serverInfo: { name: 'far', version: '1' },
    },
    'tools/list': { tools: [{ name: 'turn', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: /^Bearer (\w+)-access$/.exec(authorization)?.[1] }] },
  }[method];
  return [
    200,
    { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: 'No such method' } }) },
  ];
}
