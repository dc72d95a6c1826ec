// The floor: split lines, parse, stringify, and write once for each read. It validates nothing.
const isModern = process.argv[2] === 'modern';
const capabilities = { tools: {} };
const serverInfo = { name: 'floor', version: '1.0.0' };

function outcomeOf({ method, params }) {
  if (method === 'tools/call') {
    const content = [{ type: 'text', text: params.arguments.message }];
    return { result: isModern ? { resultType: 'complete', content } : { content } };
  }
  if (method === 'initialize')
    return { result: { protocolVersion: params.protocolVersion, capabilities, serverInfo } };
  if (method !== 'server/discover' || !isModern)
    return { error: { code: -32601, message: 'Method not found' } };
  return {
    result: {
      resultType: 'complete',
      supportedVersions: ['2026-07-28'],
      capabilities,
      ttlMs: 0,
      cacheScope: 'private',
    },
  };
}

let rest = '';
process.stdin.setEncoding('utf8').on('data', (chunk) => {
  const end = chunk.lastIndexOf('\n');
  if (end === -1) return void (rest += chunk);
  let replies = '';
  for (const line of (rest + chunk.slice(0, end)).split('\n')) {
    const message = JSON.parse(line);
    if (message.id === undefined) continue;
    const { result, error } = outcomeOf(message);
    replies += `${JSON.stringify({ jsonrpc: '2.0', id: message.id, result, error })}\n`;
  }
  rest = chunk.slice(end + 1);
  if (replies) process.stdout.write(replies);
});
