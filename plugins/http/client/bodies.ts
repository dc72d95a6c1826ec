// Reads the body of a response, within limits.
import type { EventSourceMessage } from 'eventsource-parser';
import { formatBytes, ignore } from '../../../src/base/index.ts';
import { ConnectionError } from '../../mcp/index.ts';
import { MAX_LINE_BYTES, parseJsonRpc } from '../../mcp/plugin.ts';
import type { Reply } from './wire/index.ts';

/**
 * What resuming an event stream needs: the id of its last event, and the server's `retry` delay in
 * milliseconds.
 */
export interface Cursor {
  lastEventId?: string;
  retry?: number;
}

export const EVENT_STREAM = 'text/event-stream';

const utf8 = new TextDecoder();
/** It is kept, since even an `import()` of what is loaded takes longer than a small reply. */
let parsing: typeof import('eventsource-parser') | undefined;

export function mediaTypeOf({ headers }: Reply): string {
  return (headers.get('content-type') ?? '').replace(/;.*/, '').trim().toLowerCase();
}

export function isEventStream(response: Reply): boolean {
  return response.ok && mediaTypeOf(response) === EVENT_STREAM;
}

export function discard({ body }: Reply): void {
  body?.cancel().catch(ignore);
}

export async function textOf({ body }: Reply): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    if ((bytes += chunk.length) > MAX_LINE_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  return utf8.decode(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks));
}

/**
 * Yields the server-sent events of a response, reading only as they are consumed. It keeps `cursor` up to
 * date.
 */
export async function* eventsOf(reply: Reply, cursor: Cursor): AsyncGenerator<EventSourceMessage> {
  const { createParser } = (parsing ??= await import('eventsource-parser'));
  const decoder = new TextDecoder();
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: MAX_LINE_BYTES,
    onEvent: ({ id, event, data }) => events.push({ id, event, data: data.trimEnd() }),
    onRetry: (retry) => (cursor.retry = retry),
    onError({ type }) {
      if (type === 'max-buffer-size-exceeded') throw tooLarge();
    },
  });
  const normalize = normalizer();
  // The reply is held until here, since Node cancels the unread body of a `Response` that is garbage collected.
  for await (const chunk of reply.body ?? []) {
    parser.feed(normalize(decoder.decode(chunk, { stream: true })));
    for (const event of events.splice(0)) {
      cursor.lastEventId = event.id ?? cursor.lastEventId;
      yield event;
    }
  }
  // The last block may lack its blank line. It may also have been cut short, and then a resumed stream must bring it
  // again, so it counts only if its data is whole.
  parser.feed(normalize(`${decoder.decode()}\n\n`));
  for (const event of events) {
    if (!event.data.trim()) {
      cursor.lastEventId ??= event.id;
    } else if (isJson(event.data)) {
      cursor.lastEventId = event.id ?? cursor.lastEventId;
      yield event;
    }
  }
}

/**
 * Returns the function that prepares each piece of a stream for the parser. That holds back a final CR until more
 * comes, and drops the id of a block with no data. So every line end becomes LF, and every block gets an empty `data`.
 */
function normalizer(): (text: string) => string {
  let last = '\n';
  return (text) => {
    const lines = (last === '\r' ? text.replace(/^\n/, '') : text).replace(/\r\n?/g, '\n');
    const blankLines = last === '\r' || last === '\n' ? /(?<=^|\n)\n+/g : /(?<=\n)\n+/g;
    last = text.at(-1) ?? last;
    return lines.replace(blankLines, 'data:\n\n');
  };
}

function isJson(text: string): boolean {
  try {
    parseJsonRpc(text);
    return true;
  } catch {
    return false;
  }
}

function tooLarge(): ConnectionError {
  const what = `sent a message larger than ${formatBytes(MAX_LINE_BYTES)}`;
  return new ConnectionError('TOO_LARGE', what, { hint: 'Ask for less.' });
}
