// One HTTP request, with a limit on its answer, that connects only to addresses which its caller has checked.
import type { LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import type { Dispatcher } from 'undici';
import { dispatcherThrough, proxyVariableOf } from '../../client/wire/index.ts';
import { OAuthError, shown, TELL_OWNER } from './errors.ts';

const MAX_BYTES = 1024 * 1024;

export interface Outgoing {
  method?: string;
  headers?: Record<string, string>;
  body?: string | URLSearchParams;
}

export interface Answer {
  status: number;
  location: string | undefined;
  text: string;
}

/** Returns the proxy that the app has set as the global dispatcher. As in the transport, it outranks the environment. */
async function ownRoutes(): Promise<Dispatcher | undefined> {
  const shared = (await import('undici')).getGlobalDispatcher();
  return /Proxy|Mock/.test(shared.constructor.name) ? shared : undefined;
}

/** Whether a proxy may be the one that resolves the host of `url`. */
export async function mayBeProxied(url: URL): Promise<boolean> {
  return proxyVariableOf(url) !== undefined || (await ownRoutes()) !== undefined;
}

async function agentFor(url: URL, lookup: LookupFunction): Promise<Dispatcher> {
  const { Agent, EnvHttpProxyAgent } = await import('undici');
  const variable = proxyVariableOf(url);
  if (!variable) return new Agent({ connect: { lookup } });
  // This checks the variable. The dispatcher is of no use here, since it would not check a host in NO_PROXY.
  await dispatcherThrough(variable);
  const proxy = (process.env[variable] ?? '').trim().replace(/^(?!.*:\/\/)/, 'http://');
  return new EnvHttpProxyAgent({ httpProxy: proxy, httpsProxy: proxy, connect: { lookup } });
}

/** `resolve` is asked as the socket connects, and the socket uses its result, so DNS has no second say. */
export async function exchange(
  url: URL,
  { method = 'GET', headers, body }: Outgoing,
  resolve: () => Promise<LookupAddress[]>,
  signal: AbortSignal,
): Promise<Answer> {
  const lookup: LookupFunction = (_hostname, { all }, done) => {
    resolve().then(
      (found) => (all ? done(null, found) : done(null, found[0]?.address ?? '', found[0]?.family)),
      (error: Error) => done(error, ''),
    );
  };
  const { request } = await import('undici');
  const shared = await ownRoutes();
  const dispatcher = shared ?? (await agentFor(url, lookup));
  try {
    const sent = { accept: 'application/json', 'user-agent': 'wakeloop', ...headers };
    const response = await request(url, {
      method,
      headers: sent,
      body: body?.toString(),
      dispatcher,
      signal,
    });
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_BYTES)
        throw new OAuthError('invalid', `${shown(url)} answered with more than 1 MiB. ${TELL_OWNER}`);
      chunks.push(chunk);
    }
    const text = new TextDecoder().decode(Buffer.concat(chunks));
    return { status: response.statusCode, location: response.headers.location?.toString(), text };
  } finally {
    if (!shared) await dispatcher.destroy();
  }
}
