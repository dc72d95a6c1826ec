// Undoes a reply's `Content-Encoding`, as Node's fetch does.
import type { Transform } from 'node:stream';
import { ignore } from '../../../../src/base/index.ts';
import type { ReplyBody } from './exchange.ts';

type CreateDecoder = (firstByte: number) => Transform;

const MAX_CODINGS = 5;

/** Returns the decoded body, which is decoded only as fast as it is read. One with an unknown coding stays as it is. */
export function decompressed(body: ReplyBody, codings: string): ReplyBody {
  const decoders = codings.toLowerCase().split(',').map(decoderOf).toReversed();
  if (!decoders.every((each) => each !== undefined)) return body;
  return {
    cancel: () => body.cancel(),
    async *[Symbol.asyncIterator]() {
      try {
        if (decoders.length > MAX_CODINGS)
          throw new Error(`its reply has over ${MAX_CODINGS} content codings`);
        yield* decoders.reduce<AsyncIterable<Uint8Array>>(decode, body);
      } finally {
        await body.cancel();
      }
    },
  };
}

async function* decode(source: AsyncIterable<Uint8Array>, create: CreateDecoder): AsyncGenerator<Uint8Array> {
  const { pipeline, Readable } = process.getBuiltinModule('node:stream');
  const chunks = source[Symbol.asyncIterator]();
  const first = await chunks.next();
  if (first.done) return;
  const decoder = create(first.value[0] ?? 0);
  decoder.write(first.value);
  const rest = Readable.from({ [Symbol.asyncIterator]: () => chunks }, { objectMode: false });
  yield* pipeline(rest, decoder, ignore);
}

/** The decoders accept a body whose last block is missing, as browsers do. */
function decoderOf(coding: string): CreateDecoder | undefined {
  const zlib = process.getBuiltinModule('node:zlib');
  const lenient = { finishFlush: zlib.constants.Z_SYNC_FLUSH };
  switch (coding.trim()) {
    case 'gzip':
    case 'x-gzip':
      return () => zlib.createGunzip(lenient);
    case 'deflate':
      // Some servers leave out zlib's header, whose first byte ends in 8.
      return (first) => ((first & 0x0f) === 8 ? zlib.createInflate(lenient) : zlib.createInflateRaw(lenient));
    case 'br':
      return () => zlib.createBrotliDecompress({ finishFlush: zlib.constants.BROTLI_OPERATION_FLUSH });
    case 'zstd': {
      // Node 20 lacks it. It is never asked for, unless the entry has an `Accept-Encoding` of its own.
      const { createZstdDecompress }: typeof zlib & { createZstdDecompress?: () => Transform } = zlib;
      return createZstdDecompress && (() => createZstdDecompress());
    }
    default:
      return undefined;
  }
}
