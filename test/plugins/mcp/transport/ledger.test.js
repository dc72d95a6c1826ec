import assert from 'node:assert/strict';
import { Ledger } from '../../../../dist/plugins/mcp/transport/ledger.js';
import { test } from '../../../support/suite.js';

test('a request is settled once, also by its id as a string', () => {
  const [ledger, results] = [new Ledger(), []];
  const id = ledger.add({ resolve: (result) => results.push(result) });
  const settled = [null, `0${id}`, `${id}`, id].map((each) => ledger.settle({ id: each, result: {} }));
  assert.deepEqual([settled, results, ledger.size], [[false, false, true, false], [{}], 0]);
});

test("a peer's error keeps its code and data, and its text is capped and escaped", () => {
  const [ledger, errors] = [new Ledger(), []];
  const id = ledger.add({ reject: (error) => errors.push(error.toJSON()) });
  ledger.settle({ id, error: { code: 5, message: `\x1b${'x'.repeat(9000)}`, data: 0 } });
  const [{ code, data, message }] = errors;
  assert.deepEqual([code, data, message.includes('\x1b'), message.length < 8300], [5, 0, false, true]);
});

test('ids take a prefix, and all entries can be taken at once', () => {
  const [ledger, entry] = [new Ledger('s'), {}];
  assert.deepEqual([ledger.add(entry), ledger.get(1), ledger.get('s1')], ['s1', undefined, entry]);
  assert.deepEqual([[...ledger.entries()], ledger.takeAll(), ledger.size], [[['s1', entry]], [entry], 0]);
});
