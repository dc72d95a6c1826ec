import type { App } from '../../../src/app/index.ts';
import { ConfigError, quote } from '../../../src/base/index.ts';
import { within } from '../../../src/loop/index.ts';
import { survey } from '../list/survey.ts';
import { whyNoLogin } from '../login/target.ts';
import type { Target } from './targets.ts';

/**
 * Returns the warning for a server that is not examined. One that may have a login is reached once, with its
 * stored tokens, to tell whether it needs one.
 */
export async function whySkipped(
  app: App,
  { name, origin, entry, open }: Target,
  timeout: number,
  signal: AbortSignal,
): Promise<string> {
  const skipped = `Skipped ${quote(name)}${origin ? ` of ${origin.harness}` : ''}, which ${typeof entry === 'string' ? entry : 'is not a stdio server'}.`;
  if (typeof entry === 'string' || entry instanceof ConfigError) return skipped;
  if (!open || entry.url === undefined || whyNoLogin(entry)) return skipped;
  const server = { name, section: 'mcpServers', disabled: false, entry: () => entry, open } as const;
  const found = await within(app.loop, timeout, survey(server, 'brief', signal));
  if (found?.needsLogin) return `${skipped} ${found.error}`;
  return found?.status === 'connected' ? `${skipped} It answers, and needs no new login.` : skipped;
}
