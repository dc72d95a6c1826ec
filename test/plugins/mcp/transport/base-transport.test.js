import assert from 'node:assert/strict';
import { BaseTransport } from '../../../../dist/plugins/mcp/transport/base-transport.js';
import { test } from '../../../support/suite.js';
import { record } from '../../../support/transport-contract.js';

const failure = new Error('broken');
const fail = () => {
  throw failure;
};

function transportWith(steps, logger) {
  return Object.assign(new BaseTransport(logger), { open() {}, release() {}, ...steps });
}

test('a transport that cannot open closes, with that as the cause', async () => {
  const transport = transportWith({ open: fail });
  const seen = record(transport);
  await assert.rejects(transport.start(), failure);
  await transport.close();
  assert.deepEqual([seen.closing, seen.close], [[[failure]], [[]]]);
});

test('a failed release is an error event, and the close still ends', async () => {
  const transport = transportWith({ release: fail });
  const seen = record(transport);
  await transport.close();
  assert.deepEqual([seen.error, seen.close], [[[failure]], [[]]]);
});

test('a listener that throws or rejects is logged, and the others still run', async () => {
  const logged = [];
  const transport = transportWith({}, { error: (line) => logged.push(line.split('\n')[0]) });
  transport.on('closing', fail);
  transport.on('closing', async () => fail());
  const seen = record(transport);
  await transport.close();
  assert.deepEqual(logged, Array(2).fill('A "closing" listener threw: Error: broken'));
  assert.deepEqual([seen.closing.length, seen.close.length], [1, 1]);
});
