import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Secrets } from '../../../../dist/src/base/secrets/secrets.js';
import { StderrLog } from '../../../../dist/plugins/stdio/connection/stderr-log.js';
import { test } from '../../../support/suite.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { until } from '../../../support/until.js';
import { puppet } from './puppet.js';

test('a flood of stderr blocks nothing, and the tail is its last 2 KiB, cut between characters', async (t) => {
  const { connection, call, seen } = await puppet(t);
  await call('stderr', { text: '語😀', times: 3_000_000 });
  await call('stderr', { text: 'end!\n' });
  await until(() => seen.stderr.length > 0);
  assert.equal(connection.stderrTail, `😀${'語😀'.repeat(291)}end!\n`);
  assert.deepEqual(seen.stderr, [`${'語😀'.repeat(333)}語…`]);
});

test('escape sequences are shown, and count against the 2 KiB as shown', async (t) => {
  const { connection, call, seen } = await puppet(t);
  await call('stderr', { text: '\x1b[2Jred\x07\r\n\n' });
  await until(() => seen.stderr.length > 0);
  assert.deepEqual([seen.stderr, seen.logged], [['\\x1b[2Jred\\x07'], ['[puppet] \\x1b[2Jred\\x07']]);
  await call('stderr', { text: `${'\x1b'.repeat(5000)}\n` });
  await until(() => seen.stderr.length > 1);
  assert.equal(connection.stderrTail, `${'\\x1b'.repeat(511)}\n`);
});

test('stderr that was forgotten is in no later error', async (t) => {
  const { connection, call, tell, cause } = await puppet(t);
  await call('stderr', { text: 'noise\n' });
  await until(() => connection.stderrTail === 'noise\n');
  connection.forgetStderr();
  tell('stderr', { text: 'reason' });
  tell('exit', { code: 1 });
  assert.equal((await cause).stderr, 'reason');
});

test('values from env, envFile, planSpawn and secrets are printed nowhere', async (t) => {
  const root = tempFolder(t, { '.env': 'FILED=from-the-file' });
  const planSpawn = ({ env }) => ({ env: { ...env, PLANNED: 'from-the-plan' } });
  const launch = { envFile: '.env', env: { GIVEN: 'from-the-env', SHORT: 'true', PATH: '/the/path' } };
  const { tell, cause, seen } = await puppet(t, launch, { root, planSpawn, secrets: { USED: 'from-a-var' } });
  tell('stderr', { text: 'from-the-file from-the-env from-the-plan from-a-var true /the/path' });
  tell('exit', { code: 1 });
  const line = '${FILED} ${GIVEN} ${PLANNED} ${USED} true /the/path';
  assert.deepEqual([(await cause).stderr, seen.stderr, seen.logged], [line, [line], [`[puppet] ${line}`]]);
});

test('a secret is hidden inside JSON, inside a URL, line by line, and where two overlap', () => {
  const { redact } = new Secrets(
    Object.entries({ A: 'p@ss"word', KEY: 'first line\nsecond line\n', X: 'abcdefgh', Y: 'efghijkl' }),
  );
  assert.equal(redact('p@ss"word p@ss\\"word p%40ss%22word'), '${A} ${A} ${A}');
  assert.equal(redact('first line\nsecond line\n> second line'), '${KEY}\n> ${KEY}');
  assert.equal(redact('<abcdefghijkl>'), '<${X}>');
});

test('no cut by a chunk, a line cap or the ring shows a part of a secret', () => {
  const values = { ONE: 'QWÉRTYQWÉ', TWO: 'QWÉRTYQWÉZZ', RUN: 'ZZZZZZ', PEM: 'JKJKJKJ\nK' };
  const filler = fc.oneof(
    fc.constantFrom('\n', ' ', '語'),
    fc.nat(2100).map((length) => '.'.repeat(length)),
  );
  const pieces = fc.array(fc.oneof(filler, fc.constantFrom(...Object.values(values), 'QWÉRTYQWÉRTYQWÉ')));
  const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 });
  const property = fc.property(pieces, sizes, (parts, cuts) => {
    const shown = [];
    const log = new StderrLog(new Secrets(Object.entries(values)), (line) => shown.push(line));
    const bytes = Buffer.from(`${parts.join('')}.`);
    for (let start = 0, index = 0; start < bytes.length; index++) {
      log.push(bytes.subarray(start, (start += cuts[index % cuts.length])));
    }
    log.end();
    assert.doesNotMatch([...shown, log.tail].join().replace(/\$\{\w*\}?|\w*\}/g, ''), /[QWÉRTYZJK]/);
    assert.ok(Buffer.byteLength(log.tail) <= 2048);
  });
  fc.assert(property, { seed: 8, numRuns: 200 });
});

test('half a secret is not shown while the rest is awaited, nor if it never comes', () => {
  const lines = [];
  const log = new StderrLog(new Secrets([['KEY', 'sk-0123456789']]), (line) => lines.push(line));
  log.push(Buffer.from('no keys'));
  assert.equal(log.tail, 'no keys');
  log.push(Buffer.from(' but sk-01234'));
  assert.equal(log.tail, 'no keys but …');
  log.end();
  assert.deepEqual([log.tail, lines], ['no keys but …', ['no keys but …']]);
});
