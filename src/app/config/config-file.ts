import { builtin, ConfigError, ExplainedError, messageOf, stackOf } from '../../base/index.ts';
import { defaultExport, howToInstall, importFile } from '../import-file.ts';
import { isFile, readTextFile } from '../text-file.ts';
import { anObject, type Layer } from './settings.ts';
import { check } from './values.ts';

const paths = builtin('node:path');

const EXTENSIONS = ['ts', 'mts', 'js', 'mjs', 'json'];

/**
 * Returns the path of `<name>.config.*` in `root`, if there is one.
 *
 * @throws `ConfigError` if there are two, since edits to the one that is not read would silently do nothing.
 */
export function findConfigFile(root: string, name: string): string | undefined {
  const found = EXTENSIONS.map((extension) => paths.join(root, `${name}.config.${extension}`)).filter(isFile);
  if (found.length > 1) throw new ConfigError(`Found ${found.join(' and ')}. Keep one of them.`);
  return found[0];
}

/**
 * Reads a module's default export, TOML, or JSON with comments, by the file's extension. In JSON, a number
 * in a list or object under one of `wordKeys` keeps the digits that it was written with.
 */
export async function readConfigFile(path: string, wordKeys: readonly string[] = []): Promise<Layer> {
  if (/\.[cm]?[jt]s$/.test(path) && isFile(path)) {
    return { source: path, values: check(`${path}: its default export`, await importConfig(path), anObject) };
  }
  const content = await readTextFile(path);
  if (content.trim() === '') throw new ConfigError(`${path} is empty. Fill it in, or remove it.`);
  const { parseData } = await import('./data-formats.ts');
  const values = await parseData(content, path, wordKeys);
  return { source: path, values: check(`${path}: its content`, values, anObject) };
}

async function importConfig(path: string): Promise<unknown> {
  try {
    return await defaultExport(await importFile(path));
  } catch (error) {
    if (/^Cannot find (module|package) 'wakeloop['/]/.test(messageOf(error)))
      throw new ConfigError(
        `Cannot load ${path}: wakeloop is not installed in its project. ${howToInstall()}`,
        { cause: error },
      );
    const reason = error instanceof ExplainedError ? error.message : stackOf(error);
    throw new ConfigError(`Cannot load ${path}: ${reason}`, { cause: error });
  }
}
