// All that the client knows of an HTTP request and its reply, whatever carries them.
import type { Stop } from './stop.ts';

/** One HTTP request. A redirect is its reply, and is not followed. */
export interface Outgoing {
  readonly method: 'GET' | 'POST' | 'DELETE';
  /** The names are in lower case. The sender may add to this object. */
  readonly headers: Record<string, string>;
  readonly body: string | undefined;
  /** Ends the request, and the reading of its reply, with its reason. */
  readonly stop: Stop;
}

/** The part of a `Response` that the client reads. */
export interface Reply {
  readonly status: number;
  readonly ok: boolean;
  readonly headers: Pick<Headers, 'get'>;
  readonly body: ReplyBody | null;
}

/** The bytes of a reply, which can be read once. A reader that leaves early cancels them. */
export interface ReplyBody extends AsyncIterable<Uint8Array> {
  cancel(): Promise<void>;
}

export type Send = (url: URL, request: Outgoing) => Promise<Reply>;
