// What serves each official SDK over HTTP, and the OAuth of its client.
export { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
export { createMcpHandler } from '@modelcontextprotocol/server';
export { ClientCredentialsProvider, withOAuth } from '@modelcontextprotocol/client';
