import assert from 'node:assert/strict';
import { join } from 'node:path';
import { host } from '../support/host.js';
import { tempFolder } from '../support/temp-folder.js';
import { answering, checkFeatures } from './features.js';
import { MODERN } from './schema-check.js';

export const traceFile = (t) => join(tempFolder(t), 'trace.jsonl');

/** Our client of the script in `args`, and the file of its trace. */
export async function tracedClient(t, entry, options) {
  const trace = traceFile(t);
  const { clients } = await host(t, { peer: { command: process.execPath, ...entry } }, { mcp: { trace } });
  return { client: clients.client('peer', options), trace };
}

/** Checks every feature with our client, and gives the file of its trace. */
export async function checkOurClient(t, entry, { revision, isOurs }) {
  const [asked, heard, changed, warnings] = [[], [], [], []];
  const { client, trace } = await tracedClient(t, entry, answering(asked));
  client.on('notification', (notification) => heard.push(notification));
  client.on('listChanged', (list) => changed.push(list));
  client.on('warning', (warning) => warnings.push(warning.message));
  await client.ready();
  assert.equal(client.protocolVersion, revision);
  const missingCode = isOurs && revision !== MODERN ? -32002 : -32602;
  await checkFeatures({ client, asked, heard, changed, revision, isOurs, missingCode });
  await client.close();
  assert.deepEqual(warnings, []);
  return trace;
}
