import type { App } from '../../../src/app/index.ts';
import { ExplainedError, quote } from '../../../src/base/index.ts';
import { ClientManager, type Entry } from '../../mcp/index.ts';
import { findServer } from '../servers.ts';

/**
 * Returns the entry that a name or a URL on the command line stands for, even if it is disabled. A URL that an
 * entry has stands for that entry, so that its `oauth` settings apply. Throws if the server has no `url`.
 */
export function entryOf(app: App, word: string): Entry {
  const clients = app.get(ClientManager);
  const entry = clients.config.entries.get(clients.nameFor(word))?.read();
  if (entry?.url !== undefined) return entry;
  const { name } = findServer(app, word);
  throw new ExplainedError(
    `${quote(name)} is a local server, which has no login. Only an entry with a "url" has one.`,
  );
}

/** Returns why an entry with a `url` never uses a login, as the end of a sentence, or nothing if it does. */
export function whyNoLogin({ headers, fetch, oauth }: Entry): string | undefined {
  if (oauth === false) return 'has "oauth": false';
  if (fetch) return 'has a "fetch" of its own';
  const hasHeader = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
  return hasHeader ? 'has an Authorization header of its own' : undefined;
}
