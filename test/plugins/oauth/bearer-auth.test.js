import assert from 'node:assert/strict';
import { SignJWT, UnsecuredJWT } from 'jose';
import { bearerAuth } from '../../../dist/plugins/oauth/index.js';
import { startNode } from '../../support/child.js';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';
import {
  challengeOf,
  guarded,
  inSeconds,
  METADATA,
  mockIssuer,
  modern,
  notes,
  PLAIN,
  post,
  RESOURCE,
  textOf,
} from './guarded.js';

const TAIL = `scope="read", resource_metadata="${METADATA}"`;

/** Returns a function that moves the wall clock on by some seconds, until the test ends. */
function movableClock(t) {
  const { now } = Date;
  let ahead = 0;
  Date.now = () => now() + ahead;
  t.after(() => (Date.now = now));
  return (seconds) => void (ahead += seconds * 1000);
}

test('a good token becomes ctx.auth, whichever claim holds its scopes', async (t) => {
  const { issuer, sign } = await mockIssuer(t, '/tenant');
  const call = modern(
    guarded(
      t,
      { issuer },
      notes().tool('auth', {}, (_args, { auth }) => JSON.stringify(auth)),
    ),
  );
  const exp = inSeconds(60);
  assert.deepEqual(
    JSON.parse(await textOf(await call(await sign({ exp }), 'tools/call', { name: 'auth' }))),
    {
      sub: 'alice',
      scopes: ['read'],
      claims: { iss: issuer, aud: RESOURCE, sub: 'alice', scope: 'read', exp },
    },
  );
  for (const scp of ['read  write', ['read', 'write']]) {
    const token = await sign({ scope: undefined, scp, aud: ['other', RESOURCE], nbf: inSeconds(20) });
    assert.equal(await textOf(await call(token)), 'alice: read write');
  }
});

test('a missing or bad token gets 401 and a challenge that says why, and nothing is logged', async (t) => {
  const { issuer, sign } = await mockIssuer(t);
  const handler = guarded(t, { issuer });
  const call = modern(handler);
  assert.equal(challengeOf(await call(undefined)), `401 Bearer ${TAIL}`);
  const inQuery = await post(
    handler,
    undefined,
    { method: 'ping' },
    {},
    `${RESOURCE}?access_token=${await sign()}`,
  );
  assert.equal(challengeOf(inQuery), `401 Bearer ${TAIL}`);
  const claims = { iss: issuer, aud: RESOURCE, sub: 'alice', scope: 'read', exp: inSeconds(60) };
  const cases = [
    [sign({ exp: inSeconds(0) }), 'has expired'],
    [sign({ exp: inSeconds(-600) }), 'has expired'],
    [sign({ exp: undefined }), 'no usable exp'],
    [sign({ nbf: inSeconds(300) }), 'not valid yet'],
    [sign({ iss: `${issuer}/` }), 'another issuer'],
    [sign({ aud: 'http://localhost' }), 'not meant for'],
    [sign({ aud: undefined }), 'not meant for'],
    [sign({ sub: undefined }), 'no sub'],
    [sign({ cnf: { jkt: 'thumb' } }), 'bound to a key'],
    [(await mockIssuer(t)).sign(claims), 'no signature'],
    [new SignJWT(claims).setProtectedHeader({ alg: 'HS256' }).sign(new Uint8Array(32)), 'no signature'],
    [new UnsecuredJWT(claims).encode(), 'no signature'],
    ['opaque', 'not a signed JWT'],
    ['two "words"', 'malformed'],
    ['x'.repeat(16_385), 'malformed'],
  ];
  for (const [token, why] of cases) {
    const pattern = `^401 Bearer error="invalid_token", error_description="[^"]*${why}[^"]*", ${TAIL}$`;
    assert.match(challengeOf(await call(await token)), new RegExp(pattern));
  }
  assert.deepEqual(handler.log, []);
});

test('a token without the scopes of the server gets 403, and only sound scopes are repeated to it', async (t) => {
  const call = modern(
    guarded(t, { ...PLAIN, verify: () => ({ sub: 'a', scope: 'write offline_access a"b c\nd' }) }),
  );
  assert.equal(
    challengeOf(await call('any')),
    `403 Bearer error="insufficient_scope", scope="write read", resource_metadata="${METADATA}"`,
  );
});

