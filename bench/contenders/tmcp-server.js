import { ValibotJsonSchemaAdapter } from '@tmcp/adapter-valibot';
import { StdioTransport } from '@tmcp/transport-stdio';
import { McpServer } from 'tmcp';
import * as v from 'valibot';

const server = new McpServer(
  { name: 'tmcp', version: '1.0.0', description: 'Echoes' },
  { adapter: new ValibotJsonSchemaAdapter(), capabilities: { tools: {} } },
);
server.tool(
  { name: 'echo', description: 'Says it back', schema: v.object({ message: v.string() }) },
  ({ message }) => ({
    content: [{ type: 'text', text: message }],
  }),
);
new StdioTransport(server).listen();
