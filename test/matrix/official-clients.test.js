import * as sdk1 from '../../peers/sdk1.js';
import * as sdk2 from '../../peers/sdk2.js';
import { repoPath } from '../support/repo-path.js';
import { answering, checkFeatures } from './features.js';
import { traceFile } from './our-client.js';
import { LAST_LEGACY, MODERN, tracedTest } from './schema-check.js';

const { z } = sdk1;
const CLIENTS = [
  ['1.x', sdk1, LAST_LEGACY, {}],
  ['2.x', sdk2, LAST_LEGACY, {}],
  ['2.x', sdk2, MODERN, { versionNegotiation: { mode: { pin: MODERN } } }],
];
const capabilities = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };

/** An official client behind the methods of ours. */
function adapt(client, sdk, revision) {
  let _meta;
  const list = (method, key) => async () => {
    const items = [];
    let cursor;
    do {
      const page = await client[method](cursor && { cursor });
      items.push(...page[key]);
      cursor = page.nextCursor;
    } while (cursor);
    return items;
  };
  return {
    listTools: list('listTools', 'tools'),
    listResources: list('listResources', 'resources'),
    listResourceTemplates: list('listResourceTemplates', 'resourceTemplates'),
    listPrompts: list('listPrompts', 'prompts'),
    readResource: (uri) => client.readResource({ uri }),
    getPrompt: (name, args) => client.getPrompt({ name, arguments: args }),
    complete: async (request) => (await client.complete(request)).completion,
    request: (method, params) => client.request({ method, params }, z.looseObject({})),
    callTool(name, args = {}, { signal, onProgress } = {}) {
      const options = { signal, onprogress: onProgress };
      const params = { name, arguments: args, _meta };
      return sdk === sdk1 ? client.callTool(params, undefined, options) : client.callTool(params, options);
    },
    async setLogLevel(level) {
      if (revision === MODERN) _meta = { 'io.modelcontextprotocol/logLevel': level };
      else await client.setLoggingLevel(level);
    },
    async subscribe(uri, listener) {
      const updated =
        sdk === sdk1 ? sdk1.types.ResourceUpdatedNotificationSchema : 'notifications/resources/updated';
      client.setNotificationHandler(updated, ({ params }) => params.uri === uri && listener());
      if (revision === MODERN) {
        const subscription = await client.listen({ resourceSubscriptions: [uri] });
        return () => subscription.close();
      }
      await client.subscribeResource({ uri });
      return () => client.unsubscribeResource({ uri });
    },
  };
}

function answer(client, sdk, { onElicit, onSample, onRoots }) {
  const handle = (method, schema, handler) =>
    client.setRequestHandler(sdk === sdk1 ? sdk1.types[schema] : method, ({ params }) => handler(params));
  handle('elicitation/create', 'ElicitRequestSchema', onElicit);
  handle('sampling/createMessage', 'CreateMessageRequestSchema', onSample);
  handle('roots/list', 'ListRootsRequestSchema', () => ({ roots: onRoots() }));
}

for (const [name, sdk, revision, options] of CLIENTS) {
  tracedTest(`every feature works under the official client ${name} in ${revision}`, revision, async (t) => {
    const [asked, heard, changed] = [[], [], []];
    const trace = traceFile(t);
    const client = new sdk.Client({ name: 'official', version: '1.0.0' }, { ...options, capabilities });
    t.after(() => client.close());
    answer(client, sdk, answering(asked));
    client.fallbackNotificationHandler = async (notification) => {
      heard.push(notification);
      if (notification.method.endsWith('/list_changed')) changed.push(notification.method.split('/')[1]);
    };
    const args = [repoPath('fixtures/matrix/ours.js'), trace];
    await client.connect(new sdk.StdioClientTransport({ command: process.execPath, args }));
    if (revision === MODERN)
      await client.listen({ toolsListChanged: true, resourcesListChanged: true, promptsListChanged: true });
    // The 2.x client gives the legacy code its modern number.
    const missingCode = sdk === sdk1 ? -32002 : -32602;
    await checkFeatures({
      client: adapt(client, sdk, revision),
      asked,
      heard,
      changed,
      revision,
      isOurs: true,
      missingCode,
    });
    await client.close();
    return [trace];
  });
}
