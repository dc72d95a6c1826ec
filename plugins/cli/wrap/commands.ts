import type { SketchDefinition } from '../../../src/app/index.ts';

export const harnessCommands: readonly SketchDefinition[] = [];
