export { defineHttpConfig, type HttpConfig } from './config.ts';
export { httpProvider } from './provider.ts';
export { createHttpHandler, type HttpHandler, type HttpHandlerOptions } from './server/handler.ts';
export { nodeListener } from './server/adapters/node-listener.ts';
