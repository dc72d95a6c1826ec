import assert from 'node:assert/strict';
import {
  decodeHeaderValue,
  encodeHeaderValue,
  headerParamsOf,
  paramHeaders,
  standardHeaders,
} from '../../../dist/plugins/http/headers.js';
import { test } from '../../support/suite.js';

const marked = (name, type = 'string') => ({ type, 'x-mcp-header': name });
const object = (properties) => ({ type: 'object', properties });

test('values are encoded as in the specification, and decode to themselves', () => {
  for (const [text, value] of [
    ['us west 1', 'us west 1'],
    ['', ''],
    ['Hello, 世界', '=?base64?SGVsbG8sIOS4lueVjA==?='],
    [' padded ', '=?base64?IHBhZGRlZCA=?='],
    ['line1\nline2', '=?base64?bGluZTEKbGluZTI=?='],
    ['=?base64?literal?=', '=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?='],
  ]) {
    assert.deepEqual([encodeHeaderValue(text), decodeHeaderValue(value)], [value, text]);
  }
});

test('broken Base64, broken UTF-8 and raw non-ASCII do not decode', () => {
  for (const value of ['=?base64?SGVsbG8?=', '=?base64?SG!sbG8=?=', '=?base64?/w==?=', 'é'])
    assert.equal(decodeHeaderValue(value), undefined, value);
});

test('a message mirrors its revision, its method and what it names', () => {
  const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' };
  assert.deepEqual(standardHeaders({ method: 'resources/read', params: { uri: 'a:b', name: 'no', _meta } }), {
    'MCP-Protocol-Version': '2026-07-28',
    'Mcp-Method': 'resources/read',
    'Mcp-Name': 'a:b',
  });
  assert.deepEqual(standardHeaders({ method: 'x', params: { name: 'no' } }), { 'Mcp-Method': 'x' });
  assert.deepEqual(standardHeaders({ id: 1, result: {} }), {});
});

test('marked arguments are mirrored at any depth, unless null or absent', () => {
  const params = headerParamsOf(
    object({
      deep: object({ count: marked('Count', 'integer') }),
      default: marked('On', 'boolean'),
      empty: marked('Empty', ['string', 'null']),
      constructor: marked('Absent'),
      'x-mcp-header': { type: 'object', default: marked('Data') },
    }),
  );
  assert.equal(params.length, 4);
  assert.deepEqual(paramHeaders(params, { deep: { count: 0 }, default: false, empty: null }), {
    'Mcp-Param-Count': '0',
    'Mcp-Param-On': 'false',
  });
});

test('an annotation that breaks a rule is refused, with the rule', () => {
  for (const [schema, reason] of [
    [object({ a: marked('') }), /no valid header name/],
    [object({ a: marked('A\n') }), /no valid header name/],
    [object({ a: marked('A', 'number') }), /not on a string/],
    [object({ a: marked('A'), b: marked('a') }), /twice/],
    [object({ a: { items: marked('A') } }), /"properties" alone/],
    [{ anyOf: [object({ a: marked('A') })] }, /"properties" alone/],
    [{ $defs: { a: marked('A') } }, /"properties" alone/],
    [marked('A'), /"properties" alone/],
  ]) {
    assert.throws(() => headerParamsOf(schema), reason);
  }
});
