// The client side of the HTTP+SSE transport of 2024-11-05.
import type { App } from '../../../../src/app/index.ts';
import type { Entry, Transport } from '../../../mcp/index.ts';
import type { TransportOwner } from '../../../mcp/plugin.ts';
import { HttpConnection } from '../http-connection.ts';
import { type Login, loginFor } from '../login.ts';
import { UrlFetcher } from '../url-fetcher.ts';
import { Channel } from './channel.ts';
import { FallbackConnection, WatchedFetcher } from './fallback-connection.ts';
import { SseConnection } from './sse-connection.ts';

/** Returns the connection of an entry whose type is `sse`. */
export function sseConnectionTo(app: App, entry: Entry, owner?: TransportOwner): Transport {
  return new SseConnection(channelTo(entry, owner && loginFor(app, entry, owner)), app.loop);
}

/** Returns the connection of an entry with a `url` and no type, whose server may speak either transport. */
export function fallbackConnectionTo(app: App, entry: Entry, owner?: TransportOwner): Transport {
  const { loop } = app;
  const login = owner && loginFor(app, entry, owner);
  const fetcher = new WatchedFetcher(entry, login);
  const streamable = new HttpConnection(fetcher, loop);
  return new FallbackConnection({ streamable, fetcher, loop, createChannel: () => channelTo(entry, login) });
}

function channelTo(entry: Entry, login: Login | undefined): Channel {
  return new Channel(entry, new UrlFetcher(entry, login));
}
