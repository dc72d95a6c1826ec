import { Settings, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import { isStrings, messageOf, UsageError, writeStderr } from '../../../src/base/index.ts';
import { ClientManager } from '../../mcp/index.ts';
import { type Mail, StdioSettings } from '../../stdio/internal.ts';
import { relaySketch } from '../relay.ts';
import { commandEntry } from './command-entry.ts';
import { HostMirror } from './host-mirror.ts';

/** The host was not written for us, so it is neither pinged nor held to the order or the time of the handshake. */
const STDIO = { lifecycle: 'lenient', handshake: false, ping: false };

/** Returns the sketch of `mcp:relay`. Throws a `UsageError` if its command line is wrong. */
export async function commandSketch(given: SketchContext<Mail>): Promise<Sketch<Mail>> {
  const { app, options } = given;
  if (['config', 'harness'].some((name) => app.optionValues(name).length > 0))
    throw new UsageError('This command reads no config file, so it takes no option that names one.');
  const entry = commandEntry(given);
  const context = { ...given, args: [entry.name] };
  const clients = app.get(ClientManager);
  app.provide(StdioSettings, () => new StdioSettings(new Settings([{ source: 'mcp:relay', values: STDIO }])));
  const watchPaths = options['watch-path'];
  const isWatched = options.watch === true || watchPaths !== undefined;
  if (isWatched && entry.shared)
    throw new UsageError(
      '--watch restarts a server, and others may be using a --shared one. Leave one of them out.',
    );
  const client = await clients.adopt(entry);
  if (entry.shared) {
    client.on('stderr', (line) => writeStderr(`${line}\n`));
    return relaySketch(context, { client, waitsForHost: entry.lazy });
  }
  const mirror = new HostMirror(client, entry);
  clients.extend('stdio', () => mirror.connection(app));
  if (!isWatched)
    return relaySketch(context, {
      client,
      waitsForHost: entry.lazy,
      serve: (onHost) => mirror.serve(onHost),
      // The further lines repeat the server's stderr, which has been passed on already.
      explain: (error) => messageOf(error).split('\n')[0] ?? '',
    });
  const [{ watchSketch }, { namedPlaces, placesOf }] = await Promise.all([
    import('../watch/watch-sketch.ts'),
    import('../watch/watched-files.ts'),
  ]);
  const places = [namedPlaces(isStrings(watchPaths) ? watchPaths : []), placesOf(entry, app.root)];
  return watchSketch(context, { client, entry: () => entry, places });
}
