import { ExplainedError } from './errors.ts';

/**
 * Returns one of Node's modules, as `process.getBuiltinModule` does. Where the runtime lacks that function or the module,
 * each function of the result throws, so a module that calls this at its top can still be imported.
 */
export const builtin: NodeJS.Process['getBuiltinModule'] = (id: string) =>
  globalThis.process?.getBuiltinModule?.(id) ?? lacking(id);

function lacking(id: string): object {
  const fail = (): never => {
    throw new ExplainedError(
      `This needs ${id} from process.getBuiltinModule(), which this runtime lacks. ` +
        'On Cloudflare Workers, set the flag nodejs_compat and a compatibility date of 2025-09-15 or later.',
    );
  };
  return new Proxy({}, { get: () => fail });
}
