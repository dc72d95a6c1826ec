import { getRequestListener } from '@hono/node-server';
import { ValibotJsonSchemaAdapter } from '@tmcp/adapter-valibot';
import { HttpTransport } from '@tmcp/transport-http';
import { McpServer } from 'tmcp';
import * as v from 'valibot';
import { listen } from './listen.js';

const server = new McpServer(
  { name: 'tmcp', version: '1.0.0', description: 'Echoes' },
  { adapter: new ValibotJsonSchemaAdapter(), capabilities: { tools: {} } },
);
server.tool(
  { name: 'echo', description: 'Says it back', schema: v.object({ message: v.string() }) },
  ({ message }) => ({ content: [{ type: 'text', text: message }] }),
);
const transport = new HttpTransport(server, { path: '/mcp' });
listen(getRequestListener((request) => transport.respond(request)));
