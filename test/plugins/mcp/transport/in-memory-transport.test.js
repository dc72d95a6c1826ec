import assert from 'node:assert/strict';
import { InMemoryTransport } from '../../../../dist/plugins/mcp/transport/in-memory-transport.js';
import { test } from '../../../support/suite.js';
import { record, request } from '../../../support/transport-contract.js';
import { turns, until } from '../../../support/until.js';

test('messages wait for the other end to start', async () => {
  const [one, other] = InMemoryTransport.pair();
  const seen = record(other);
  one.send(request(1));
  await turns(3);
  assert.deepEqual(seen.message, []);
  await other.start();
  await until(() => seen.message.length === 1);
});

test('an end that never reads overloads the other, until it closes', async () => {
  const [one, other] = InMemoryTransport.pair();
  one.send(request(1, 'x'.repeat(2 ** 26)));
  assert.throws(() => one.send(request(2)), { code: 'OVERLOADED' });
  await other.close();
  assert.equal(one.congested, false);
});
