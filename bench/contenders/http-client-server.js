// The server of every HTTP client, with no library. It prints its URL, and ends with its stdin.
import { createServer } from 'node:http';

const [era, form, token] = process.argv.slice(2);
const isModern = era === 'modern';
const capabilities = { tools: {} };
const serverInfo = { name: 'floor', version: '1.0.0' };
const discovered = { supportedVersions: ['2026-07-28'], capabilities, ttlMs: 0, cacheScope: 'private' };

function resultOf({ method, params }) {
  if (method === 'tools/call') {
    const content = [{ type: 'text', text: params.arguments.message }];
    return isModern ? { resultType: 'complete', content } : { content };
  }
  if (method === 'initialize') return { protocolVersion: params.protocolVersion, capabilities, serverInfo };
  return method === 'server/discover' && isModern ? { resultType: 'complete', ...discovered } : undefined;
}

function answer(message, response) {
  if (message.id === undefined) return response.writeHead(202).end();
  const result = resultOf(message);
  const error = result ? undefined : { code: -32601, message: 'Method not found' };
  const json = JSON.stringify({ jsonrpc: '2.0', id: message.id, result, error });
  if (message.method === 'initialize') response.setHeader('mcp-session-id', 'bench');
  response.setHeader('content-type', form === 'events' ? 'text/event-stream' : 'application/json');
  return response.end(form === 'events' ? `event: message\ndata: ${json}\n\n` : json);
}

const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (token && request.headers.authorization !== `Bearer ${token}`) return void response.writeHead(401).end();
  if (request.method !== 'POST') return void response.writeHead(405).end();
  let body = '';
  request.setEncoding('utf8');
  request.on('data', (chunk) => (body += chunk)).on('end', () => answer(JSON.parse(body), response));
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
process.stdin.on('end', () => process.exit()).resume();
