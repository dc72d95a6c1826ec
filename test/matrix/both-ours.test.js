import { repoPath } from '../support/repo-path.js';
import { checkOurClient, traceFile } from './our-client.js';
import { REVISIONS, tracedTest } from './schema-check.js';

for (const revision of REVISIONS) {
  tracedTest(`every feature works between our client and our server in ${revision}`, revision, async (t) => {
    const trace = traceFile(t);
    const entry = { args: [repoPath('fixtures/matrix/ours.js'), trace], protocol: revision };
    return [trace, await checkOurClient(t, entry, { revision, isOurs: true })];
  });
}
