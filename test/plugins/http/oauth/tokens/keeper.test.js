import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
// It listens for signals from the moment that it loads, which a test would take for a leak.
import 'proper-lockfile';
import { logIn, loginOf, logOut } from '../../../../../dist/plugins/http/oauth/index.js';
import { requireScopes } from '../../../../../dist/plugins/oauth/index.js';
import { deferred } from '../../../../../dist/src/base/index.js';
import { startNode } from '../../../../support/child.js';
import { oidc } from '../../../../support/oidc.js';
import { test } from '../../../../support/suite.js';
import { tempFolder } from '../../../../support/temp-folder.js';
import { until } from '../../../../support/until.js';
import { notes, served } from '../../../oauth/guarded.js';
import { callerOf, entryOf } from './caller.js';

const CALLER = fileURLToPath(new URL('caller.js', import.meta.url));

async function setUp(t, more) {
  process.env.WAKELOOP_HOME = tempFolder(t);
  const folder = join(process.env.WAKELOOP_HOME, 'data', 'oauth');
  const life = { seconds: 3600 };
  const as = await oidc(t, { rotate: true, accessTokenTtl: () => life.seconds });
  // `gate.before` and `gate.after` run around each request for a token.
  const gate = {};
  as.provider.use(async (ctx, next) => {
    if (ctx.path === '/token' && (await gate.before?.()) === 'fail') return void (ctx.status = 503);
    await next();
    if (ctx.path === '/token') await gate.after?.();
  });
  const server = notes();
  server.use(requireScopes({ 'admin_*': ['admin'] }));
  const entry = entryOf(await served(t, as.issuer, server), more);
  const browse = async (url, how) => (await fetch(await as.consent(url, how))).text();
  const pathOf = (end) =>
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(end)),
    );
  const stored = () => JSON.parse(readFileSync(pathOf('.json'), 'utf8'));
  const login = (user) => logIn(entry, { show: (url) => browse(url, { user }), signal: t.signal });
  async function expiredLogin() {
    life.seconds = 1;
    const { expiresAt } = await login();
    life.seconds = 3600;
    await until(() => Date.now() > expiresAt + 1000);
  }
  return { as, gate, entry, folder, browse, pathOf, stored, login, expiredLogin };
}

