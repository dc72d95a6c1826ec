// Opens a config file for editing, and words every failure for its user.
import { parseText } from '../../../src/app/index.ts';
import { codeOf, ConfigError, type Fields, isRecord, messageOf } from '../../../src/base/index.ts';
import { applyEdit, type Version } from './apply.ts';
import { clearLitter, readSnapshot, replaceFile } from './disk.ts';
import { type Edit, Refusal } from './edits.ts';
import { decode } from './encoding.ts';
import { loadJson } from './json.ts';
import { loadToml } from './toml.ts';

/** A JSON or TOML file as it was when it was opened. */
export interface EditableFile {
  readonly path: string;
  /** Its values as they are written, with no variable expanded. */
  readonly values: Fields;
  /**
   * Applies `edits` in order, in memory. Each call starts from the file as it was opened.
   *
   * @throws `ConfigError` if one of them cannot be made safely.
   */
  edit(edits: readonly Edit[]): Draft;
}

/** An edited file that is not saved yet. */
export interface Draft {
  /**
   * Replaces the file in one step, unless it is the same. `backup` is the path of a copy of the old file, if one was replaced.
   *
   * @throws `ConfigError` if the file changed since it was opened or cannot be written. It is then left as it is.
   */
  save(): Promise<{ backup: string | undefined }>;
}

/**
 * Opens TOML, or JSON with comments, by the file's extension. An empty file has no values, and with `create` nor has
 * a missing one. Nothing is written until a draft is saved.
 *
 * @throws `ConfigError` if the file cannot be read or parsed.
 */
export async function openFile(
  path: string,
  { create = false }: { create?: boolean } = {},
): Promise<EditableFile> {
  const explain = (error: unknown): never => {
    if (error instanceof Refusal)
      throw new ConfigError(`Cannot edit ${path}: ${error.message}. ${error.fix}`);
    if (codeOf(error) === undefined) throw error;
    const message = `Cannot edit ${path}: ${messageOf(error)}. Mend that, or make the change by hand.`;
    throw new ConfigError(message, { cause: error });
  };
  try {
    return await open(path, create, explain);
  } catch (error) {
    return explain(error);
  }
}

async function open(
  path: string,
  create: boolean,
  explain: (error: unknown) => never,
): Promise<EditableFile> {
  if (/\.[cm]?[jt]s$/i.test(path)) throw new Refusal('it is a program, and only JSON and TOML are edited');
  const read = readSnapshot(path);
  if (!read.bytes && !create) throw new Refusal('there is no such file', 'Check the path.');
  const decoded = await decode(read.bytes ?? Buffer.alloc(0));
  const format = await (/\.toml$/i.test(path) ? loadToml() : loadJson());
  const text = format.complete(decoded.text);
  const values = await parseText(text, path);
  if (!isRecord(values)) throw new Refusal('its content is not an object', 'Check that it is a config file.');

  const draft = (edited: Version): Draft => ({
    async save() {
      clearLitter(read.target);
      if (edited.text === text) return { backup: undefined };
      return { backup: await replaceFile(path, read, decoded.encode(edited.text)).catch(explain) };
    },
  });
  const dialect = { format, isAscii: decoded.isAscii };
  return {
    path,
    values,
    edit(edits) {
      try {
        return draft(
          edits.reduce<Version>((version, edit) => applyEdit(version, edit, dialect), { text, values }),
        );
      } catch (error) {
        return explain(error);
      }
    },
  };
}
