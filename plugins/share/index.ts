export { shareProvider } from './provider.ts';
