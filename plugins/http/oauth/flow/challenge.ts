import type { Challenge } from './types.ts';
import type { Reply } from '../../client/wire/index.ts';

/** Matches a parameter, or else a bare word, which is the name of a scheme. */
const PART = /([^\s,="]+)(?:\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s,]*)))?/g;

/** Returns the scopes in a list with spaces, but for any with a character that RFC 6749 does not allow. */
export function scopesIn(list: string): string[] {
  return [...new Set(list.split(/\s+/).filter((scope) => /^[!#-[\]-~]+$/.test(scope)))];
}

/** Reads the Bearer challenge of a response. Without one, the result has no scopes and nothing else. */
export function challengeOf({ headers }: Reply): Challenge {
  const found = new Map<string, string>();
  let scheme = '';
  for (const [, name = '', quoted, bare] of (headers.get('www-authenticate') ?? '').matchAll(PART)) {
    const value = quoted?.replace(/\\(.)/g, '$1') ?? bare;
    if (value === undefined) scheme = name.toLowerCase();
    else if (scheme === 'bearer') found.set(name.toLowerCase(), value);
  }
  const error = found.get('error');
  const metadataUrl = found.get('resource_metadata');
  return {
    scopes: scopesIn(found.get('scope') ?? ''),
    ...(error && { error }),
    ...(metadataUrl && { metadataUrl }),
  };
}
