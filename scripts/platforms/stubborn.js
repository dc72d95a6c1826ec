// A server that outlives the end of its input and every signal that it can catch.
// It holds a connection to the given port, and exits only when the job closes that.
import { connect } from 'node:net';
import { createInterface } from 'node:readline';

const RESULTS = {
  initialize: {
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'stubborn', version: '1.0.0' },
  },
  ping: {},
  'tools/list': { tools: [{ name: 'pid', inputSchema: { type: 'object' } }] },
  'tools/call': { content: [{ type: 'text', text: String(process.pid) }] },
};
const ignore = () => {};

for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, ignore);
process.stdout.on('error', ignore);

const witness = connect(Number(process.argv[2]), '127.0.0.1', () => {
  createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method } = JSON.parse(line);
    if (id === undefined) return;
    const result = RESULTS[method];
    const reply = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
    process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...reply })}\n`);
  });
});
witness
  .on('error', ignore)
  .on('close', () => process.exit())
  .resume();
