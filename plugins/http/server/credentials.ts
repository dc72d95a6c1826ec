import type { HttpSettings } from '../config.ts';
import { Refusal } from './refusal.ts';

const { createHash, timingSafeEqual } = process.getBuiltinModule('node:crypto');

/** What becomes `ctx.auth`, or the `Response` that `authenticate` wants sent instead. */
export async function identify(request: Request, { token, authenticate }: HttpSettings): Promise<unknown> {
  if (token !== undefined && !hasToken(request, token))
    throw unauthorized('The token is missing or wrong. Send it as "Authorization: Bearer <token>".');
  if (!authenticate) return undefined;
  const auth = await authenticate(request);
  if (!auth) throw unauthorized('The credentials are missing or were not accepted.');
  return auth;
}

/** Digests have one length, so the time taken tells nothing of the token's. */
function hasToken({ headers }: Request, token: string): boolean {
  const given = /^bearer +(.+)$/i.exec(headers.get('authorization') ?? '')?.[1] ?? '';
  return timingSafeEqual(digest(given), digest(token));
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

function unauthorized(message: string): Refusal {
  return new Refusal(401, message, { headers: { 'www-authenticate': 'Bearer' } });
}
