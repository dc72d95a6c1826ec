import type { SketchDefinition } from '../../../src/app/index.ts';

const DRY_RUN = {
  'dry-run': { type: 'boolean', summary: 'Show what would change, and change nothing' },
} as const;

/** These commands open each file themselves, so that a broken one stops neither them nor the other files. */
const EDITING = { ownsStdout: true, findsFiles: false } as const;

export const harnessCommands = (): SketchDefinition[] => [
  {
    name: 'mcp:wrap',
    summary: "Have a harness start its servers through wakeloop, and only when they're used",
    options: {
      share: {
        type: 'string',
        multiple: true,
        value: 'PATTERN',
        summary:
          'Share only the servers that match: one copy per working folder, and most get no roots. May be repeated',
      },
      ...DRY_RUN,
    },
    ...EDITING,
    create: async (context) => (await import('./wrap.ts')).wrap(context),
  },
  {
    name: 'mcp:unwrap',
    summary: 'Undo mcp:wrap',
    options: DRY_RUN,
    ...EDITING,
    create: async (context) => (await import('./wrap.ts')).unwrap(context),
  },
  {
    name: 'mcp:install',
    usage: '<name>',
    summary: "Add one of your serve entries to a harness's config",
    options: { force: { type: 'boolean', summary: 'Replace another entry of that name' }, ...DRY_RUN },
    ...EDITING,
    create: async (context) => (await import('./install.ts')).install(context),
  },
];
