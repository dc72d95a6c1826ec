import assert from 'node:assert/strict';
import { test } from '../../../support/suite.js';
import { until } from '../../../support/until.js';
import { endpoint, testOnBoth } from './endpoint.js';

const meta = { 'io.modelcontextprotocol/clientCapabilities': { elicitation: {} } };
const as = (user) => ({ meta, headers: { user } });
const stateOf = async (response) => (await response.json()).result.requestState;
const answer = (requestState) => ({
  name: 'ask',
  requestState,
  inputResponses: { 'elicit-1': { action: 'decline' } },
});

class Hidden {
  #name;
  constructor(name) {
    this.#name = name;
  }
  get name() {
    return this.#name;
  }
}
class PartlyHidden extends Hidden {
  role = 'user';
}
class HiddenId extends Hidden {
  toHexString() {
    return this.name;
  }
}
const names = new WeakMap();
const hide = (holder, name) => names.set(holder, name);
const reveal = (holder) => names.get(holder);
class Elsewhere {
  role = 'user';
  constructor(name) {
    hide(this, name);
  }
  get name() {
    return reveal(this);
  }
}
class Visible {
  constructor(name) {
    this.name = name;
  }
}

/** Returns whether `b`, and then `a` again, may use the session and the `requestState` of `a`. */
async function access(t, make, options) {
  const { session, call, modern } = endpoint(t, {
    authenticate: ({ headers }) => make(headers.get('user')),
    ...options,
  });
  const opened = await session(as('a'));
  const state = await stateOf(await call('ask', as('a')));
  const outcomes = [];
  for (const user of ['b', 'a']) {
    outcomes.push((await opened.say({ id: 1, method: 'ping' }, { user })).status === 200);
    outcomes.push(/decline/.test(await (await modern('tools/call', answer(state), as(user))).text()));
  }
  return outcomes;
}

test('callers whose state is hidden share neither a session nor a requestState', async (t) => {
  for (const make of [
    (name) => new Hidden(name),
    (name) => new PartlyHidden(name),
    (name) => ({ user: new Hidden(name) }),
    (name) => ({ id: new Hidden(name) }),
    (name) => new Elsewhere(name),
    (name) => new Proxy({}, { get: (_, key) => (key === 'name' ? name : undefined) }),
    (name) => () => name,
    (name) => Symbol(name),
  ])
    assert.deepEqual(await access(t, make), [false, false, false, false], String(make));
});

test('a caller who is named for certain keeps a session and a requestState', async (t) => {
  let token = 0;
  const known = { a: new Hidden('a'), b: new Hidden('b') };
  for (const make of [
    (name) => ({ subject: name, token: ++token }),
    (name) => ({ id: BigInt(name.charCodeAt(0)) }),
    (name) => ({ id: new HiddenId(name), token: ++token }),
    (name) => ({ id: new Visible(Buffer.from(name)), token: ++token }),
    (name) => ({ sub: '', roles: new Set([name]), since: new Date(0) }),
    (name) => ({ id: name, subject: 'maths' }),
    (name) => new Visible(name),
    (name) => known[name],
    (name) => ({ iss: name, sub: '1', token: ++token }),
  ])
    assert.deepEqual(await access(t, make), [false, false, true, true], String(make));
  const named = await access(t, (name) => new Hidden(name), { identify: async ({ name }) => name });
  assert.deepEqual(named, [false, false, true, true]);
});

testOnBoth("middleware's auth becomes ctx.auth, and owns the session", async (t) => {
  const middleware = (request, next) => next(undefined, { auth: { sub: request.headers.get('user') } });
  const { call } = await endpoint(t, { middleware }).session(as('a'));
  assert.equal((await (await call('whoami')).json()).result.content[0].text, '{"sub":"a"}');
  assert.equal((await call('whoami', { user: 'b' })).status, 404);
});

testOnBoth('a token that is not set lets in nobody from another machine', async (t) => {
  for (const open of [{ allowedHosts: ['mcp.example'] }, { allowedOrigins: ['*'] }]) {
    assert.throws(() => endpoint(t, { token: undefined, ...open }), /token is undefined, so anyone/);
    endpoint(t, { token: undefined, authenticate: () => true, ...open });
  }
  const { call } = endpoint(t, { token: undefined, allowedOrigins: ['http://localhost:5173'] });
  for (const name of ['forwarded', 'x-forwarded-for', 'x-real-ip'])
    assert.equal((await call('whoami', { headers: { [name]: 'x' } })).status, 401);
  assert.equal((await call('whoami')).status, 200);
});

testOnBoth('the longest idle session makes room, with a line in the log', async (t) => {
  const { session, logs } = endpoint(t, { maxSessions: 3 });
  const all = [await session(), await session(), await session()];
  await all[0].bare('GET');
  await all[1].call('whoami');
  all.push(await session());
  const replies = await Promise.all(all.map(({ call }) => call('whoami')));
  assert.deepEqual(
    replies.map(({ status }) => status),
    [200, 200, 404, 200],
  );
  assert.match(logs.warn.join(), /maxSessions/);
});

test('a caller who fills maxRequests yields a place to another', async (t) => {
  const { call, held } = endpoint(t, { maxRequests: 3, authenticate: ({ headers }) => headers.get('user') });
  const [oldest] = [1, 2, 3].map(() => call('hold', as('a')));
  await until(() => held.length === 3);
  assert.equal((await call('whoami', as('a'))).status, 503);
  assert.deepEqual([(await call('whoami', as('b'))).status, (await oldest).status], [200, 503]);
});

test('questions that were left unanswered yield their places, those of the busiest caller first', async (t) => {
  const { call, modern } = endpoint(t, { authenticate: ({ headers }) => headers.get('user') });
  const first = await stateOf(await call('ask', as('a')));
  for (let count = 0; count < 1000; count++) await call('ask', as('gone'));
  const latest = await stateOf(await call('ask', as('a')));
  assert.equal(typeof latest, 'string');
  for (const state of [latest, first])
    assert.match(await (await modern('tools/call', answer(state), as('a'))).text(), /decline/);
});

testOnBoth('a caller for whom identify has no name is refused, with a line in the log', async (t) => {
  const { call, logs } = endpoint(t, { authenticate: () => ({ id: 'org' }), identify: ({ mail }) => mail });
  assert.equal((await call('whoami')).status, 403);
  assert.match(logs.warn.join(), /identify returned no name/);
});
