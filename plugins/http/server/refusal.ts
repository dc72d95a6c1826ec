import { type RequestId, RpcError } from '../../mcp/index.ts';
import { ErrorCode, serializeJsonRpc } from '../../mcp/plugin.ts';
import { Answer } from './adapters/exchange.ts';

interface Details {
  readonly id?: RequestId;
  readonly headers?: Record<string, string>;
}

/** Thrown to answer a request with an HTTP error, before any session has seen it. */
export class Refusal extends Error {
  readonly answer: Answer;

  constructor(status: number, reason: string | RpcError, { id, headers }: Details = {}) {
    const code = status < 500 ? ErrorCode.invalidRequest : ErrorCode.internal;
    const error = typeof reason === 'string' ? new RpcError(code, reason) : reason;
    super(error.message);
    this.answer = Answer.json(
      status,
      serializeJsonRpc({ jsonrpc: '2.0', id, error: error.toJSON() }),
      headers,
    );
  }
}

/** The reason for a failed setup is kept from clients, since it may hold a secret. */
export function notStarted(): Refusal {
  return new Refusal(503, 'The server did not start. Its log says why.');
}