test('a person logs in, calls, steps up after an expiry and a refresh, and logs out, with no restart', async (t) => {
  const { as, entry, folder, pathOf, stored, login, expiredLogin } = await setUp(t);
  const call = callerOf(entry);
  await assert.rejects(call(), { code: 'DENIED', neverRan: true, message: /mcp:login notes/ });
  await expiredLogin();
  const { id } = await loginOf(entry);
  assert.match(await call(), /alice.*: read/);
  assert.equal(as.counts.refreshes, 1);
  assert.equal((await loginOf(entry)).id, id);
  if (process.platform !== 'win32') {
    assert.equal(statSync(folder).mode & 0o777, 0o700);
    assert.equal(statSync(pathOf('.json')).mode & 0o777, 0o600);
  }
  assert.equal(await loginOf({ ...entry, url: `${entry.url}/other` }), undefined);
  assert.equal(await loginOf({ ...entry, isLiteral: true }), undefined);
  assert.equal((await loginOf({ ...entry, isLiteral: true, oauth: {} })).id, id);

  await assert.rejects(call('admin_purge'), /scope ".*admin.*mcp:login notes/);
  await login('bob');
  assert.equal(await call('admin_purge'), 'purged');
  assert.match(await call(), /bob.*read/);
  assert.equal(stored().version, 1);
  assert.deepEqual(await logOut(entry), { existed: true, revoked: true });
  await assert.rejects(call(), /needs a login/);
  assert.deepEqual(await logOut(entry), { existed: false, revoked: false });
});

test('calls and entries share one login and one step-up, which outlive a caller who aborts', async (t) => {
  const { as, entry, browse } = await setUp(t);
  const leaving = new AbortController();
  const shown = deferred();
  const onLogin = ({ url }) => (as.counts.logins ? browse(url) : shown.resolve(url));
  const [one, other] = [callerOf(entry, onLogin), callerOf({ ...entry }, onLogin)];
  const left = one('whoami', leaving.signal);
  const calls = Promise.all([one(), one(), other()]);
  const url = await shown.promise;
  leaving.abort();
  await assert.rejects(left, { name: 'AbortError' });
  await browse(url);
  await calls;
  assert.equal(as.counts.logins, 1);
  assert.deepEqual(await Promise.all([one('admin_purge'), other('admin_purge')]), ['purged', 'purged']);
  assert.equal(as.counts.logins, 2);
});

test('a refused consent opens no second login, and a login on purpose mends that', async (t) => {
  const { entry, browse, login } = await setUp(t);
  let shown = 0;
  const refuse = ({ url }) => (shown++, browse(url, { refuse: true }));
  await assert.rejects(callerOf(entry, refuse)(), { code: 'DENIED', message: /mcp:login/ });
  await assert.rejects(callerOf(entry, refuse)(), /last login was refused/);
  assert.equal(shown, 1);
  await login();
  assert.match(await callerOf(entry)(), /alice/);
});

test('a login that nobody attends to ends with a login that is made elsewhere', async (t) => {
  const { entry, login } = await setUp(t);
  const shown = deferred();
  const call = callerOf(entry, shown.resolve)();
  await shown.promise;
  await login();
  assert.match(await call, /alice/);
});

test('an issuer that is down costs no token, and no message shows one', async (t) => {
  const { gate, entry, stored, expiredLogin } = await setUp(t);
  await expiredLogin();
  const before = stored();
  const call = callerOf(entry);
  gate.before = () => 'fail';
  const { message } = await call().catch((error) => error);
  assert.match(message, /503/);
  assert.ok(!message.includes(before.grant.tokens.refreshToken));
  assert.deepEqual(stored(), before);
  gate.before = undefined;
  assert.match(await call(), /alice/);
});

test('a login or a logout elsewhere counts at once, also when the file had long been unchanged', async (t) => {
  const { entry, pathOf, login } = await setUp(t);
  const call = callerOf(entry);
  for (const user of ['alice', 'bob']) {
    await login(user);
    assert.match(await call(), new RegExp(user));
    utimesSync(pathOf('.json'), 1, 1);
    for (const answer of [await call(), await call()]) assert.match(answer, new RegExp(user));
  }
  // The issuer still accepts the token, so only the missing file can end the login.
  rmSync(pathOf('.json'));
  await assert.rejects(call(), /needs a login/);
});

test('a damaged or newer file says to log in, and a login or logout mends it', async (t) => {
  const { entry, pathOf, login } = await setUp(t);
  await login();
  for (const text of ['{"grant":', '{"version":1,"grant":{}}', '{"version":2}']) {
    writeFileSync(pathOf('.json'), text);
    await assert.rejects(callerOf(entry)(), /(is damaged|has format 2).*mcp:login notes/);
  }
  await login();
  assert.match(await callerOf(entry)(), /alice/);
  writeFileSync(pathOf('.json'), '');
  assert.deepEqual(await logOut(entry), { existed: true, revoked: false });
});

test("a store of one's own replaces the files, for client credentials too", async (t) => {
  const { as, entry, folder } = await setUp(t);
  const store = new Map();
  const call = callerOf({ ...entry, oauth: { ...as.machine, grant: 'client_credentials', store } });
  await Promise.all([call(), call(), call()]);
  assert.equal(as.counts.clientCredentials, 1);
  assert.equal(await call('admin_purge'), 'purged');
  assert.equal(store.size, 1);
  assert.ok(![...store.values()][0].includes(as.machine.clientSecret));
  assert.deepEqual(readdirSync(folder), []);
  store.set([...store.keys()][0], 'damaged');
  await assert.rejects(call(), /"oauth.store" is damaged/);
  store.get = () => Promise.reject(new Error('no database'));
  await assert.rejects(call(), /"oauth.store" failed to get the login: no database/);
});

test('an entry with no person gets no more than its own secret and scopes allow', async (t) => {
  const { as, entry } = await setUp(t);
  const machine = (more) =>
    callerOf({ ...entry, oauth: { ...as.machine, grant: 'client_credentials', ...more } });
  assert.equal(await machine({ scopes: ['read', 'admin'] })('admin_purge'), 'purged');
  await assert.rejects(machine({ scopes: ['read'] })('admin_purge'), /Add that to "oauth.scopes"/);
  await assert.rejects(machine({ scopes: ['read', 'admin'], clientSecret: 'wrong' })(), /invalid_client/);
});

test('a new login revokes the one that it replaces', async (t) => {
  const { as, entry, stored, login } = await setUp(t);
  await login();
  const { refreshToken } = stored().grant.tokens;
  assert.ok(await as.provider.RefreshToken.find(refreshToken));
  await login();
  assert.equal(await as.provider.RefreshToken.find(refreshToken), undefined);
  assert.match(await callerOf(entry)(), /alice/);
});

test('an entry that a program gave keeps its login in memory', async (t) => {
  const { entry, browse } = await setUp(t, { isLiteral: true });
  await assert.rejects(callerOf(entry)(), /"onLogin"/);
  assert.match(await callerOf(entry, ({ url }) => browse(url))(), /alice/);
  assert.deepEqual(readdirSync(process.env.WAKELOOP_HOME), []);
});

for (const killed of ['never', 'before', 'after']) {
  const title = {
    never: 'five processes with 20 calls each meet an expiry with one refresh',
    before: 'the others refresh once if a process is killed while it holds the lock',
    after: 'a process that is killed after the token was rotated costs the login, and the message says so',
  }[killed];
  test(title, async (t) => {
    const { as, gate, entry, pathOf, expiredLogin } = await setUp(t);
    const start = () => startNode(t, [CALLER, entry.url]);
    const callers = Array.from({ length: { never: 5, before: 4, after: 0 }[killed] }, start);
    const victim = killed === 'never' ? undefined : start();
    await expiredLogin();
    await Promise.all(callers.map((caller) => caller.printed(/ready/)));
    if (victim) {
      gate[killed] = async () => {
        gate[killed] = undefined;
        victim.child.kill('SIGKILL');
        return 'fail';
      };
      victim.child.stdin.write('\n');
      assert.equal((await victim.ended).signal, 'SIGKILL');
    }
    for (const { child } of callers) child.stdin.end('\n');
    // The lock is aged by hand, to spare the test its ten seconds.
    if (victim) utimesSync(pathOf('.tokens.lock'), 1, 1);
    for (const { ended } of callers) assert.equal((await ended).stdout, 'ready\ndone 20\n');
    assert.equal(as.counts.refreshes, 1);
    assert.equal(as.counts.failedGrants, 0);
    if (killed === 'after')
      await assert.rejects(callerOf(entry)(), /expired or was revoked.*mcp:login notes/);
  });
}
