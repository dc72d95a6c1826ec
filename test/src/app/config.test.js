import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { App } from 'wakeloop';
import { Settings } from '../../../dist/src/app/config/settings.js';
import * as kinds from '../../../dist/src/app/config/values.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';

const demo = (settings) => ({
  name: settings.get('name', kinds.text) ?? 'default',
  ping: settings.switchable('ping', (ping) => ({
    interval: ping.get('interval', kinds.duration) ?? 10,
    misses: ping.get('misses', kinds.count) ?? 3,
  })),
  flags: settings.section('server', (server) =>
    server.map('flags', (flags, key) => flags.get(key, kinds.flag)),
  ),
});

async function load(t, files, given, options) {
  const app = new App({ root: tempFolder(t, files), config: { demo: given }, ...options });
  return (await app.settings('demo')).read(demo);
}

test('with no file, the defaults hold', async (t) => {
  assert.deepEqual(await load(t, {}), {
    name: 'default',
    ping: { interval: 10, misses: 3 },
    flags: new Map(),
  });
});

const VALUES =
  '{ "name": "file", "ping": { "interval": "2s" }, "server": { "flags": { "a": true, "b": true } } }';
const FILES = {
  'demo.config.ts': `const config: object = ${VALUES}; export default config;`,
  'demo.config.mts': `export default ${VALUES} satisfies object;`,
  'demo.config.js': `module.exports = ${VALUES};`,
  'demo.config.mjs': `export default await Promise.resolve(${VALUES});`,
  'demo.config.json': `// a comment\n${VALUES.replace('"2s"', '"2s",')}`,
};

for (const [file, content] of Object.entries(FILES)) {
  test(`${file} merges deeply, over the defaults and under the app's own config`, async (t) => {
    const given = {
      name: undefined,
      stray: undefined,
      ping: { misses: 5 },
      server: { flags: { b: false, c: undefined } },
    };
    assert.deepEqual(await load(t, { [file]: content }, given), {
      name: 'file',
      ping: { interval: 2000, misses: 5 },
      flags: new Map([
        ['a', true],
        ['b', false],
      ]),
    });
  });
}

test('the last layer decides whether a section is off', async (t) => {
  const ping = async (inFile, given) =>
    (await load(t, { 'demo.config.json': { ping: inFile } }, { ping: given })).ping;
  assert.equal(await ping({ misses: 1 }, false), false);
  assert.equal(await ping(false, undefined), false);
  assert.deepEqual(await ping(false, { misses: 1 }), { interval: 10, misses: 1 });
});

test('a named file is read in place of the usual one, TOML too', async (t) => {
  const files = { 'demo.config.json': { name: 'usual' }, 'sub/other.toml': 'name = "named"' };
  assert.equal((await load(t, files, {}, { configFiles: { demo: 'sub/other.toml' } })).name, 'named');
});

test("a caller's own layer stands in for the file, and a key's place is its last layer", async (t) => {
  const app = new App({ root: tempFolder(t, { 'demo.config.json': '{' }), config: { demo: { b: 2 } } });
  const settings = await app.settings('demo', { source: 'mine', values: { a: 1, b: 1 } });
  assert.deepEqual(
    [settings.placeOf('a'), settings.placeOf('b'), new Settings([]).placeOf('c')],
    ['mine: a', 'new App({ config: { demo } }): b', 'config: c'],
  );
});

const utf16 = (text) => Buffer.from(text, 'utf16le');
const SAVED = '{\r\n"name": "é漢"\r\n}';
const ENCODINGS = {
  'UTF-8 with a BOM': `\ufeff${SAVED}`,
  'UTF-16LE': utf16(`\ufeff${SAVED}`),
  'UTF-16LE with no BOM': utf16(SAVED),
  'UTF-16BE': utf16(`\ufeff${SAVED}`).swap16(),
  'UTF-16BE with no BOM': utf16(SAVED).swap16(),
};

for (const [encoding, content] of Object.entries(ENCODINGS)) {
  test(`a file saved as ${encoding} is read`, async (t) => {
    assert.equal((await load(t, { 'demo.config.json': content })).name, 'é漢');
  });
}

