import type { Fields } from '../../../src/app/unknown.ts';
import { ErrorCode, RpcError } from '../protocol/rpc-error.ts';

/** Refuses the request unless its params have a string at `key`. */
export function textAt(params: Fields, key: string): string {
  const value = params[key];
  if (typeof value !== 'string') throw new RpcError(ErrorCode.invalidParams, `"${key}" must be a string.`);
  return value;
}
