import { type Envelope, EnvelopeScanner } from './envelope-scanner.ts';

/** Takes the lines that a `LineSplitter` finds. A `StrictReader` is one. */
export interface LineSink {
  /** Called with each line that is not empty, without its newline. */
  line(text: string): void;
  /**
   * Called once in place of `line` for a line over the limit, as soon as its id and kind are known, or else
   * at its end.
   */
  oversize(envelope: Envelope): void;
}

const NEWLINE = 0x0a;
/** Smaller pieces are joined as they come, so that a line sent byte by byte costs no object for each. */
const SMALL_PIECE = 4096;

/**
 * Cuts bytes into lines of UTF-8 in linear time, and holds no more than `maxBytes` of one line.
 *
 * @example
 * const splitter = new LineSplitter(new StrictReader(sink), MAX_LINE_BYTES);
 * socket.on('data', (chunk) => splitter.push(chunk)).on('end', () => splitter.end());
 */
export class LineSplitter {
  readonly #sink: LineSink;
  readonly #maxBytes: number;
  #pieces: Buffer[] = [];
  #length = 0;
  /** Present while a line over the limit goes by. */
  #scanner: EnvelopeScanner | undefined;

  constructor(sink: LineSink, maxBytes: number) {
    this.#sink = sink;
    this.#maxBytes = maxBytes;
  }

  /** @internal How many bytes have come since the last newline. */
  get unfinishedBytes(): number {
    return this.#length;
  }

  /** @internal How many of those bytes are kept. */
  get heldBytes(): number {
    return this.#scanner ? 0 : this.#length;
  }

  /** @internal The start of the line that has not ended yet. */
  get unfinishedText(): string {
    return this.#pieces[0]?.toString('utf8', 0, SMALL_PIECE) ?? '';
  }

  /** Takes the next bytes, and passes each line that they complete to the sink. */
  push(chunk: Buffer): void {
    const last = chunk[chunk.length - 1] === NEWLINE ? chunk.length - 1 : chunk.lastIndexOf(NEWLINE);
    let start = 0;
    while (start <= last && (this.#length > 0 || last - start > this.#maxBytes)) {
      const end = chunk.indexOf(NEWLINE, start);
      this.#hold(chunk.subarray(start, end));
      this.end();
      start = end + 1;
    }
    // Whole lines, none of which can be too long: one decoding serves them all.
    if (start <= last) this.#split(chunk.toString('utf8', start, last + 1));
    if (last + 1 < chunk.length) this.#hold(chunk.subarray(last + 1));
  }

  /** Ends the unfinished line, as the end of input does. */
  end(): void {
    const [pieces, length, scanner] = [this.#pieces, this.#length, this.#scanner];
    this.#pieces = [];
    this.#length = 0;
    this.#scanner = undefined;
    if (scanner && !scanner.isComplete) this.#sink.oversize(scanner);
    else if (!scanner && length > 0) this.#sink.line(Buffer.concat(pieces, length).toString());
  }

  #split(text: string): void {
    for (let start = 0; start < text.length;) {
      const end = text.indexOf('\n', start);
      if (end > start) this.#sink.line(text.slice(start, end));
      start = end + 1;
    }
  }

  #hold(piece: Buffer): void {
    const tail = this.#pieces.at(-1);
    if (tail && tail.length + piece.length < SMALL_PIECE)
      this.#pieces.splice(-1, 1, Buffer.concat([tail, piece]));
    else this.#pieces.push(piece);
    this.#length += piece.length;
    if (this.#length > this.#maxBytes) this.#discard();
  }

  #discard(): void {
    const scanner = (this.#scanner ??= new EnvelopeScanner());
    const wasComplete = scanner.isComplete;
    for (const piece of this.#pieces.splice(0)) scanner.push(piece);
    if (scanner.isComplete && !wasComplete) this.#sink.oversize(scanner);
  }
}
