import type { SketchDefinition } from '../../../src/app/index.ts';

export const shareCommands: readonly SketchDefinition[] = [];
