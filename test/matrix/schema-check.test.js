import assert from 'node:assert/strict';
import { CONTENT } from '../../fixtures/matrix/samples.js';
import { test } from '../support/suite.js';
import { flawsOf, MODERN, needsSchemas } from './schema-check.js';

const sent = (fields) => ({ message: { jsonrpc: '2.0', ...fields } });
const reply = (method, result) => ({ ...sent({ id: 1, result }), request: { method } });
const titled = { tools: [{ name: 'a', title: 'A', inputSchema: { type: 'object' } }] };
const form = { message: 'Who?', requestedSchema: { type: 'object', properties: {} } };

const CASES = [
  ['audio', reply('tools/call', { content: [CONTENT.audio] }), '2025-03-26', '2024-11-05'],
  ['a title', reply('tools/list', titled), '2025-06-18', '2025-03-26'],
  ['an elicitation', sent({ id: 1, method: 'elicitation/create', params: form }), '2025-06-18', '2025-03-26'],
  ['a result with no resultType', reply('tools/call', { content: [] }), '2025-11-25', MODERN],
  ['a request with no _meta', sent({ id: 1, method: 'tools/list', params: {} }), '2025-11-25', MODERN],
  [
    'a cancellation with no id',
    sent({ method: 'notifications/cancelled', params: {} }),
    '2025-11-25',
    '2025-06-18',
  ],
];

for (const [what, { message, request }, fits, misfits] of CASES) {
  const check = () => {
    assert.deepEqual(flawsOf(fits, message, request), []);
    assert.notDeepEqual(flawsOf(misfits, message, request), []);
  };
  test(`the schema check takes ${what} in ${fits}, and refuses it in ${misfits}`, check, needsSchemas);
}
