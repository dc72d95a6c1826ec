import type { SketchContext } from '../../../src/app/index.ts';
import { isStrings, quote, UsageError } from '../../../src/base/index.ts';
import type { Entry } from '../../mcp/index.ts';
import { bareEntry } from '../../mcp/internal.ts';

const USAGE = 'Put the command and its arguments after "--", as in: mcp:relay --lazy -- npx -y some-server';

/** Returns the entry that the command line of `mcp:relay` stands for. Throws a `UsageError` if that line is wrong. */
export function commandEntry({
  args,
  trailing,
  options,
}: Pick<SketchContext, 'args' | 'trailing' | 'options'>): Entry {
  const [command, ...rest] = trailing;
  if (args.length > trailing.length) throw new UsageError(`Unexpected argument ${quote(args[0])}. ${USAGE}`);
  if (!command) throw new UsageError(`The command is empty. ${USAGE}`);
  const shared = options.shared === true;
  return {
    ...bareEntry(process.getBuiltinModule('node:path').basename(command)),
    type: 'stdio',
    command,
    args: rest,
    cwd: process.cwd(),
    env: variablesOf(isStrings(options.env) ? options.env : []),
    ...(!shared && { inheritEnv: true }),
    isLiteral: true,
    lazy: options.lazy === true,
    shared,
    // How long to wait for a server is for the host to say.
    startTimeout: false,
    ping: false,
  };
}

function variablesOf(names: readonly string[]): Record<string, string> {
  // The message leaves the word out, since what follows its "=" may be a secret.
  if (names.some((name) => name === '' || name.includes('=')))
    throw new UsageError(
      "--env takes a variable's name alone. Set its value in the environment of this command.",
    );
  return Object.fromEntries(
    names.toSorted().flatMap((name) => {
      const value = process.env[name];
      return typeof value === 'string' ? [[name, value]] : [];
    }),
  );
}
