import assert from 'node:assert/strict';
import { BusyMap } from '../../../dist/src/base/busy-map.js';
import { test } from '../../support/suite.js';

test('a busy map keeps its entries and their order while thousands come and go', () => {
  const [busy, plain] = [new BusyMap(), new Map()];
  for (let key = 0; key < 10_000; key++) {
    for (const map of [busy, plain]) map.set(key, String(key));
    if (key % 100 !== 7) assert.equal(busy.delete(key - 5), plain.delete(key - 5));
  }
  assert.equal(busy.size, plain.size);
  assert.deepEqual([...busy.entries()], [...plain]);
});
