import { type Message, type RequestId, RpcError, type SendContext } from '../../mcp/index.ts';
import { ErrorCode, isRequest, isRequestId, type RpcResponse, serializeJsonRpc } from '../../mcp/plugin.ts';
import type { Overrides } from '../config.ts';
import type { Body } from './body.ts';
import type { Reply } from './reply.ts';

/** One POST, and the requests in it that have no response yet. */
interface Post {
  readonly reply: Reply;
  readonly owed: Set<RequestId>;
  readonly isBatch: boolean;
  readonly onError: Overrides['onError'];
}

/** A legacy session or one modern request. It knows on which reply each message to it belongs. */
export class Peer {
  readonly #era: 'legacy' | 'modern';
  readonly #posts = new Map<RequestId, Post>();
  /** The POST whose messages are being delivered. An error response with no id belongs to it. */
  #current: Post | undefined;
  #listenStream: Reply | undefined;
  #hasResult = false;

  constructor(era: 'legacy' | 'modern') {
    this.#era = era;
  }

  /** Whether this peer has been sent a result. In a session, the first result is that of `initialize`. */
  get hasResult(): boolean {
    return this.#hasResult;
  }

  /** Makes `reply` the one for messages that belong to no request. */
  listen(reply: Reply): void {
    this.#listenStream?.end();
    this.#listenStream = reply;
  }

  /** Passes each message of `body` to `deliver`. The responses to its requests are then sent on `reply`. */
  post(
    { messages, isBatch }: Body,
    reply: Reply,
    onError: Overrides['onError'],
    deliver: (message: Message, index: number) => void,
  ): void {
    const ids = messages.filter(isRequest).map(({ id }) => id);
    const post = { reply, owed: new Set(ids), isBatch, onError };
    if (post.owed.size < ids.length || ids.some((id) => this.#posts.has(id))) {
      const message = 'Two requests that would run at once have the same id. Give each its own.';
      const error = new RpcError(ErrorCode.invalidRequest, message).toJSON();
      return reply.finish(serializeJsonRpc({ jsonrpc: '2.0', id: undefined, error }), 400);
    }
    for (const id of ids) this.#posts.set(id, post);
    this.#current = post;
    for (const [index, message] of messages.entries()) {
      deliver(message, index);
      if (message.method === 'notifications/cancelled') this.#withdraw(message.params?.requestId);
    }
    this.#current = undefined;
    if (ids.length === 0) reply.accept();
  }

  /** Sends a message on the reply that it belongs to. Returns whether such a reply was open. */
  send(message: Message, json: string, context: SendContext): boolean {
    if (message.method === undefined) return this.#respond(message, json, context);
    const { relatedRequestId } = context;
    const related = relatedRequestId === undefined ? undefined : this.#posts.get(relatedRequestId)?.reply;
    const reply = [related, this.#listenStream].find((each) => each?.isOpen && each.canStream);
    reply?.send(json, message.method === 'notifications/progress');
    return reply?.isOpen ?? false;
  }

  close(): void {
    for (const { reply } of this.#posts.values()) reply.end();
    this.#posts.clear();
    this.#listenStream?.end();
  }

  #respond(response: RpcResponse, json: string, { fromHandler = false, error }: SendContext): boolean {
    const { id } = response;
    const post = isRequestId(id) ? this.#settle(id) : this.#current;
    if (!post) return false;
    this.#hasResult ||= !response.error && post.reply.isOpen;
    if (!isRequestId(id)) {
      for (const owed of post.owed) this.#settle(owed);
      post.reply.finish(json, 400);
    } else if (post.isBatch) {
      post.reply.send(json);
      if (post.owed.size === 0) post.reply.end();
    } else {
      // To a legacy client an error status means that the transport failed, and 404 that its session is gone.
      const status = this.#era === 'modern' ? modernStatus(response, fromHandler) : 200;
      const chosen = error && post.onError?.(error);
      post.reply.finish(json, chosen?.status ?? status, chosen?.headers);
    }
    return true;
  }

  /** A cancelled request gets no response, so its reply must not wait for one. */
  #withdraw(id: unknown): void {
    const post = isRequestId(id) ? this.#settle(id) : undefined;
    if (post?.owed.size === 0) post.reply.end();
  }

  #settle(id: RequestId): Post | undefined {
    const post = this.#posts.get(id);
    this.#posts.delete(id);
    post?.owed.delete(id);
    return post;
  }
}

function modernStatus({ error }: RpcResponse, fromHandler: boolean): number {
  if (!error) return 200;
  if (error.code === ErrorCode.methodNotFound) return 404;
  if (error.code === ErrorCode.missingCapability || error.code === ErrorCode.headerMismatch) return 400;
  return fromHandler ? 200 : 400;
}
