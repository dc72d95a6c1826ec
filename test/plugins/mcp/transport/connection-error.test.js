import assert from 'node:assert/strict';
import { ConnectionError, requestIdOf } from '../../../../dist/plugins/mcp/transport/connection-error.js';
import { test } from '../../../support/suite.js';

test('an error that learns more adds the hints up and keeps its own facts', () => {
  const first = new ConnectionError('EXITED', 'exited', { server: 'a', hint: 'One.', requestId: 0 });
  const error = first.with({ server: 'b', phase: 'ping', hint: 'Two.', stderr: 'x\ny' });
  assert.equal(error.message, 'MCP server "a" exited during ping. One. Two.\n  stderr:  x\n           y');
  assert.deepEqual([error.what, requestIdOf(error), requestIdOf(new Error())], ['exited', 0, undefined]);
});
