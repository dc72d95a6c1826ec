// What speaks of one hop alone, and so does not cross a proxy.
import { type Fields, fieldsOf, isRecord } from '../../../src/base/index.ts';
import type { Capabilities } from '../../mcp/index.ts';
import { META } from '../../mcp/internal.ts';
import { mendCapability } from './mend.ts';

const RELATED_TASK = 'io.modelcontextprotocol/related-task';
const OF_ONE_HOP = new Set<string>([...Object.values(META), 'progressToken', RELATED_TASK]);
const TASKS = 'io.modelcontextprotocol/tasks';

/** A task's id means nothing to the next hop, so no capability for tasks crosses a proxy. */
export function withoutTasks(declared: Readonly<Fields>): Capabilities {
  const { tasks: _tasks, extensions, ...features } = declared;
  const others = Object.entries(fieldsOf(extensions)).filter(
    ([name, settings]) => name !== TASKS && settings,
  );
  const settings = Object.fromEntries(others.map(([name, each]) => [name, fieldsOf(each)]));
  const kept = Object.entries({ ...features, extensions: others.length > 0 && settings });
  return Object.fromEntries(
    kept.filter(([, value]) => value).map(([name, value]) => [name, mendCapability(value) ?? {}]),
  );
}

/** Returns a question's params without the id of the task that raised it. */
export function withoutRelatedTask(params: Fields): Fields {
  return RELATED_TASK in fieldsOf(params._meta) ? withoutHopMeta(params) : params;
}

/** Returns `fields` itself if it has no `_meta`. */
export function withoutHopMeta(fields: Fields): Fields {
  if (!('_meta' in fields)) return fields;
  const { _meta, ...rest } = fields;
  return withOnwardMeta(rest, _meta);
}

/** Gives `fresh`, which is changed, the keys of `meta` that cross a proxy, if there are any. */
export function withOnwardMeta(fresh: Fields, meta: unknown): Fields {
  if (!isRecord(meta)) return fresh;
  for (const key in meta) {
    if (OF_ONE_HOP.has(key)) continue;
    fresh._meta = Object.fromEntries(Object.entries(meta).filter(([each]) => !OF_ONE_HOP.has(each)));
    break;
  }
  return fresh;
}