test('any web page can read the metadata in both forms, but cannot call', async (t) => {
  const handler = guarded(t, PLAIN);
  const headers = { origin: 'https://app.example', 'access-control-request-headers': 'mcp-protocol-version' };
  for (const url of [METADATA, METADATA.replace(/\/mcp$/, '')]) {
    const response = await handler(new Request(url, { headers }));
    assert.equal(response.headers.get('access-control-allow-origin'), '*');
    assert.deepEqual(await response.json(), {
      resource: RESOURCE,
      authorization_servers: [PLAIN.issuer],
      scopes_supported: ['read'],
      bearer_methods_supported: ['header'],
    });
  }
  const preflight = await handler(new Request(METADATA, { method: 'OPTIONS', headers }));
  assert.equal(preflight.headers.get('access-control-allow-headers'), 'mcp-protocol-version');
  assert.equal((await handler(new Request(`${METADATA}/other`))).status, 404);
  assert.equal((await post(handler, 'alice+read', { method: 'ping' }, {}, METADATA)).status, 405);
  assert.equal((await post(handler, 'alice+read', { method: 'ping' }, headers)).status, 403);
});

test('middleware that lets /.well-known/ through unchecked does not open the endpoint', async (t) => {
  const rewrite = (request, next) => next(new Request(RESOURCE, request));
  for (const middleware of [undefined, (_request, next) => next(), rewrite]) {
    const handler = guarded(t, PLAIN, notes(), { middleware });
    assert.equal((await post(handler, undefined, { method: 'initialize' }, {}, METADATA)).status, 404);
  }
});

test('a handler that is mounted at another path of /.well-known/ serves MCP there', async (t) => {
  const handler = guarded(t, PLAIN, notes(), { middleware: undefined });
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
  const url = 'http://localhost/.well-known/mcp';
  assert.equal((await post(handler, undefined, { method: 'initialize', params }, {}, url)).status, 200);
});

test('mcp:http serves the metadata of a guard in http.config', async (t) => {
  const files = {
    'mcp.config.json': JSON.stringify({ serve: { one: repoPath('fixtures/conformance/server.js') } }),
    'http.config.mjs': `import { bearerAuth } from 'wakeloop/oauth';
      export default { middleware: bearerAuth({ issuer: '${PLAIN.issuer}', resource: '${RESOURCE}' }) };`,
  };
  const root = tempFolder(t, files, { link: ['wakeloop'] });
  const served = startNode(t, [
    repoPath('dist/plugins/cli/bin.js'),
    'mcp:http',
    '--root',
    root,
    'one',
    '--port',
    '0',
  ]);
  const [url] = await served.printed(/http:\S+\/mcp/, 'stderr');
  assert.equal(challengeOf(await fetch(url)), `401 Bearer resource_metadata="${METADATA}"`);
  assert.equal((await (await fetch(new URL(new URL(METADATA).pathname, url))).json()).resource, RESOURCE);
});

test('an issuer that is down is 503 with one warning, and tokens work as soon as it is back', async (t) => {
  const mock = await mockIssuer(t);
  const handler = guarded(t, { issuer: mock.issuer });
  const [call, token] = [modern(handler), await mock.sign()];
  mock.isDown = true;
  assert.deepEqual(
    [challengeOf(await call(token)), challengeOf(await call(token))],
    ['503 null', '503 null'],
  );
  assert.equal(handler.log.length, 1);
  assert.match(handler.log[0], /keys of http:\S+ cannot be fetched/);
  mock.isDown = false;
  assert.equal(await textOf(await call(token)), 'alice: read');
});

test('metadata or keys that cannot be used are 503, and the log names the cause', async (t) => {
  const { issuer, documents, sign } = await mockIssuer(t);
  const path = '/.well-known/openid-configuration';
  const sound = { ...documents };
  const cases = [
    [path, { ...sound[path], issuer: `${issuer}/` }, /names the issuer .*Correct "issuer"/],
    [path, { issuer, jwks_uri: 'data:,{}' }, /no https "jwks_uri"/],
    ['/keys', undefined, /keys answered 404/],
    ['/keys', 'text', /no JSON object/],
    ['/keys', { keys: 'none' }, /malformed/],
    ['/keys', { pad: 'x'.repeat(2 ** 20) }, /larger than 1 MiB/],
  ];
  for (const [place, document, cause] of cases) {
    Object.assign(documents, sound, { [place]: document });
    const handler = guarded(t, { issuer });
    assert.equal((await modern(handler)(await sign())).status, 503);
    assert.match(handler.log.join(), cause);
  }
});

