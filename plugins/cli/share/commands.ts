import type { SketchDefinition } from '../../../src/app/index.ts';

export const shareCommands: readonly SketchDefinition[] = [
  {
    name: 'mcp:status',
    summary: 'Show the shared servers',
    options: { json: { type: 'boolean', summary: 'Print JSON' } },
    ownsStdout: true,
    create: async (context) => (await import('./status.ts')).statusSketch(context),
  },
  {
    name: 'mcp:stop',
    usage: '[pid]',
    summary: 'End one shared server, or all',
    ownsStdout: true,
    create: async (context) => (await import('./stop.ts')).stopSketch(context),
  },
];
