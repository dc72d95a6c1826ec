import { getRequestListener } from '@hono/node-server';
import {
  createMcpHandler,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { z } from 'zod';
import { listen } from './listen.js';

const inputSchema = z.object({ message: z.string() });

function create() {
  const server = new McpServer({ name: 'sdk2', version: '1.0.0' });
  server.registerTool('echo', { inputSchema }, ({ message }) => ({
    content: [{ type: 'text', text: message }],
  }));
  return server;
}

if (process.argv[2] === 'modern') {
  const handler = createMcpHandler(create);
  listen(getRequestListener((request) => handler.fetch(request)));
} else {
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => crypto.randomUUID(),
    enableJsonResponse: true,
  });
  await create().connect(transport);
  listen(getRequestListener((request) => transport.handleRequest(request)));
}
