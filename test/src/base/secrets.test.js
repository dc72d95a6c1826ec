import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Secrets } from '../../../dist/src/base/secrets/secrets.js';
import { test } from '../../support/suite.js';

test('a secret is hidden as it is, in JSON and in a URL, but a short value or PATH is not', () => {
  const { redact } = new Secrets(Object.entries({ KEY: 'a"b c/d', PORT: '8080', Path: '/usr/bin' }));
  assert.equal(redact('a"b c/d a\\"b c/d a%22b%20c%2Fd 8080 /usr/bin'), '${KEY} ${KEY} ${KEY} 8080 /usr/bin');
});

test('a secret that is cut short is left out, even if another stands inside it', () => {
  const { redactFragment } = new Secrets(
    Object.entries({ URL: 'db://admin:hunter22@inner/x', WORD: 'hunter22', PEM: 'line-one\nline-two' }),
  );
  assert.equal(redactFragment('at db://admin:hunter22@inn'), 'at …');
  assert.equal(redactFragment('at line-one'), 'at ${PEM}');
  assert.equal(redactFragment('at db'), 'at db');
});

test('no cutting of a stream lets a secret through', () => {
  const secrets = new Secrets(Object.entries({ A: 'abcabc', B: 'bcabcd' }));
  const property = fc.property(fc.array(fc.constantFrom('a', 'bc', 'abc', 'abcab', 'cd', ' ')), (chunks) => {
    let [printed, rest] = ['', ''];
    for (const chunk of chunks) {
      const [safe, next] = secrets.split(rest + chunk);
      [printed, rest] = [printed + safe, next];
    }
    assert.doesNotMatch(printed + secrets.redact(rest), /abcabc|bcabcd/);
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});