const json = (content) => ({ 'demo.config.json': content });
const REFUSED = {
  'a bad value': [
    json({ ping: { misses: 1.5 } }),
    /demo.config.json: ping.misses must be a whole number above 0, not 1.5.$/,
  ],
  'a mistyped key': [json({ nmae: 'a' }), /demo.config.json: Unknown key "nmae". Did you mean "name"\?/],
  'a mistyped inner key': [
    json({ ping: { intervall: 1 } }),
    /json: ping: Unknown key "intervall". Did you mean "interval"\?/,
  ],
  'a value for a section': [json({ server: 'hunter2' }), /server must be an object, not a string.$/],
  'a value for a section that can be off': [
    json({ ping: 0 }),
    /ping must be an object, or false to turn it off, not a number/,
  ],
  'a list for a config': [json([]), /its content must be an object, not an array/],
  'a function for a config': [
    { 'demo.config.mjs': 'export default () => ({})' },
    /default export must be an object, not a function/,
  ],
  'a module that throws': [
    { 'demo.config.mjs': 'throw new Error("oops")' },
    /Cannot load .*demo.config.mjs: Error: oops\n +at /,
  ],
  'broken TypeScript': [{ 'demo.config.ts': 'export default {' }, /Cannot load .*demo.config.ts: [^]*:1/],
  'a second config file': [
    { ...json({}), 'demo.config.ts': '' },
    /demo.config.ts and .*demo.config.json. Keep one/,
  ],
  'a missing comma': [
    json('{\n "a": "hunter2"\n "b": 1 }'),
    /json: syntax error at line 3, column 2: comma expected.$/,
  ],
  'a lone backslash': [json('{ "a": "C:\\Users" }'), /write each \\ of a path as \\\\/],
  'curly quotes': [json('{ “a”: 1 }'), /use straight double quotes/],
  'a no-break space': [json('{\u00a0"a": 1 }'), /not a plain space/],
  'Latin-1 text': [json(Buffer.from('{\n"name": "é" }', 'latin1')), /json:2: this line is not valid utf-8/],
};

for (const [fault, [files, message]] of Object.entries(REFUSED)) {
  test(`${fault} is refused with its place`, (t) =>
    assert.rejects(load(t, files), { name: 'ConfigError', message }));
}

test('a bad value is refused even where a later layer overrides it', (t) =>
  assert.rejects(load(t, json({ name: 5 }), { name: 'good' }), /demo.config.json: name must be/));

test('a named file that is absent, too large or broken is refused', async (t) => {
  const root = tempFolder(t, { 'huge.json': '', 'bad.toml': 'a = 1\nb = hunter2' });
  truncateSync(join(root, 'huge.json'), 65 * 2 ** 20);
  const named = (file) => new App({ root, configFiles: { demo: file } }).settings('demo');
  await assert.rejects(named('absent.ts'), /absent.ts: there is no such file/);
  await assert.rejects(named('bad.toml/inside.ts'), /Cannot read .*inside.ts/);
  await assert.rejects(named('huge.json'), /larger than 64 MiB/);
  await assert.rejects(named('bad.toml'), /syntax error at line 2, column \d+: (?![^]*hunter2)/);
});

test('a timeout is milliseconds, a string or false, and never 0', () => {
  const read = (value) => kinds.check('timeout', value, kinds.timeout);
  assert.deepEqual([250, '2s', '1.5m', '100', false].map(read), [250, 2000, 90_000, 100, false]);
  for (const bad of [0, '0s', -1, '', 'bogus', 'x'.repeat(200), NaN, Infinity, '30d', true, null]) {
    assert.throws(() => read(bad), /timeout must be a duration .*, or false to turn it off, not/);
  }
});

test('choices, lists and functions are checked, and a secret is not shown', () => {
  const { check, oneOf, texts, callback, secret, text } = kinds;
  assert.deepEqual(
    [check('k', 'b', oneOf('a', 'b')), check('k', ['a'], texts), check('k', demo, callback())],
    ['b', ['a'], demo],
  );
  assert.throws(() => check('k', 'c', oneOf('a', 'b')), /k must be one of "a", "b", not "c"/);
  assert.throws(() => check('k', ['a', 1], texts), /an array of strings, not \["a",1\]/);
  assert.throws(() => check('k', { token: 'hunter2' }, secret(text)), /not an object.$/);
});

test('durations are shown in the unit that suits them', () => {
  assert.deepEqual([16.7, 1000, 2540].map(kinds.formatDuration), ['17 ms', '1 s', '2.5 s']);
});
