export { cliProvider } from './provider.ts';
