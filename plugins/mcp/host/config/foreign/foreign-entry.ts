import { anObject, check, Settings } from '../../../../../src/app/index.ts';
import { ConfigError, type Fields, fieldsOf, isList, isRecord } from '../../../../../src/base/index.ts';
import { bareEntry, readEntry } from '../../../client/index.ts';
import type { ForeignClient } from './clients.ts';
import { DIALECT, LOOKALIKES, type Reading } from './dialect.ts';
import { refuseNearMisses } from './near-misses.ts';
import { translateOAuth } from './oauth.ts';

export interface ForeignEntry {
  /** The entry, translated into wakeloop's keys. */
  readonly values: Fields;
  readonly notes: readonly string[];
  /** The safeguards that the entry asks for and does not get. */
  readonly warnings: readonly string[];
  /** The file and the key, for errors. */
  readonly place: string;
  /** Whether it only holds the settings of one of Zed's extensions. */
  readonly isExtension?: boolean;
  /** Why the entry cannot be used. */
  readonly fault?: ConfigError;
}

/** `oauth` is translated apart, and keys that look like it, such as `auth`, are other clients' and no typos. */
const OUR_KEYS = Object.keys(bareEntry('')).filter((key) => key !== 'name' && key !== 'oauth');
const KNOWN_KEYS = [...OUR_KEYS, ...DIALECT.keys()];

/**
 * Translates the entry at `path` in another client's file. An error in it is stored, and thrown when the
 * entry is used.
 */
export function translateEntry(
  source: string,
  path: string,
  given: unknown,
  client: ForeignClient | undefined,
): ForeignEntry {
  const place = `${source}: ${path}`;
  try {
    const theirs = check(place, given, anObject);
    refuseNearMisses(place, theirs, KNOWN_KEYS, LOOKALIKES);
    const notes: string[] = [];
    const warnings: string[] = [];
    const values = translate(place, { theirs, client, notes, warnings });
    // The entry is validated here too, so that an error can name the key's path in the original file.
    new Settings([{ source, values }], `${path}.`).read((keys) => readEntry('', keys));
    const isExtension = client?.name === 'zed' && 'settings' in theirs && !values.command && !values.url;
    return { values, notes, warnings, place, isExtension };
  } catch (fault) {
    if (!(fault instanceof ConfigError)) throw fault;
    const { disabled, enabled } = fieldsOf(given);
    return {
      values: { disabled: disabled === true || enabled === false },
      notes: [],
      warnings: [],
      place,
      fault,
    };
  }
}

function translate(place: string, reading: Reading): Fields {
  const ours: Fields = {};
  const givenBy = new Map<string, string>();
  // In a fixed order, so that the order of the file's keys changes nothing.
  for (const key of new Set(KNOWN_KEYS)) {
    const value = reading.theirs[key];
    // These values count as absent, since forms and serialisers write them for a field that was left blank.
    if (value === undefined || value === null || value === '') continue;
    const parts = DIALECT.get(key)?.(value, `${place}.${key}`, reading) ?? { [key]: value };
    for (const [ourKey, part] of Object.entries(parts)) {
      if (part === undefined) continue;
      const rival = givenBy.get(ourKey);
      ours[ourKey] = rival === undefined ? part : combine(ourKey, ours[ourKey], part);
      if (ours[ourKey] === undefined)
        throw new ConfigError(`${place}: "${rival}" and "${key}" disagree. Keep one of them.`);
      givenBy.set(ourKey, key);
    }
  }
  const hasCredentials = Object.keys(fieldsOf(ours.headers)).some((name) => /^authorization$/i.test(name));
  const oauth = ours.url === undefined || hasCredentials ? undefined : translateOAuth(reading);
  return oauth === undefined ? ours : { ...ours, oauth };
}

/** Merges the values of two spellings of one key. Returns `undefined` if they disagree. */
function combine(key: string, first: unknown, second: unknown): unknown {
  if (key === 'disabled' && (first === true || second === true)) return true;
  if (isRecord(first) && isRecord(second)) return { ...first, ...second };
  if (key !== 'allowTools' && isList(first) && isList(second)) return [...first, ...second];
  return process.getBuiltinModule('node:util').isDeepStrictEqual(first, second) ? first : undefined;
}
