import type { Entry } from '../mcp/index.ts';

const paths = process.getBuiltinModule('node:path');

/**
 * Returns the entry with the command behind its `mcp:relay`, and any file of that relay's that does not exist. An entry
 * with no relay on this machine, such as one behind `docker` or `ssh`, is returned as it is.
 */
export function behindRelay(entry: Entry): { entry: Entry; lostRelay?: string } {
  const words = [entry.command ?? '', ...entry.args];
  const at = words.indexOf('mcp:relay');
  const end = words.indexOf('--', at);
  const [command, ...args] = words.slice(end + 1);
  const isLocal = /^(wakeloop|node(js)?[\d.-]*|npx|pnpm|yarn|bunx?|deno|cmd)(\.\w+)?$/i.test(
    paths.win32.basename(words[0] ?? ''),
  );
  if (at < 1 || end < 0 || command === undefined || !isLocal) return { entry };
  const { existsSync } = process.getBuiltinModule('node:fs');
  const lostRelay = words
    .slice(0, Math.min(at, 2))
    .find((word) => paths.isAbsolute(word) && !existsSync(word));
  // The line is cut from the one that the entry shows, which holds no value of a variable.
  const shown = entry.shown?.replace(/^.*?mcp:relay(?: .*?)?? -- /s, '');
  return { entry: { ...entry, command, args, shown }, lostRelay };
}
