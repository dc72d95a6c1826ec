// The floor: bare node:http that parses, stringifies and writes once. It validates nothing.
import { listen } from './listen.js';

const isModern = process.argv[2] === 'modern';

function resultOf({ method, params }) {
  if (method === 'initialize')
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} } };
  const content = [{ type: 'text', text: params.arguments.message }];
  return isModern ? { resultType: 'complete', content } : { content };
}

listen((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const message = JSON.parse((chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)).toString());
    if (message.id === undefined) return void response.writeHead(202, { 'content-length': 0 }).end();
    const json = JSON.stringify({ jsonrpc: '2.0', id: message.id, result: resultOf(message) });
    const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(json) };
    if (message.method === 'initialize') headers['mcp-session-id'] = 'floor';
    response.writeHead(200, headers).end(json);
  });
});
