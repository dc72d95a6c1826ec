import assert from 'node:assert/strict';
import fc from 'fast-check';
import { applyEdit } from '../../../../dist/plugins/harness/edit/apply.js';
import { moved } from '../../../../dist/plugins/harness/edit/index.js';
import { loadJson } from '../../../../dist/plugins/harness/edit/json.js';
import { loadToml } from '../../../../dist/plugins/harness/edit/toml.js';
import { test } from '../../../support/suite.js';

const [json, toml] = [await loadJson(), await loadToml()];

function edited(format, text, ...edits) {
  const first = { text, values: format.parse(text.replaceAll('\r', '')) };
  return edits.reduce((version, edit) => applyEdit(version, edit, { format, isAscii: false }), first).text;
}

const append = (at) => ({ splice: ['a'], at, drop: 0, add: ['x'] });
const CASES = {
  'a key with escapes is found': [toml, '"\\u0061\\t" = 1', { set: ['a\t'], to: 2 }, '"\\u0061\\t" = 2'],
  'an item follows an array of many lines': [
    json,
    '{"a": [\n\t"b" // c\n]}',
    append(1),
    '{"a": [\n\t"b", // c\n\t"x"\n]}',
  ],
  'an item goes above the comment of the next': [
    toml,
    'a = [\n # c\n "b",\n]',
    append(0),
    'a = [\n "x",\n # c\n "b",\n]',
  ],
  'an item follows minified JSON': [json, '{"a":["b"]}', append(1), '{"a":["b","x"]}'],
  'a replaced item keeps its place': [
    json,
    '{"a": [ 1 , 2 ]}',
    { ...append(0), drop: 1 },
    '{"a": [ "x" , 2 ]}',
  ],
  'empty braces open for missing parents': [
    json,
    '{}',
    { set: ['a', 'b'], to: [null] },
    '{\n  "a": {\n    "b": [null]\n  }\n}',
  ],
  'the later of two equal keys is edited': [
    json,
    '{"a": 1, "a": 2}',
    { set: ['a'], to: 3 },
    '{"a": 1, "a": 3}',
  ],
  'a removed key leaves its comment': [toml, 'a = 1 # c\nb = 2\n', { remove: ['a'] }, '# c\nb = 2\n'],
  'a new server gets a header': [
    toml,
    'a = 1\n',
    { set: ['s', 'x y'], to: { e: { K: 'v' } } },
    'a = 1\n\n[s."x y"]\ne = { K = "v" }\n',
  ],
  'a key joins its dotted siblings': [
    toml,
    's.a = 1\nb = 2',
    { set: ['s', 'c'], to: true },
    's.a = 1\ns.c = true\nb = 2',
  ],
  'a table without a header gets one': [toml, '[s.e]\n', { set: ['s', 'c'], to: 1 }, '[s.e]\n\n[s]\nc = 1\n'],
  'a list of tables is followed': [
    toml,
    '[[s]]\na = 1\n[[s]]\na = 2',
    { set: ['s', 1, 'a'], to: 3 },
    '[[s]]\na = 1\n[[s]]\na = 3',
  ],
  'a table goes with its subtables': [
    toml,
    'a = 1\n\n[s.x]\nb = 1\n\n[s.x.e]\nc = 1\n',
    { remove: ['s', 'x'] },
    'a = 1\n',
  ],
  'dotted keys leave an inline table': [
    toml,
    's = { e.a = 1, b = 2, e.c = 3 }',
    { remove: ['s', 'e'] },
    's = { b = 2 }',
  ],
  'a moved string keeps its quotes': [
    toml,
    "a = 'C:\\b'",
    { set: ['c'], to: [moved(['a'])] },
    "a = 'C:\\b'\nc = ['C:\\b']",
  ],
};

for (const [title, [format, before, edit, after]] of Object.entries(CASES))
  test(title, () => assert.equal(edited(format, before, edit), after));

test('an edit that does not fit the document is refused with its reason', () => {
  const text = '{"a": [1], "b": 1, "b": 2}';
  assert.throws(() => edited(json, text, { remove: ['b'] }), /b is there twice/);
  assert.throws(() => edited(json, text, { set: ['b', 'c'], to: 1 }), /b is not an object/);
  assert.throws(() => edited(json, text, { set: ['a', 4], to: 1 }), /a has no item 4/);
  assert.throws(() => edited(json, text, { set: ['c'], to: moved(['d']) }), /there is no d/);
  assert.throws(() => edited(json, text, append(2)), /a has 1 items/);
  assert.throws(() => edited(json, text, { set: ['c'], to: NaN }), /cannot change safely/);
  assert.throws(() => edited(toml, '', { set: ['c'], to: null }), /TOML has no null/);
});

