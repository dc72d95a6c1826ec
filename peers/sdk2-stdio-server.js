// A program that serves one tool with the official SDK 2.x, in either era.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

console.error('The SDK 2 server is running.');
serveStdio(() => {
  const server = new McpServer(
    { name: 'adder', title: 'Adder', version: '2.0.0' },
    { instructions: 'Adds.' },
  );
  const tool = { title: 'Add', inputSchema: z.object({ a: z.number(), b: z.number() }) };
  server.registerTool('add', tool, ({ a, b }) => ({ content: [{ type: 'text', text: String(a + b) }] }));
  return server;
});
