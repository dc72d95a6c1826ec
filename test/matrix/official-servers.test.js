import { repoPath } from '../support/repo-path.js';
import { checkOurClient } from './our-client.js';
import { LAST_LEGACY, MODERN, tracedTest } from './schema-check.js';

const SERVERS = [
  ['1', 'auto', LAST_LEGACY],
  ['2', 'legacy', LAST_LEGACY],
  ['2', 'auto', MODERN],
];

for (const [major, protocol, revision] of SERVERS) {
  tracedTest(
    `every feature works with the official server ${major}.x in ${revision}`,
    revision,
    async (t) => {
      const entry = { args: [repoPath('fixtures/matrix/official.js'), major], protocol };
      return [await checkOurClient(t, entry, { revision, isOurs: false })];
    },
  );
}
