// Where each harness keeps its config.
export { existingFiles, type HarnessFile } from './existing-files.ts';
export { type Harness, HARNESS_NAMES, harnessesNamed, harnessOf } from './harness.ts';
export type { Machine } from './machine.ts';
