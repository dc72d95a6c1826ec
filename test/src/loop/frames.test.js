import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Loop } from 'wakeloop';
import { ManualClock } from '../../support/manual-clock.js';
import { test } from '../../support/suite.js';
import { turns } from '../../support/until.js';

function framed(refreshRate) {
  const clock = new ManualClock();
  const loop = new Loop({ clock, onError: assert.fail });
  const frames = [];
  const taking = loop.frames({ refreshRate, frame: (mail) => frames.push({ at: clock.now(), mail }) });
  const post = (...mail) => {
    for (const each of mail) loop.post(each);
    return turns(2);
  };
  return { clock, loop, frames, taking, post };
}

test('by default each burst gets its frame at once, and no mail gets none', async () => {
  const { frames, post, clock } = framed();
  await post();
  await post(1, 2, 3);
  await post(4);
  assert.deepEqual(frames, [
    { at: 0, mail: [1, 2, 3] },
    { at: 0, mail: [4] },
  ]);
  assert.equal(clock.pending, 0);
});

test('at 60 Hz early mail waits for its frame, and mail that finds the loop rested does not', async () => {
  const { frames, post, clock } = framed(60);
  await post('a');
  await post('b');
  clock.advance(16);
  await post('c');
  assert.equal(frames.length, 1);
  clock.advance(84);
  assert.equal(clock.pending, 0);
  await post('d');
  assert.deepEqual(frames, [
    { at: 0, mail: ['a'] },
    { at: 1000 / 60, mail: ['b', 'c'] },
    { at: 100, mail: ['d'] },
  ]);
});

test('whenever mail comes, all of it arrives in order and frames keep their distance', () =>
  fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 1000 }), fc.array(fc.nat(40)), async (rate, pauses) => {
      const { frames, post, clock } = framed(rate);
      for (const [index, pause] of pauses.entries()) {
        clock.advance(pause);
        await post(index);
      }
      clock.advance(1001);
      assert.deepEqual(
        frames.flatMap(({ mail }) => mail),
        [...pauses.keys()],
      );
      for (const [index, { at }] of frames.slice(1).entries())
        assert.ok(at >= frames[index].at + 1000 / rate);
    }),
    { seed: 1 },
  ));

test('mail waits for a taker, and a cancelled taker leaves its mail to the next', async () => {
  const { loop, frames, post, clock, taking } = framed(60);
  await post('a');
  await post('b');
  assert.throws(() => loop.frames({ frame() {} }), /already has a frame taker/);
  taking.cancel();
  assert.equal(clock.pending, 0);
  await post('c');
  const later = [];
  loop.frames({ frame: (mail) => later.push(mail) });
  taking.cancel();
  await turns();
  assert.deepEqual([frames.length, later], [1, [['b', 'c']]]);
});

test('what a frame posts goes to the next frame, even if it then throws', async () => {
  const seen = [];
  const loop = new Loop({ onError: (error) => seen.push(error.message) });
  loop.frames({
    frame(mail) {
      seen.push(mail);
      if (mail[0] !== 1) return;
      loop.post(2);
      throw new Error('dropped');
    },
  });
  loop.post(1);
  await turns();
  assert.deepEqual(seen, [[1], 'dropped', [2]]);
});

test('a refresh rate that would never give a frame is refused', () => {
  for (const rate of [0, -1, NaN]) assert.throws(() => framed(rate), /refreshRate must be above 0/);
});

test('mail that nobody takes has a limit', () => {
  const loop = new Loop();
  for (let count = 0; count < 1_000_000; count++) loop.post(0);
  assert.throws(() => loop.post(0), /1000000 pieces of mail/);
});
