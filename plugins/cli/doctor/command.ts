import type { SketchDefinition } from '../../../src/app/index.ts';

export const doctorCommand: SketchDefinition = {
  name: 'mcp:doctor',
  usage: '[name | -- command…]',
  summary: 'Examine stdio servers and say what to fix',
  ownsStdout: true,
  // It reads each harness's files apart, so that a broken one is a finding and no name hides another.
  readsItself: ['harness'],
  options: {
    json: { type: 'boolean', summary: 'Print the reports as JSON' },
    timeout: { type: 'string', value: 'TIME', default: '15s', summary: 'Wait this long for each answer' },
  },
  create: async (context) => (await import('./doctor-sketch.ts')).doctorSketch(context),
};
