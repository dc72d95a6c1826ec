// What the folders above need of this one and users cannot import. Keep it short.
export { StdioSettings } from './config.ts';
export { hasExited } from './connection/process-tree.ts';
export type { Spawned } from './connection/spawn-server.ts';
export { connectionTo, WATCH_OPTIONS } from './provider.ts';
export type { Mail } from './server/stdio-server-sketch.ts';
export { environmentOf } from './connection/environment.ts';
export { planOf } from './connection/spawn-plan.ts';
