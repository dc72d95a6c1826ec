import { webUrl } from '../../../src/base/index.ts';
import { bareEntry, type Entry } from '../client/index.ts';
import type { EntrySource, LoadedConfig } from './config/read-config.ts';

/**
 * Returns the entry that a URL stands for, or `undefined` if `word` is no URL or is a name in the config. An entry
 * that has the URL is preferred, so that its headers and `oauth` settings apply. Any other is named without the
 * query, since names are printed and a query may hold a key. Throws if the URL is not a web address or has credentials.
 */
export function entryAt(word: string, { serve, entries }: LoadedConfig): Entry | undefined {
  if (!word.includes('://') || serve.has(word) || entries.has(word)) return undefined;
  const { href, origin, pathname } = webUrl(word, "The server's address");
  const name = origin + pathname;
  const matches = [...entries.values()]
    .flatMap((source) => readable(source) ?? [])
    .filter(({ url }) => url !== undefined && URL.parse(url)?.href === href);
  const entry = matches.find(({ disabled }) => !disabled) ?? matches[0];
  if (!entry) return { ...bareEntry(name), type: 'http', isBareUrl: true, url: href, shown: name };
  // A `serve` entry of the same name would be reached in its place.
  return serve.has(entry.name) ? { ...entry, name } : entry;
}

/** An entry that cannot be read, as when a variable is not set, must not keep another server from being reached. */
function readable(source: EntrySource): Entry | undefined {
  try {
    return source.written?.url === undefined ? undefined : source.read();
  } catch {
    return undefined;
  }
}
