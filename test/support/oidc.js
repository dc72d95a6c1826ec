import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Provider } from '../../peers/oidc.js';

const MACHINE = { clientId: 'machine', clientSecret: 'the-secret-of-the-machine' };

const keys = [];
const keysTaken = new WeakMap();

/** Each issuer of one test has a key of its own. The next test gets the same keys, since an RSA key is slow to make. */
function nextKey(t) {
  const index = keysTaken.get(t) ?? 0;
  keysTaken.set(t, index + 1);
  keys[index] ??= generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
  return { ...keys[index] };
}

/**
 * Starts oidc-provider on loopback until the test ends. It has dynamic registration, resource indicators, JWT access
 * tokens, refresh, revocation and client credentials. `accessTokenTtl` is in seconds, or a function that returns them.
 */
export async function oidc(t, options = {}) {
  const {
    accessTokenTtl = 3600,
    rotate = false,
    scopes = ['read', 'write', 'admin'],
    clients = [],
  } = options;
  const ttl = () => (typeof accessTokenTtl === 'function' ? accessTokenTtl() : accessTokenTtl);
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => new Promise((resolve) => server.close(resolve).closeAllConnections()));
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const machine = {
    client_id: MACHINE.clientId,
    client_secret: MACHINE.clientSecret,
    grant_types: ['client_credentials'],
    response_types: [],
    redirect_uris: [],
  };
  const provider = new Provider(issuer, {
    clients: [machine, ...clients],
    jwks: { keys: [nextKey(t)] },
    cookies: { keys: [randomUUID()] },
    scopes: ['openid', 'offline_access', ...scopes],
    findAccount: (_ctx, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    interactions: { url: (_ctx, { uid }) => `/interaction/${uid}` },
    issueRefreshToken: (_ctx, client) => client.grantTypeAllowed('refresh_token'),
    expiresWithSession: () => false,
    rotateRefreshToken: rotate,
    clientBasedCORS: () => false,
    renderError: (ctx, out) => void (ctx.body = out),
    ttl: { AccessToken: ttl, ClientCredentials: ttl, ...HOURS },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: {
        enabled: true,
        allowedPolicy: (_ctx, client, token) => token.clientId === client.clientId,
      },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        enabled: true,
        useGrantedResource: () => true,
        getResourceServerInfo: (_ctx, audience) => ({
          audience,
          scope: scopes.join(' '),
          accessTokenFormat: 'jwt',
        }),
      },
    },
  });

  const counts = {
    registrations: 0,
    logins: 0,
    refreshes: 0,
    clientCredentials: 0,
    failedGrants: 0,
    revocations: 0,
  };
  const counted = {
    authorization_code: 'logins',
    refresh_token: 'refreshes',
    client_credentials: 'clientCredentials',
  };
  provider.on('registration_create.success', () => counts.registrations++);
  provider.on('grant.success', (ctx) => counts[counted[ctx.oidc.params.grant_type]]++);
  provider.on('grant.error', () => counts.failedGrants++);
  const serve = provider.callback();
  server.on('request', (request, response) => {
    if (request.url === '/token/revocation') counts.revocations++;
    if (!request.url.startsWith('/interaction/')) return void serve(request, response);
    interact(provider, request, response).catch((error) => response.writeHead(500).end(error.stack));
  });

  /** Resolves to an access token for `resource`, as the client `machine`. */
  async function token(resource, scope = 'read') {
    const response = await fetch(`${issuer}/token`, {
      method: 'POST',
      headers: { authorization: `Basic ${btoa(`${MACHINE.clientId}:${MACHINE.clientSecret}`)}` },
      body: new URLSearchParams({ grant_type: 'client_credentials', resource, scope }),
    });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()).access_token;
  }
  return {
    issuer,
    provider,
    counts,
    token,
    machine: MACHINE,
    consent: (url, how) => consent(issuer, url, how),
  };
}

const HOURS = { Grant: 7200, IdToken: 7200, Interaction: 7200, RefreshToken: 7200, Session: 7200 };

/** Logs the person in and grants all that was asked for, unless they refuse. */
async function interact(provider, request, response) {
  const { refuse, user } = JSON.parse(await text(request));
  if (refuse) {
    const refusal = { error: 'access_denied', error_description: 'The person refused.' };
    return provider.interactionFinished(request, response, refusal);
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: user, clientId: params.client_id });
  grant.addOIDCScope(params.scope ?? '');
  for (const resource of [params.resource ?? []].flat()) grant.addResourceScope(resource, params.scope ?? '');
  const result = { login: { accountId: user }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

/** Plays the browser, and resolves to the URL that it is sent back to, which it does not fetch. */
async function consent(issuer, start, { refuse = false, user = 'alice' } = {}) {
  const cookies = new Map();
  let url = new URL(start);
  if (url.origin !== issuer) throw new Error(`${url.href} is not at ${issuer}.`);
  for (let hops = 0; url.origin === issuer; hops++) {
    const form = url.pathname.startsWith('/interaction/') && {
      method: 'POST',
      body: JSON.stringify({ refuse, user }),
    };
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response = await fetch(url, { redirect: 'manual', headers, ...form });
    const body = await response.text();
    const location = response.headers.get('location');
    if (location === null || hops > 10)
      throw new Error(`${url.pathname} answered ${response.status}: ${body}`);
    for (const cookie of response.headers.getSetCookie())
      cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    url = new URL(location, url);
  }
  return url;
}
