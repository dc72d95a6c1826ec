import { closeSync, fstatSync, openSync, readSync, watch } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';

const CHUNK_BYTES = 64 * 1024;
const MAX_LINE_LENGTH = 64 * 1024;

/**
 * A wake source that hands on each line that is added to a file.
 *
 * @implements {import('wakeloop').WakeSource}
 */
export class TailSource {
  #file;
  #watcher;
  #onLine;
  #position;
  #partial = '';
  #decoder = new StringDecoder('utf8');
  #buffer = Buffer.alloc(CHUNK_BYTES);

  constructor(path, onLine) {
    this.#file = openSync(path, 'r');
    this.#watcher = watch(path);
    this.#position = fstatSync(this.#file).size;
    this.#onLine = onLine;
  }

  wakes() {
    return [{ kind: 'event', emitter: this.#watcher, event: 'change' }];
  }

  woke() {
    if (fstatSync(this.#file).size < this.#position) this.#startOver();
    const length = readSync(this.#file, this.#buffer, { position: this.#position });
    this.#position += length;
    const lines = (this.#partial + this.#decoder.write(this.#buffer.subarray(0, length))).split(/\r?\n/);
    this.#partial = lines.pop().slice(0, MAX_LINE_LENGTH);
    for (const line of lines) this.#onLine(line);
    // One chunk a turn, so that a large write keeps no other source waiting.
    if (length === CHUNK_BYTES) this.#watcher.emit('change');
  }

  close() {
    this.#watcher.close();
    closeSync(this.#file);
  }

  #startOver() {
    this.#position = 0;
    this.#partial = '';
    this.#decoder.end();
  }
}
