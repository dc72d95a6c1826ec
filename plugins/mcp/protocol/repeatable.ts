import { CACHEABLE_METHODS } from './methods.ts';
import type { Tool } from './types.ts';

/** Whether running the request a second time is harmless. `tool` is asked only for a tool call. */
export function isRepeatable(method: string, tool: () => Tool | undefined): boolean {
  if (method !== 'tools/call') {
    return CACHEABLE_METHODS.has(method) || method === 'prompts/get' || method === 'completion/complete';
  }
  const annotations = tool()?.annotations;
  return annotations?.readOnlyHint === true || annotations?.idempotentHint === true;
}
