import { Settings, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import { ignore, isStrings, writeStderr } from '../../../src/base/index.ts';
import { ClientManager } from '../../mcp/index.ts';
import { connectionTo, type Mail, StdioSettings } from '../../stdio/internal.ts';
import { relaySketch } from '../relay.ts';
import { commandEntry } from './command-entry.ts';

/** The host was not written for us, so it is neither pinged nor held to the order or the time of the handshake. */
const STDIO = { lifecycle: 'lenient', handshake: false, ping: false };

/** Returns the sketch of `mcp:relay`. Throws a `UsageError` if its command line is wrong. */
export async function commandSketch(given: SketchContext<Mail>): Promise<Sketch<Mail>> {
  const { app, options } = given;
  const entry = commandEntry(given);
  const context = { ...given, args: [entry.name] };
  const clients = app.get(ClientManager);
  app.provide(StdioSettings, () => new StdioSettings(new Settings([{ source: 'mcp:relay', values: STDIO }])));
  if (!entry.shared)
    clients.extend('stdio', () => {
      const connection = connectionTo(app, entry);
      connection.watch({ started: ignore, stdout: ignore, stderr: writeStderr, overstayed: ignore });
      return connection;
    });
  const client = await clients.adopt(entry);
  if (entry.shared) client.on('stderr', (line) => writeStderr(`${line}\n`));
  const watchPaths = options['watch-path'];
  if (!options.watch && !watchPaths) return relaySketch(context, { client, waitsForHost: entry.lazy });
  const [{ watchSketch }, { namedPlaces, placesOf }] = await Promise.all([
    import('../watch/watch-sketch.ts'),
    import('../watch/watched-files.ts'),
  ]);
  const places = [namedPlaces(isStrings(watchPaths) ? watchPaths : []), placesOf(entry, app.root)];
  return watchSketch(context, { client, entry: () => entry, places });
}
