export type { Client, CompleteRequest } from './client/client.ts';
export { ClientManager, type TransportCreator } from './client/client-manager.ts';
export { connect, type ConnectOptions } from './client/connect.ts';
export type { ClientStatus } from './client/connection.ts';
export type { CallOptions, ClientOptions } from './client/options.ts';
export type { Router, RouterOptions } from './client/router.ts';
export { SupervisedTransport, type SupervisedTransportOptions } from './client/supervised-transport.ts';
export { defineMcpConfig, type McpConfig, type McpServerConfig } from './config/define-config.ts';
export type { Entry } from './config/entry.ts';
export type { Message, RequestId } from './protocol/messages.ts';
export type { Revision } from './protocol/revisions.ts';
export { RpcError } from './protocol/rpc-error.ts';
export type {
  CallToolResult,
  Completion,
  Content,
  ElicitRequest,
  ElicitResult,
  GetPromptResult,
  LogLevel,
  Progress,
  Prompt,
  ReadResourceResult,
  Resource,
  ResourceTemplate,
  Root,
  SampleRequest,
  SampleResult,
  Tool,
} from './protocol/types.ts';
export { mcpProvider } from './provider.ts';
export type { Context } from './server/definition/context.ts';
export type { ServerOptions } from './server/definition/defined-service.ts';
export { createServer, type Server } from './server/definition/server.ts';
export { result } from './server/definition/tool.ts';
export { serve, type ServeOptions } from './server/serve.ts';
export { ConnectionError, type ConnectionErrorCode } from './transport/connection-error.ts';
export { InMemoryTransport } from './transport/in-memory-transport.ts';
export type { Origin, SendContext, Transport, TransportEvents } from './transport/transport.ts';
