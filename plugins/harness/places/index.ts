// Where each harness keeps its config.
export { type Harness, HARNESS_NAMES, harnessesNamed, harnessOf } from './harness.ts';
export type { Machine } from './machine.ts';
