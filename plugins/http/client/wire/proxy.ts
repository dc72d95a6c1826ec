// Finds the proxy that the environment names for a URL.
import { ConfigError } from '../../../../src/base/index.ts';

const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/;

const MAX_DISPATCHERS = 8;
/** Entries with the same proxy share its connections. */
const dispatchers = new Map<string, Promise<unknown>>();

/** Returns the name of the variable whose proxy `url` goes through, unless `NO_PROXY` lists its host. */
export function proxyVariableOf({ protocol, hostname }: URL): string | undefined {
  if (LOOPBACK.test(hostname)) return undefined;
  const names = [
    ...(protocol === 'https:' ? ['https_proxy', 'HTTPS_PROXY'] : []),
    'http_proxy',
    'HTTP_PROXY',
  ];
  return names.find((name) => process.env[name]?.trim());
}

/**
 * Returns the dispatcher that sends through the proxy in `variable`, and directly to the hosts in `NO_PROXY`.
 * Throws a `ConfigError`, which shows no value, if the variable holds no proxy's URL.
 */
export function dispatcherThrough(variable: string): Promise<unknown> {
  const given = process.env[variable]?.trim() ?? '';
  const proxy = given.includes('://') ? given : `http://${given}`;
  if (!URL.canParse(proxy) || !/^(https?|socks5?):/i.test(proxy))
    throw new ConfigError(`${variable} must be a URL such as http://proxy.example:3128.`);
  const noProxy = (process.env.no_proxy || process.env.NO_PROXY || '').trim();
  const key = `${proxy} ${noProxy}`;
  let dispatcher = dispatchers.get(key);
  if (!dispatcher) {
    // Many proxies allow a tunnel to port 443 alone, so plain HTTP is sent without one.
    const options = { httpProxy: proxy, httpsProxy: proxy, noProxy, proxyTunnel: false };
    dispatcher = import('undici').then(({ EnvHttpProxyAgent }) => new EnvHttpProxyAgent(options));
    if (dispatchers.size >= MAX_DISPATCHERS) dispatchers.clear();
    dispatchers.set(key, dispatcher);
  }
  return dispatcher;
}
