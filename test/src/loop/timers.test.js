import assert from 'node:assert/strict';
import { Loop } from 'wakeloop';
import { ManualClock } from '../../support/manual-clock.js';
import { test } from '../../support/suite.js';

test('a timer runs once at its time, unless it is cancelled', () => {
  const clock = new ManualClock();
  const loop = new Loop({ clock });
  const ran = [];
  loop.after(10, () => ran.push(loop.now()));
  loop.after(5, () => ran.push('cancelled')).cancel();
  clock.advance(100);
  assert.deepEqual(ran, [10]);
});

test('a repeating timer does not make up for a pause, and can cancel itself', () => {
  const clock = new ManualClock();
  const loop = new Loop({ clock });
  const ran = [];
  const timer = loop.every(10, () => ran.push(loop.now()) === 3 && timer.cancel());
  clock.advance(10);
  clock.jump(1000);
  clock.advance(100);
  assert.deepEqual([ran, clock.pending], [[10, 1010, 1020], 0]);
});

test('a repeating timer that throws is reported and goes on', () => {
  const clock = new ManualClock();
  const errors = [];
  new Loop({ clock, onError: (error) => errors.push(error.message) }).every(10, () => assert.fail('again'));
  clock.advance(20);
  assert.deepEqual(errors, ['again', 'again']);
});

test("a delay beyond Node's range does not fire at once", async () => {
  const loop = new Loop();
  const startedAt = loop.now();
  let fired = false;
  const distant = loop.after(Infinity, () => (fired = true));
  await new Promise((resolve) => loop.after(5, resolve));
  distant.cancel();
  assert.deepEqual([fired, loop.now() > startedAt], [false, true]);
});
