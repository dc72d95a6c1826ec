import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App } from 'wakeloop';
import { ClientManager } from 'wakeloop/mcp';
import { stdioProvider } from 'wakeloop/stdio';
import { jsonLines } from './child.js';
import { ManualClock } from './manual-clock.js';
import { repoPath } from './repo-path.js';
import { tempFolder } from './temp-folder.js';

export const ERAS = ['legacy', 'modern'];

/** A logger that keeps its lines, by level. */
export function recordingLogger() {
  const lines = { debug: [], info: [], warn: [], error: [] };
  const methods = Object.keys(lines).map((level) => [level, (line) => lines[level].push(line)]);
  return { lines, ...Object.fromEntries(methods) };
}

/** A booted app that consumes `mcpServers`, closed after the test. Gives `{ app, clients, logs }`. */
export async function host(
  t,
  mcpServers,
  { stdio, mcp, providers = [], root = tempFolder(t), ...options } = {},
) {
  const logger = recordingLogger();
  const app = new App({
    root,
    logger,
    ...options,
    config: { ...options.config, mcp: { ...mcp, mcpServers }, stdio },
  });
  for (const provider of [stdioProvider(), ...providers]) app.register(provider);
  t.after(() => app.close());
  await app.boot();
  return { app, clients: app.get(ClientManager), logs: logger.lines };
}

/** The entry of `fixtures/servers/scripted.js` with these quirks, and what its runs have done so far. */
export function scripted(t, quirks = {}) {
  const folder = tempFolder(t);
  const file = join(folder, 'journal');
  const journal = () => {
    const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
    // The server may be in the middle of writing the last line.
    return jsonLines(text.slice(0, text.lastIndexOf('\n') + 1));
  };
  const args = [repoPath('fixtures/servers/scripted.js'), JSON.stringify({ ...quirks, journal: file })];
  return {
    entry: { command: process.execPath, args },
    folder,
    journal,
    pids: () => journal().flatMap(({ started, pid }) => (started ? [pid] : [])),
    received: (method) =>
      journal().flatMap(({ message }) => (message && message.method === method ? [message] : [])),
  };
}

/** A client of one scripted server named `odd`. `client` holds its options, and `entry` more keys of its entry. */
export async function scriptedClient(t, quirks, { entry, client: clientOptions, ...options } = {}) {
  const server = scripted(t, quirks);
  const hosted = await host(t, { odd: { ...server.entry, ...entry } }, options);
  const client = hosted.clients.client('odd', clientOptions);
  const warnings = [];
  client.on('warning', (warning) => warnings.push(warning.message));
  const steps = (list, callOptions) => client.callTool('steps', { steps: list }, callOptions);
  return { ...hosted, ...server, client, warnings, steps };
}

/** Like `scriptedClient`, on a `clock` that stands still until the test has ended or calls `thaw`. */
export async function frozenClient(t, quirks, options) {
  const clock = new ManualClock();
  let ticker;
  t.after(() => clearInterval(ticker));
  const made = await scriptedClient(t, quirks, { ...options, clock });
  const thaw = () => (ticker ??= setInterval(() => clock.advance(5), 5));
  t.after(thaw);
  return { ...made, clock, thaw };
}

export function textOf({ content }) {
  return content.map(({ text }) => text).join('');
}
