// The entries of each harness, kept apart: two of one name are two servers.
import type { App } from '../../../src/app/index.ts';
import { ConfigError } from '../../../src/base/index.ts';
import { existingFiles } from '../../harness/index.ts';
import { ClientManager } from '../../mcp/index.ts';
import { needsInput } from '../servers.ts';
import { type Target, targetOf } from './targets.ts';

/** An entry that may be chosen, or a file that cannot be read. */
export interface Candidate {
  readonly name: string;
  readonly disabled: boolean;
  readonly isFile?: boolean;
  readonly target: () => Target;
}

/**
 * Returns the entries of each file. A file is read over the earlier ones of its harness, since it may change only some
 * keys of their entries, and those that it leaves as they were are not returned again.
 */
export async function harnessServers(app: App, names: readonly string[]): Promise<Candidate[]> {
  const clients = app.get(ClientManager);
  const candidates = new Map<string, Candidate>();
  const sound: { path: string; harness: string }[] = [];
  for (const {
    path,
    harness: { name: harness },
  } of existingFiles(names, app.root)) {
    const origin = { harness, file: path };
    const add = (key: unknown[], candidate: Candidate): void => {
      if (!candidates.has(JSON.stringify(key))) candidates.set(JSON.stringify(key), candidate);
    };
    try {
      const earlier = sound.filter((place) => place.harness === harness);
      const entries = await clients.config.readApart([...earlier, { path, harness }]);
      sound.push({ path, harness });
      for (const [name, source] of entries) {
        const { disabled, written, isExtension } = source;
        const target = (): Target => {
          if (isExtension) return { name, origin, entry: 'an extension of the editor starts' };
          if (needsInput(written))
            return { name, origin, entry: 'needs an input that only the editor can ask for' };
          const found = targetOf(name, () => source.read());
          return { ...found, origin, open: () => clients.adopt(source.read()) };
        };
        const { entry } = written ? { entry: { ...written, notes: [] } } : target();
        const meaning = entry instanceof ConfigError ? entry.message : entry;
        add([harness, name, meaning], { name, disabled, target });
      }
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const target = (): Target => ({ name: path, entry: error, origin, isFile: true });
      add([path], { name: path, disabled: false, isFile: true, target });
    }
  }
  return [...candidates.values()];
}
