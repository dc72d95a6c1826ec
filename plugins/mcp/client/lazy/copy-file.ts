import { pruneUserFolder, readUserFile, userPath, writeUserFile } from '../../../../src/app/index.ts';
import { type Fields, MIB, type Redact } from '../../../../src/base/index.ts';
import { filledIn, holdsSecret, withBlanks } from './blanks.ts';
import { type Copy, copyFrom, textOf } from './copy.ts';
import { type Fingerprint, fingerprintOf, hashOf, type Launch } from './launch.ts';

const FORMAT = 1;
const WEEK = 7 * 24 * 3_600_000;
const FOLDER_LIMITS = { maxAge: WEEK, maxBytes: 64 * MIB, maxFiles: 1000 };
/** With each quote and backslash escaped once more, a file is at most twice this size. */
const MAX_BYTES = 8 * MIB;

/** Whether a copy may still be used. One from the future was taken under a wrong clock, so its age is unknown. */
export function isFresh({ takenAt }: Copy): boolean {
  const age = Date.now() - takenAt;
  return age > -60_000 && age <= WEEK;
}

/** The file that holds the copy for one launch and one set of client capabilities. */
export class CopyFile {
  readonly #path: string;
  readonly #fingerprint: Fingerprint;

  private constructor(path: string, fingerprint: Fingerprint) {
    this.#path = path;
    this.#fingerprint = fingerprint;
  }

  static async of(launch: Launch, capabilities: Fields): Promise<CopyFile> {
    const fingerprint = await fingerprintOf(launch, capabilities);
    return new CopyFile(await userPath('cache', 'lazy', `${fingerprint.key}.json`), fingerprint);
  }

  /** Returns nothing for a file that is missing, changed, or another launch's. Throws if it cannot be read. */
  read(): Copy | undefined {
    const { text, digest } = readUserFile(this.#path, FORMAT) ?? {};
    if (typeof text !== 'string' || digest !== this.#digestOf(text)) return undefined;
    return copyFrom(filledIn(text, () => this.#fingerprint.secrets()));
  }

  /** @throws if the copy may not or cannot be written. An older copy is then not left to stand for it. */
  async write(copy: Copy, redact: Redact): Promise<void> {
    const secrets = this.#fingerprint.secrets();
    const lists = new Map(copy.lists);
    let text = withBlanks(textOf(copy), secrets);
    // Resources go first, so that a server with very many of them still has its tools kept.
    for (const method of ['resources/list', 'resources/templates/list', 'prompts/list'] as const) {
      if (Buffer.byteLength(text) > MAX_BYTES && lists.delete(method))
        text = withBlanks(textOf({ ...copy, lists }), secrets);
    }
    if (Buffer.byteLength(text) > MAX_BYTES) return this.#refuse('its tools take more than 8 MiB');
    if (holdsSecret(text, [...secrets, ...this.#fingerprint.inheritedSecrets()], redact))
      return this.#refuse('it repeats a secret. Name that variable in the "env" of its entry');
    await writeUserFile(this.#path, FORMAT, { digest: this.#digestOf(text), text });
    await pruneUserFolder(process.getBuiltinModule('node:path').dirname(this.#path), FOLDER_LIMITS);
  }

  async #refuse(reason: string): Promise<never> {
    await process.getBuiltinModule('node:fs').promises.rm(this.#path, { force: true });
    throw new Error(reason);
  }

  #digestOf(text: string): string {
    return hashOf(this.#fingerprint.key, text);
  }
}
