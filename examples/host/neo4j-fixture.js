// A fixture, not Neo4j: a legacy server with no library and no database, which describes a made-up graph.
import { createInterface } from 'node:readline';

const RESULTS = new Map(
  Object.entries({
    initialize: {
      protocolVersion: '2025-06-18',
      capabilities: { tools: {} },
      serverInfo: { name: 'neo4j-fixture', version: '1.0.0' },
    },
    ping: {},
    'tools/list': {
      tools: [{ name: 'get-schema', description: 'Describes the graph', inputSchema: { type: 'object' } }],
    },
    'tools/call': { content: [{ type: 'text', text: '(:Person)-[:ACTED_IN]->(:Movie)' }] },
  }),
);

function replyTo(line) {
  try {
    const { id, method } = JSON.parse(line);
    const result = RESULTS.get(method);
    return result ? { id, result } : { id, error: { code: -32601, message: 'Method not found' } };
  } catch {
    return { id: null, error: { code: -32700, message: 'Parse error' } };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = replyTo(line);
  if (reply.id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', ...reply }));
}
