import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import { Outbox } from '../../../../dist/plugins/mcp/transport/framing/outbox.js';
import { test } from '../../../support/suite.js';
import { turns } from '../../../support/until.js';

test('a burst waits for a stream, then leaves in one write with no raw line separator', async () => {
  const [outbox, stream] = [new Outbox(assert.fail), new PassThrough({ objectMode: true })];
  for (const method of ['\u2028', '\u2029']) outbox.push({ method });
  await turns(1);
  outbox.attach(stream);
  assert.equal(stream.read(), '{"method":"\\u2028"}\n{"method":"\\u2029"}\n');
});

test('half a character is mended in any line of a burst, and text that only looks like one is kept', () => {
  const [outbox, stream] = [new Outbox(assert.fail), new PassThrough({ objectMode: true })];
  for (const method of ['\\', '\ud83d', '\\ud83d', '😀\ude00']) outbox.push({ method });
  outbox.attach(stream);
  const lines = stream.read().trim().split('\n');
  assert.deepEqual(
    lines.map((line) => JSON.parse(line).method),
    ['\\', '\ufffd', '\\ud83d', '😀\ufffd'],
  );
});
