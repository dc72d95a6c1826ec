import type { App } from '../../../src/app/index.ts';
import { ignore, isList, writeStderr } from '../../../src/base/index.ts';
import {
  type Client,
  type Entry,
  type Message,
  RpcError,
  type Server,
  type Transport,
} from '../../mcp/index.ts';
import { type IncomingContext, LISTS, MODERN } from '../../mcp/internal.ts';
import { ErrorCode } from '../../mcp/plugin.ts';
import { StdioConnection } from '../../stdio/index.ts';
import { type Mirror, soleProxy } from '../proxy/proxy.ts';

/** A connection whose server's stderr becomes this process's byte for byte, and whose messages pass `edit` first. */
class MirroredConnection extends StdioConnection {
  readonly #edit: (message: Message) => Message;

  constructor({ loop, logger }: App, entry: Entry, edit: (message: Message) => Message) {
    super({ ...entry, command: entry.command ?? '' }, { name: entry.name, loop, logger });
    this.#edit = edit;
    this.watch({ started: ignore, stdout: ignore, stderr: writeStderr, overstayed: ignore });
  }

  protected override write(message: Message): void {
    super.write(this.#edit(message));
  }
}

/** Tells a server that has only one host what that host asked for, in place of what a proxy asks on behalf of many. */
export class HostMirror implements Mirror {
  readonly #client: Client;
  readonly #entry: Entry;
  #isServing = false;
  /** The revision that a legacy host asked for. */
  #revision: string | undefined;
  #logLevel: string | undefined;

  constructor(client: Client, entry: Entry) {
    this.#client = client;
    this.#entry = entry;
  }

  /** Returns the connection for one run of the server. Its messages are edited only behind the relay of `serve`. */
  connection(app: App): Transport {
    return new MirroredConnection(app, this.#entry, (message) =>
      this.#isServing ? this.#asHost(message) : message,
    );
  }

  serve(onHost: () => void): Server {
    const client = this.#client;
    this.#isServing = true;
    const relay = soleProxy(client, onHost, this);
    for (const [method, { key }] of Object.entries(LISTS))
      relay.use(method, async (_request, next) => {
        const result = await next();
        const items = result[key];
        // A client reads a list that its server lacks as an empty one, where the host would have been refused.
        if (isList(items) && items.length === 0 && !client.capabilities?.[method.replace(/\/.*/, '')])
          throw new RpcError(ErrorCode.methodNotFound, 'Method not found');
        return result;
      });
    return relay.use('logging/setLevel', async ({ params }, next) => {
      const result = await next();
      this.#logLevel = String(params.level);
      // A server that is not running is told at its start. The relay filters the logs of one that refuses.
      if (client.status === 'connected' && client.protocolVersion !== MODERN)
        await client.request('logging/setLevel', params).catch(ignore);
      return result;
    });
  }

  /** The server of a legacy host is not probed. One that was started before its host spoke is started again. */
  meet({ protocolVersion }: IncomingContext): void {
    const isLegacy = protocolVersion !== MODERN;
    if (isLegacy) this.#revision = protocolVersion;
    // The options are part of the key of a lazy copy, and a server may list otherwise in another revision.
    this.#client.replaceEntry({
      ...this.#entry,
      protocol: isLegacy ? 'legacy' : 'auto',
      options: { protocolVersion },
    });
  }

  #asHost(message: Message): Message {
    if (message.method === undefined || message.id === undefined) return message;
    if (message.method === 'initialize' && this.#revision)
      return { ...message, params: { ...message.params, protocolVersion: this.#revision } };
    if (message.method !== 'logging/setLevel') return message;
    // A proxy asks for all logs at each start, and waits for the answer.
    return this.#logLevel
      ? { ...message, params: { ...message.params, level: this.#logLevel } }
      : { jsonrpc: '2.0', id: message.id, method: 'ping' };
  }
}
