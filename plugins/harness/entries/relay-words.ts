// The words that `mcp:wrap` puts before a command, and how they are recognised later with no record.
import type { Launcher } from './launcher.ts';

const paths = process.getBuiltinModule('node:path');

const RELAY = 'mcp:relay';

export interface Prefix {
  /** Its words, from the path of Node to `--`. */
  readonly words: readonly string[];
  readonly isShared: boolean;
  /** Whether it has an option that this version of `mcp:wrap` never writes. */
  readonly hasOtherOptions: boolean;
}

export function relayWords(
  { node, script }: Launcher,
  isShared: boolean,
  names: readonly string[],
): string[] {
  const variables = names.flatMap((name) => (name.startsWith('-') ? [`--env=${name}`] : ['--env', name]));
  return [node, script, RELAY, '--lazy', ...(isShared ? ['--shared'] : []), ...variables, '--'];
}

/**
 * Returns the prefix that some install of wakeloop put before a command. A relay in any other form, such as one
 * that `npx` or `docker` starts or one with `--watch`, is a person's own and has none.
 */
export function prefixOf(words: readonly string[]): Prefix | undefined {
  const [node = '', script = '', command] = words;
  const end = words.indexOf('--');
  if (command !== RELAY || end < 0 || end === words.length - 1) return undefined;
  // The Windows rule also accepts a path that starts with `/`, so a file from either system is recognised.
  if (![node, script].every((path) => paths.win32.isAbsolute(path))) return undefined;
  const options = words.slice(3, end).filter((_word, index) => words[index + 2] !== '--env');
  if (!options.includes('--lazy') || options.some(isWatch)) return undefined;
  return {
    words: words.slice(0, end + 1),
    isShared: options.includes('--shared'),
    hasOtherOptions: options.some((option) => !/^--(lazy$|shared$|env(=|$))/.test(option)),
  };
}

/** Returns whether the words start a relay in any form, even inside a shell's script. */
export function hasRelay(words: readonly string[]): boolean {
  return piecesOf(words).includes(RELAY);
}

/** Returns whether the words start `mcp:cli --watch`. */
export function isWatching(words: readonly string[]): boolean {
  const pieces = piecesOf(words);
  return pieces.includes('mcp:cli') && pieces.some(isWatch);
}

function piecesOf(words: readonly string[]): string[] {
  return words.flatMap((word) => word.split(/[\s"']+/));
}

function isWatch(word: string): boolean {
  return /^--watch(-path(=|$)|$)/.test(word);
}