test('the keys at jwksUri are fetched once for many tokens, and again for a new key', async (t) => {
  const { issuer, origin, requests, sign, addKey } = await mockIssuer(t);
  const advance = movableClock(t);
  const call = modern(guarded(t, { issuer, jwksUri: `${origin}/keys` }));
  const statusOf = async (token) => (await call(await token)).status;
  assert.deepEqual(await Promise.all([sign(), sign(), sign()].map(statusOf)), [200, 200, 200]);
  assert.deepEqual(requests, ['/keys']);
  const [named, unnamed] = [await addKey('second'), await addKey()];
  advance(6);
  assert.deepEqual(
    [await statusOf(named()), await statusOf(unnamed()), await statusOf(unnamed({ aud: 'x' }))],
    [200, 200, 401],
  );
  assert.deepEqual(requests, ['/keys', '/keys']);
});

test('a checked token is remembered until its exp, for a minute at most, and among 1,000', async (t) => {
  const advance = movableClock(t);
  const ends = { short: inSeconds(30), endless: undefined };
  let checks = 0;
  const verify = (token) => (checks++, { sub: 'a', exp: token in ends ? ends[token] : inSeconds(3600) });
  const guard = bearerAuth({ ...PLAIN, resource: RESOURCE, verify });
  /** Resolves to the status, and to how many checks it took. */
  async function use(token) {
    const before = checks;
    const request = new Request(RESOURCE, { headers: { authorization: `bearer ${token}` } });
    return `${(await guard(request, async () => new Response())).status} ${checks - before}`;
  }
  for (const token of ['short', 'long', 'endless']) assert.equal(await use(token), '200 1');
  assert.deepEqual(
    [await use('short'), await use('long'), await use('endless')],
    ['200 0', '200 0', '200 1'],
  );
  advance(31);
  assert.equal(await use('short'), '401 1');
  advance(30);
  assert.equal(await use('long'), '200 1');
  for (let n = 0; n < 1000; n++) await use(`other-${n}`);
  assert.deepEqual([await use('other-0'), await use('long')], ['200 0', '200 1']);
});

test('verify refuses with a falsy value or an inactive token, and its failure is 503 with no token in the log', async (t) => {
  const cases = [
    [() => undefined, 401, /^$/],
    [async () => ({ active: false, sub: 'a', scope: 'read' }), 401, /^$/],
    [() => true, 503, /must return claims/],
    [() => ({ sub: 'a', scope: 'read', exp: '1' }), 503, /"exp" as a number/],
    [(token) => assert.fail(`Cannot look up ${token}.`), 503, /Cannot look up \[token\]\.$/],
  ];
  for (const [verify, status, logged] of cases) {
    const handler = guarded(t, { ...PLAIN, verify });
    assert.equal((await modern(handler)('s3cret')).status, status);
    assert.match(handler.log.join(), logged);
  }
});

test('bad options are refused at once', () => {
  const cases = [
    [{ issuer: undefined }, /"issuer" is missing/],
    [{ issuer: 'login.example' }, /"issuer" must be .*whole https URL/],
    [{ issuer: 'https://login.example\n' }, /no white space/],
    [{ issuer: 'http://login.example' }, /only on loopback/],
    [{ issuer: 'https://me:pass@login.example' }, /no user name/],
    [{ resource: `${RESOURCE}#` }, /"resource" must have no fragment/],
    [{ resource: `${RESOURCE}?a` }, /no query/],
    [{ scopes: 'read' }, /"scopes" must be an array/],
    [{ scopes: ['read write'] }, /no space/],
    [{ scopes: ['offline_access'] }, /refresh token/],
    [{ scope: ['read'] }, /no option 'scope'/],
    [{ verify: true }, /must be a function/],
    [{ jwksUri: 'https://login.example/keys' }, /Leave one out/],
  ];
  for (const [options, message] of cases)
    assert.throws(() => bearerAuth(Object.assign({ resource: RESOURCE }, PLAIN, options)), {
      name: 'TypeError',
      message,
    });
  assert.throws(() => bearerAuth(), /takes an object/);
});

test('the guard admits by its head only a request whose token it has checked and found enough', async (t) => {
  const verify = (scope) => ({ sub: 'alice', scope, exp: inSeconds(30) });
  const guard = bearerAuth({ issuer: 'https://login.example', resource: RESOURCE, scopes: ['read'], verify });
  const request = (token, url = RESOURCE) =>
    new Request(url, { headers: { authorization: `bearer  ${token}` } });
  const advance = movableClock(t);
  assert.equal(guard.admit(request('read')), undefined);
  for (const token of ['read', 'other']) await guard(request(token), async () => new Response());
  assert.equal(guard.admit(request('read')).auth.sub, 'alice');
  for (const refused of [request('other'), request('read', METADATA), new Request(RESOURCE)])
    assert.equal(guard.admit(refused), undefined);
  advance(31);
  assert.equal(guard.admit(request('read')), undefined);
});
