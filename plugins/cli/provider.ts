import type { Provider, SketchDefinition } from '../../src/app/index.ts';
import { stdioProvider } from '../stdio/index.ts';
import { callCommands } from './call/commands.ts';
import { doctorCommand } from './doctor/command.ts';
import { shareCommands } from './share/commands.ts';
import { harnessCommands } from './wrap/commands.ts';

/** It is a function so that a bundler can leave the commands out of a server. It must keep a constant with a spread. */
const commands = (): SketchDefinition[] => [
  {
    name: 'init',
    summary: 'Write a starter config and server, and print the entry for a harness',
    options: { json: { type: 'boolean', summary: 'Print nothing but the entry' } },
    ownsStdout: true,
    create: async (context) => (await import('./init/command.ts')).init(context),
  },
  {
    name: 'mcp:list',
    usage: '[name]',
    summary: 'Show the state of each server, or all that one offers',
    options: { json: { type: 'boolean', summary: 'Print one JSON value' } },
    ownsStdout: true,
    create: async (context) => (await import('./list/command.ts')).list(context),
  },
  ...callCommands,
  doctorCommand,
  ...harnessCommands(),
  ...shareCommands,
  {
    name: 'mcp:login',
    usage: '<name|URL>',
    summary: 'Log in to a remote server, and keep its tokens',
    options: {
      'no-browser': {
        type: 'boolean',
        summary: 'Open no browser, and take the pasted redirect URL on stdin',
      },
      scope: { type: 'string', multiple: true, value: 'SCOPE', summary: 'Ask for this scope' },
    },
    ownsStdout: true,
    create: async (context) => (await import('./login/login.ts')).login(context),
  },
  {
    name: 'mcp:logout',
    usage: '<name|URL>',
    summary: 'Revoke and forget the tokens of a remote server',
    ownsStdout: true,
    create: async (context) => (await import('./login/logout.ts')).logout(context),
  },
];

/**
 * Returns the provider that adds the option `--harness` and the operator's commands, such as `init`, `mcp:call` and
 * `mcp:wrap`. Each loads its code only when it runs. It registers `stdioProvider()` too.
 *
 * @example
 * const app = new App({ root: '.' }).register(cliProvider());
 */
export function cliProvider(): Provider {
  return {
    name: 'cli',
    requires: [stdioProvider()],
    register(app) {
      app.option('harness', {
        type: 'string',
        multiple: true,
        value: 'NAME',
        summary: "Use that harness's config files: cursor, vscode, codex…, or all",
        standsFor: {
          option: 'config',
          async values(names) {
            const files = (await import('../harness/index.ts')).existingFiles(names, app.root);
            return files.map(({ path, harness }) => ({ value: path, impliedBy: harness.name }));
          },
        },
      });
      for (const command of commands()) app.sketch(command);
    },
  };
}
