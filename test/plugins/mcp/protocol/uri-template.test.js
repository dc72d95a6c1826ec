import assert from 'node:assert/strict';
import { UriTemplate } from '../../../../dist/plugins/mcp/protocol/uri-template.js';
import { test } from '../../../support/suite.js';

test('a template gives the decoded variables of a URI that fits, and nothing for another', () => {
  for (const [template, uri, variables] of [
    ['n://{a}/{b}.md', 'n://x%20y/z.md.md', { a: 'x y', b: 'z.md' }],
    ['n://{+path}', 'n://a/b', { path: 'a/b' }],
    ['n:{/a}{.b}{#c}', 'n:/x.y#z/z', { a: 'x', b: 'y', c: 'z/z' }],
    ['n://{a*}{?q,r}', 'n://x/y?q=1&other=2', { a: 'x/y', q: '1' }],
    ...['n://x/y', 'n://', 'm://x', 'n://%ff'].map((other) => ['n://{a}', other, undefined]),
    ['n://x', 'n://xy', undefined],
  ]) {
    assert.deepEqual(new UriTemplate(template).match(uri), variables, uri);
  }
});

test('a template that cannot be matched is refused with the reason', () => {
  for (const template of ['n://{a', 'n://{a}}/b', 'n://a}'])
    assert.throws(() => new UriTemplate(template), /no partner/);
  assert.throws(() => new UriTemplate('n://{a}{b}'), /text between/);
  assert.throws(() => new UriTemplate('n://{;a}'), /not supported/);
});
