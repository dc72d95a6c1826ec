import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { everythingServer, filesystemServer, memoryServer } from '../../peers/programs.js';
import { desk, MODERN, rawHost, relayed } from '../plugins/gateway/raw-host.js';
import { repoPath } from '../support/repo-path.js';
import { test } from '../support/suite.js';

const LISTS = ['tools/list', 'prompts/list', 'resources/list', 'resources/templates/list'];
const call = (name, args = {}) => ['tools/call', { name, arguments: args }];
const everything = {
  args: [everythingServer],
  // It takes its roots a moment after its start, and says nothing on stderr of that.
  settle: (host) => host.printed(/Roots updated/),
  calls: [
    call('get-env'),
    call('get-roots-list'),
    call('get-structured-content', { location: 'Chicago' }),
    call('get-resource-links', { count: 2 }),
    call('get-tiny-image'),
    call('missing'),
    ['prompts/get', { name: 'simple-prompt' }],
    ['resources/read', { uri: 'demo://missing' }],
    ['com.example/unknown'],
  ],
};
const filesystem = {
  args: [filesystemServer, '.'],
  settle: (host) => host.printed(/Updated allowed directories/, 'stderr'),
  calls: [call('list_allowed_directories'), call('read_text_file', { path: 'a.txt' })],
};
const memory = { args: [memoryServer], calls: [call('read_graph')] };
const sdk2 = { args: [repoPath('peers/sdk2-stdio-server.js')], calls: [call('add', { a: 1, b: 2 })] };

/** A proxy follows its server's tasks itself, so it declares none and has each tool called plainly. */
const withoutTasks = (key, value) => (key === 'tasks' || key === 'taskSupport' ? undefined : value);

async function transcript(t, args, place, { calls, settle }, revision) {
  const roots = [{ uri: pathToFileURL(join(place.cwd, 'root')).href, name: 'root' }];
  const host = rawHost(t, args, place, { revision, roots });
  const said = { greeting: await host.greet() };
  for (const method of LISTS) said[method] = await host.ask(method);
  const startedForLists = host.stderr !== '';
  await host.ask(...calls[0]);
  await settle?.(host);
  said.calls = [];
  for (const each of calls) said.calls.push(await host.ask(...each));
  said.questions = [...new Set(host.heard.map(({ method }) => method))].filter(
    (each) => !each.startsWith('notif'),
  );
  Object.assign(said, { stderr: (await host.close()).stderr });
  return { said: JSON.parse(JSON.stringify(said, withoutTasks)), startedForLists };
}

for (const [name, server, revision] of [
  ['server-everything', everything, '2025-11-25'],
  ['server-everything', everything, '2024-11-05'],
  ['server-filesystem', filesystem, '2025-06-18'],
  ['server-filesystem', filesystem, MODERN],
  ['server-memory', memory, '2025-03-26'],
  ['an SDK 2 server', sdk2, MODERN],
  ['an SDK 2 server', sdk2, '2025-11-25'],
]) {
  test(
    `a host of ${revision} sees ${name} through mcp:relay as it does directly, eager or lazy`,
    async (t) => {
      const place = desk(t, { 'root/a.txt': 'text' });
      place.env.MEMORY_FILE_PATH = join(place.cwd, 'memory.jsonl');
      const run = (args) => transcript(t, args, place, server, revision);
      const lazy = relayed(['--lazy'], server.args);
      const [direct, eager, cold] = await Promise.all([server.args, relayed([], server.args), lazy].map(run));
      const kept = await run(lazy);
      for (const each of [eager, cold, kept]) assert.deepEqual(each.said, direct.said);
      assert.deepEqual([cold.startedForLists, kept.startedForLists], [true, false]);
    },
    { timeout: 120_000 },
  );
}