const pick = fc.constantFrom;

/** Generates the items between two brackets, with any of `gaps` around each comma. */
function between(open, close, items, gaps, mayTrail = true) {
  const gap = pick(...gaps);
  const parts = fc.tuple(items, fc.array(gap, { minLength: 12, maxLength: 12 }), fc.boolean());
  return parts.map(([texts, spaces, trails]) => {
    const inner = texts.map((text, at) => spaces[at] + text + (at === 1 ? spaces[10] : '')).join(',');
    return open + inner + (trails && mayTrail && inner ? ',' : '') + spaces[11] + close;
  });
}

const JSON_GAPS = ['', ' ', '\n  ', '\n  ', '\n\n\t', ' // c, ]\n  ', ' /* c\n, */ ', '\n  // c\n  ', ' \n'];
const TOML_GAPS = ['', ' ', '\n  ', '\n  ', '\n\n\t', ' # c, ]\n  ', '\n  # c\n  ', ' \n'];
const jsonString = pick('"a"', '"\\u00e9\\/"', '"// ,]"', '""');
const tomlString = pick('"a"', "'C:\\a'", '"# \\",]"', '"""\nb""""', "'''[c]\n'''", "''");
const jsonFile = fc
  .tuple(
    jsonString,
    between('[', ']', fc.array(jsonString, { maxLength: 4 }), JSON_GAPS),
    between('{', '}', fc.constant([]), JSON_GAPS),
  )
  .chain(([command, args, env]) =>
    between(
      '{',
      '}',
      fc.shuffledSubarray([`"command": ${command}`, `"args":${args}`, `"env": ${env}`], { minLength: 3 }),
      JSON_GAPS,
    ),
  )
  .map((entry) => `{\n  "s": ${entry}\n}`);
const tomlFile = fc
  .tuple(
    tomlString,
    between('[', ']', fc.array(tomlString, { maxLength: 4 }), TOML_GAPS),
    pick('{}', '{ }', '{ a = 1979-05-27 07:32:00 }'),
  )
  .chain(([command, args, env]) => {
    const pairs = [`command = ${command}`, `"args"=${args}`, `env = ${env}`];
    return pick(
      `[s]\n${pairs.join('\n')}`,
      `# c\n[ 's' ] # c\n  ${pairs.join(' # c\n  ')} # c\n\n[t]`,
      pairs.map((pair) => `s . ${pair}`).join('\n'),
      `s = { ${pairs.join(', ')} }`,
    );
  });

for (const [name, format, file] of [
  ['JSON', json, jsonFile],
  ['TOML', toml, tomlFile],
]) {
  test(`an edit of ${name} and its inverse leave the text as it was`, () => {
    const [args, command] = [
      ['s', 'args'],
      ['s', 'command'],
    ];
    const inputs = [
      file,
      pick('\n', '\r\n'),
      pick('', '\n', '\n\n'),
      fc.nat(),
      fc.string({ unit: 'grapheme' }),
    ];
    const property = fc.property(...inputs, (body, lineEnd, tail, number, word) => {
      const text = (body + tail).replaceAll('\n', lineEnd);
      const at = number % (format.parse(text).s.args.length + 1);
      const pairs = [
        [[{ splice: args, at, drop: 0, add: [word] }], [{ remove: [...args, at] }]],
        [[{ set: ['s', 'new'], to: [word] }], [{ remove: ['s', 'new'] }]],
        [[{ set: ['s', 'env', 'new'], to: word }], [{ remove: ['s', 'env', 'new'] }]],
        [[{ set: ['new', word], to: { a: 1 } }], [{ remove: ['new'] }]],
        [
          [
            { splice: args, at, drop: 0, add: [word, { from: command }] },
            { set: command, to: 'relay' },
          ],
          [
            { set: command, to: moved([...args, at + 1]) },
            { splice: args, at, drop: 2, add: [] },
          ],
        ],
      ];
      for (const [forth, back] of pairs) {
        const changed = edited(format, text, ...forth);
        assert.notEqual(changed, text);
        assert.equal(edited(format, changed, ...back), text, JSON.stringify([forth, changed]));
      }
    });
    fc.assert(property, { seed: 15, numRuns: 300 });
  });
}
