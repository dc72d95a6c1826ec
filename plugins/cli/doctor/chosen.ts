// The servers that the doctor's command line asks for.
import type { SketchContext } from '../../../src/app/index.ts';
import { ConfigError, quote, unknownName, UsageError } from '../../../src/base/index.ts';
import { ClientManager } from '../../mcp/index.ts';
import { bareEntry } from '../../mcp/internal.ts';
import { allServers } from '../servers.ts';
import type { Candidate } from './harness-servers.ts';
import { type Target, targetOf } from './targets.ts';

const FORMS = 'Give one name, or a command after --, as in: mcp:doctor -- node server.js';

/** Returns the targets, of any type. */
export async function targetsOf({ app, args, trailing }: SketchContext): Promise<Target[]> {
  const [command, ...rest] = trailing;
  if (args.length > (trailing.length || 1)) throw new UsageError(FORMS);
  if (command !== undefined) return [adHoc(command, rest)];

  const [wanted] = args.map((word) => app.get(ClientManager).nameFor(word));
  const harnesses = app.optionValues('harness');
  const servers: Candidate[] = [
    ...(harnesses.length > 0
      ? await (await import('./harness-servers.ts')).harnessServers(app, harnesses)
      : []),
    ...allServers(app).map((server) => ({
      name: server.name,
      disabled: server.disabled,
      target: () => ({ ...targetOf(server.name, () => server.entry()), open: () => server.open() }),
    })),
  ];
  // The server that is wanted may be in a file that cannot be read.
  const chosen = servers.filter(({ name, isFile }) => isFile || name === (wanted ?? name));
  const targets = chosen.filter(({ disabled }) => !disabled).map(({ target }) => target());
  if (wanted !== undefined && targets.length === 0) {
    if (chosen.length > 0)
      throw new ConfigError(`MCP server ${quote(wanted)} is disabled in its entry. Enable it to examine it.`);
    const known = new Set(servers.map(({ name }) => name));
    throw new UsageError(`${unknownName('server', wanted, [...known])} ${FORMS}`);
  }
  return targets;
}

/** The target for a command after `--`. It gets the shell's environment and working directory. */
function adHoc(command: string, args: string[]): Target {
  const name = process.getBuiltinModule('node:path').basename(command);
  return {
    name,
    entry: { ...bareEntry(name), type: 'stdio', command, args, cwd: process.cwd(), inheritEnv: true },
  };
}
