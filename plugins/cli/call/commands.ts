import type { SketchDefinition } from '../../../src/app/index.ts';

export const callCommands: readonly SketchDefinition[] = [
  {
    name: 'mcp:call',
    usage: '<name> <tool> [key=value… | JSON]',
    summary: 'Call a tool',
    options: {
      json: { type: 'boolean', summary: 'Print the result as it came' },
      save: { type: 'string', value: 'DIR', summary: 'Save images, audio and blobs there' },
    },
    ownsStdout: true,
    create: async (context) => (await import('./command.ts')).call(context),
  },
];
