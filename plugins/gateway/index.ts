export { gatewayProvider } from './provider.ts';
