// Chooses the paths of Node and of wakeloop that go into an entry, which must still start next month.
import { runtimeFlags } from '../../../src/app/index.ts';
import { ExplainedError, quote } from '../../../src/base/index.ts';

const fs = process.getBuiltinModule('node:fs');
const paths = process.getBuiltinModule('node:path');

/** The absolute paths that start a program, whatever the folder and the `PATH`. */
export interface Launcher {
  readonly node: string;
  /** The words that Deno, or Node under Yarn's Plug'n'Play, needs before the script. */
  readonly flags?: readonly string[];
  readonly script: string;
  /** Sentences about what would stop these paths from working. */
  readonly warnings: readonly string[];
}

/** Where a program runs from. */
export interface Whereabouts {
  /** The real paths of Node and of the program's script. */
  readonly node: string;
  readonly script: string;
  /** The script as it was started, which may be a link. */
  readonly started: string;
  readonly searchPath: string;
  readonly flags?: readonly string[];
}

const BIN = 'dist/plugins/cli/bin.js';

/** The places that a package runner empties without asking. These patterns take a path written with `/`. */
const CACHES: readonly (readonly [place: RegExp, name: string])[] = [
  [/\/_npx\//, "npx's cache"],
  [/\/(pnpm[^/]*\/dlx|dlx\/[\da-z]{26,})\//, "pnpm dlx's cache"],
  [/\/dlx-\d+\//, 'a temporary folder of yarn dlx or pnpm dlx'],
  [/\/\.?bunx-\d+[-/]/, "bunx's cache"],
];
/** An archive in Yarn's cache. It holds one version, and Node reads it only through a project's loaders. */
const ARCHIVE = /\.zip\/node_modules\//;
/** A folder that is named for one version, and so goes with it. */
const VERSIONED = /\d+\.\d+\.\d+|\/\.(pnpm|bun|store)\/wakeloop|^\/snap\/[^/]+\/\d+\//;
/** Links that last only as long as one shell or one run. */
const FLEETING = /\/fnm_multishell|\/node_modules\/\.bin\/|\/(xfs|yarn|bun-node)-[^/]+\//;
/** The links that installers move to each new version: those of Homebrew, Snap, Scoop and fnm. */
const NODE_LINKS: readonly (readonly [versioned: RegExp, link: string])[] = [
  [/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/'],
  [/(\/(?:snap|scoop\/apps)\/[^/]+)\/[^/]+\//, '$1/current/'],
  [/\/node-versions\/[^/]+\/installation\//, '/aliases/default/'],
];

/**
 * Returns what starts the `wakeloop` bin, even from an app of the user's that has these commands.
 * @throws `ExplainedError` if wakeloop runs from a package runner's cache, or from a bundle.
 */
export function ownLauncher(): Launcher {
  const bin = ownBin();
  if (bin === undefined) throw notInstalled('a bundle that has no wakeloop bin');
  return lastingLauncher(whereabouts(bin));
}

/**
 * Returns what starts the program that is running: the bin, or an app of the user's.
 * @throws `ExplainedError` if it runs from a package runner's cache.
 */
export function runningLauncher(): Launcher {
  const started = process.argv[1] ?? '';
  return lastingLauncher(whereabouts(realPath(started) ?? started));
}

/** Prefers a link with no version in its path, if one leads to the same file today. */
export function lastingLauncher(where: Whereabouts): Launcher {
  const { flags = [] } = where;
  if (flags.length === 0 && ARCHIVE.test(slashed(where.script)))
    throw notInstalled("an archive in Yarn's cache");
  for (const path of [where.script, where.started, where.node, ...flags]) {
    const cache = CACHES.find(([place]) => place.test(slashed(path)));
    if (cache) throw notInstalled(cache[1]);
  }
  const onPath = where.searchPath.split(paths.delimiter).filter((folder) => paths.isAbsolute(folder));
  const node = mostLasting(where.node, [
    ...NODE_LINKS.map(([versioned, link]) => paths.normalize(slashed(where.node).replace(versioned, link))),
    ...onPath.map((folder) => paths.join(folder, paths.basename(where.node))),
  ]);
  // pnpm and Bun link a package from a `node_modules` above its store.
  const above = foldersAbove(where.script).map((folder) => paths.join(folder, 'node_modules/wakeloop', BIN));
  const script = mostLasting(where.script, [...above, where.started]);
  const warnings = [node, script]
    .filter((path) => [VERSIONED, ARCHIVE].some((kind) => kind.test(slashed(path))))
    .slice(0, 1)
    .map(
      (path) => `${quote(path, 500)} belongs to one version. If you remove that one, run this command again.`,
    );
  return { node, flags, script, warnings };
}

function mostLasting(real: string, links: readonly string[]): string {
  const lasts = (path: string): boolean => ![VERSIONED, FLEETING].some((kind) => kind.test(slashed(path)));
  return [real, ...links].find((path) => lasts(path) && realPath(path) === real) ?? real;
}

function whereabouts(script: string): Whereabouts {
  const node = realPath(process.execPath) ?? process.execPath;
  const started = process.argv[1] ?? script;
  return { node, script, started, searchPath: process.env.PATH ?? '', flags: runtimeFlags() };
}

function ownBin(): string | undefined {
  try {
    const { resolve } = process.getBuiltinModule('node:module').createRequire(import.meta.url);
    return realPath(paths.join(paths.dirname(resolve('wakeloop/package.json')), BIN));
  } catch {
    return undefined;
  }
}

function notInstalled(place: string): ExplainedError {
  return new ExplainedError(
    `wakeloop is running from ${place}, so an entry that starts it would not last. Nothing was changed.\n` +
      'Install it: clone it, and run "npm install && npm install --global ." there. Then run "wakeloop" itself.',
  );
}

function foldersAbove(path: string): string[] {
  const folder = paths.dirname(path);
  return folder === path ? [] : [folder, ...foldersAbove(folder)];
}

function realPath(path: string): string | undefined {
  try {
    return fs.realpathSync(path);
  } catch {
    return undefined;
  }
}

function slashed(path: string): string {
  return path.replaceAll('\\', '/');
}
