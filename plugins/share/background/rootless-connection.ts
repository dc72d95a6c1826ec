import { ignore } from '../../../src/base/index.ts';
import type { Message, TransportEvents } from '../../mcp/index.ts';
import { ErrorCode, isMessage, isRequest } from '../../mcp/plugin.ts';
import { StdioConnection } from '../../stdio/index.ts';

/** Keeps roots from a legacy server, even one that asks without an offer. It would use one client's roots for all. */
export class RootlessConnection extends StdioConnection {
  protected override emit<Event extends keyof TransportEvents>(
    event: Event,
    ...args: TransportEvents[Event]
  ): void {
    const message: unknown = args[0];
    if (event !== 'message' || !isMessage(message) || !isRequest(message) || message.method !== 'roots/list')
      return super.emit(event, ...args);
    const error = { code: ErrorCode.methodNotFound, message: 'A shared server has no roots.' };
    // A server that is gone or not reading needs no answer.
    Promise.resolve()
      .then(() => this.send({ jsonrpc: '2.0', id: message.id, error }))
      .catch(ignore);
  }

  protected override write(message: Message): void {
    if (message.method !== 'notifications/roots/list_changed') super.write(message);
  }
}
