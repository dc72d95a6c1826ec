import type { SketchDefinition } from '../../../src/app/index.ts';

const options: SketchDefinition['options'] = {
  json: { type: 'boolean', summary: 'Print the result as it came' },
  save: { type: 'string', value: 'DIR', summary: 'Save images, audio and blobs there' },
  timeout: { type: 'string', value: 'TIME', summary: 'Cancel the request after this long, such as 30s' },
  shared: { type: 'boolean', summary: 'Keep the server running in the background for the next command' },
};

export const callCommands: readonly SketchDefinition[] = [
  {
    name: 'mcp:call',
    usage: '<name> <tool> [key=value… | JSON]',
    summary: 'Call a tool',
    options,
    ownsStdout: true,
    helpsFrom: 2,
    create: async (context) => (await import('./command.ts')).call(context),
  },
  {
    name: 'mcp:read',
    usage: '<name> <uri>',
    summary: 'Read a resource',
    options,
    ownsStdout: true,
    create: async (context) => (await import('../read/command.ts')).read(context),
  },
  {
    name: 'mcp:prompt',
    usage: '<name> <prompt> [key=value… | JSON]',
    summary: 'Get the messages of a prompt',
    options,
    ownsStdout: true,
    helpsFrom: 2,
    create: async (context) => (await import('../prompt/command.ts')).prompt(context),
  },
];
