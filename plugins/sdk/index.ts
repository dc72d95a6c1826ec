export { sdkProvider } from './provider.ts';
export { sdkTransport } from './sdk-transport.ts';
