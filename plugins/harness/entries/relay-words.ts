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
  { node, flags = [], script }: Launcher,
  isShared: boolean,
  names: readonly string[],
): string[] {
  const variables = names.flatMap((name) => (name.startsWith('-') ? [`--env=${name}`] : ['--env', name]));
  return [node, ...flags, script, RELAY, '--lazy', ...(isShared ? ['--shared'] : []), ...variables, '--'];
}

/**
 * Returns the prefix that some install of wakeloop put before a command. A relay in any other form, such as one
 * that `npx` or `docker` starts or one with `--watch`, is a person's own and has none.
 */
export function prefixOf(all: readonly string[]): Prefix | undefined {
  const flagCount = countRuntimeFlags(all.slice(1));
  const words = all.toSpliced(1, flagCount);
  const [node = '', script = '', command] = words;
  const end = words.indexOf('--');
  if (command !== RELAY || end < 0 || end === words.length - 1) return undefined;
  // The Windows rule also accepts a path that starts with `/`, so a file from either system is recognised.
  if (![node, script].every((path) => paths.win32.isAbsolute(path))) return undefined;
  const options = words.slice(3, end).filter((_word, index) => words[index + 2] !== '--env');
  if (!options.includes('--lazy') || options.some(isWatch)) return undefined;
  return {
    words: all.slice(0, flagCount + end + 1),
    isShared: options.includes('--shared'),
    hasOtherOptions: options.some((option) => !/^--(lazy$|shared$|env(=|$))/.test(option)),
  };
}

/** Returns how many of the first words are those that `runtimeFlags` returns on some runtime. */
function countRuntimeFlags([first, second = '', third]: readonly string[]): number {
  if (first === 'run' && second === '--allow-all') return 2;
  if (first !== '--require' || !second.endsWith('.pnp.cjs')) return 0;
  return third === '--experimental-loader' ? 4 : 2;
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
