// Holds the releases: 0.1.0.json lists the names of commit 99fda53, 180b6b7.json those of that commit, 0.2.0.json those
// of 22dbaab, and program.ts.txt is a program written against the first. None is edited to make a change pass. A new
// name, member, command or flag fails nothing here.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { manifest, tsc } from '../../scripts/paths.js';
import { runNode } from '../support/child.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';
import { tempFolder } from '../support/temp-folder.js';

const read = (name) => readFileSync(join(import.meta.dirname, name), 'utf8');
const words = (text) => text.match(/\S+/g) ?? [];
const releases = ['0.1.0.json', '180b6b7.json', '0.2.0.json'].map((name) => JSON.parse(read(name)));
const entries = releases.flatMap((release) => Object.entries(release.entries));
const commands = releases.flatMap((release) => Object.entries(release.commands));

/**
 * Returns a module that compiles only if the entry point declares every recorded name and member. A type is recorded
 * with `any` for each argument that it needs, and a member of a member as `outer.inner`.
 */
function namesModule(entry, { values, constants = '', types, members }) {
  const memberOf = (type, key) => `NonNullable<${type}>['${key}']`;
  const typeOf = (name) => name.replace(/^(typeof )?/, '$1released.');
  return [
    `import * as released from '${entry}';`,
    ...words(`${values} ${constants}`).map((name) => `void released.${name};`),
    ...[
      ...words(types).map(typeOf),
      ...Object.entries(members).flatMap(([name, list]) =>
        words(list).map((path) => path.split('.').reduce(memberOf, typeOf(name))),
      ),
    ].map((type, index) => `type Has${index} = ${type};`),
  ].join('\n');
}

async function compile(...args) {
  const { code, stdout, stderr } = await runNode([tsc, ...args], { timeout: 55_000 });
  assert.equal(code, 0, stdout + stderr);
}

test('every released entry point still exports its functions and classes', async () => {
  const missing = [];
  for (const [entry, { values, constants = '' }] of entries) {
    const exported = await import(entry);
    for (const name of words(values))
      if (typeof exported[name] !== 'function') missing.push(`${name} of ${entry}`);
    for (const name of words(constants)) if (!(name in exported)) missing.push(`${name} of ${entry}`);
  }
  assert.deepEqual(missing, []);
  assert.equal(
    JSON.parse(readFileSync(new URL(import.meta.resolve('wakeloop/package.json')))).name,
    'wakeloop',
  );
});

test(
  'every released type and member is still declared, and a program written against the release compiles',
  async (t) => {
    const sources = { 'program.ts': read('program.ts.txt') };
    for (const [index, [entry, record]] of entries.entries())
      sources[`${index}-${entry.replace('/', '-')}.ts`] = namesModule(entry, record);
    const compilerOptions = {
      strict: true,
      noEmit: true,
      skipLibCheck: true,
      module: 'nodenext',
      target: 'esnext',
      types: ['node'],
    };
    const files = {
      ...sources,
      'package.json': { type: 'module' },
      'tsconfig.json': { compilerOptions, files: Object.keys(sources) },
      'node_modules/wakeloop/package.json': manifest,
    };
    const project = tempFolder(t, files, { link: ['zod', '@types', '@standard-schema'] });
    const dist = join(project, 'node_modules/wakeloop/dist');
    const declarationsOnly = ['--declaration', '--emitDeclarationOnly', '--noCheck'];
    await compile('--project', repoPath(), '--outDir', dist, ...declarationsOnly);
    await compile('--project', project);
  },
  { timeout: 120_000 },
);

test('every released command still takes its flags, each with or without a value as before', async (t) => {
  const home = tempFolder(t);
  const options = { cwd: home, env: { HOME: home, USERPROFILE: home, WAKELOOP_HOME: home }, timeout: 25_000 };
  const helps = {};
  const lacking = async ([command, flags]) => {
    helps[command] ??= runNode([repoPath(manifest.bin.wakeloop), command, '--help'], options);
    const { code, stdout } = await helps[command];
    if (code !== 0) return [command];
    // The word that stands for a flag's value may change, and a flag may gain a short form.
    const shape = (flag) => flag.replace(/(--\S+) \S+$/, '$1 VALUE');
    const offered = [...stdout.matchAll(/^ +((?:-\w, )?--\S+(?: \S+)?)(?: {2}|$)/gm)].map(([, flag]) =>
      shape(flag),
    );
    return flags
      .filter((flag) => !offered.some((each) => each.endsWith(shape(flag))))
      .map((flag) => `${command} ${flag}`);
  };
  assert.deepEqual((await Promise.all(commands.map(lacking))).flat(), []);
});
