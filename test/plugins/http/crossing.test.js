// Our own client against our own server.
import assert from 'node:assert/strict';
import { startNode } from '../../support/child.js';
import { test } from '../../support/suite.js';
import { tempFolder } from '../../support/temp-folder.js';
import { until } from '../../support/until.js';
import { createHttpHandler, nodeListener } from '../../../dist/plugins/http/index.js';
import { behind, BIN } from '../gateway/peer.js';
import { clientOf } from './client/scripted-http.js';
import { listen, MODERN, sample } from './server/endpoint.js';

const HANDLERS = {
  onElicit: () => ({ action: 'accept', content: { name: 'Ada' } }),
  onSample: () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Hello' } }),
  onRoots: () => [{ uri: 'file:///root' }],
};

for (const [protocol, serverEra] of [
  ['legacy', 'modern'],
  [MODERN, 'legacy'],
]) {
  test(`all features cross mcp:http, from a ${protocol} client to a relayed ${serverEra} server`, async (t) => {
    const root = tempFolder(t, { 'mcp.config.json': { mcpServers: { a: behind('a', serverEra) } } });
    const served = startNode(t, [BIN, 'mcp:http', 'a', '--root', root, '--port', '0']);
    const [url] = await served.printed(/http:\S+/, 'stderr');
    const { client, warnings } = await clientOf(t, { url, protocol }, HANDLERS);
    const say = async (...args) => (await client.callTool(...args)).content[0].text;
    const heard = [];
    client.on('notification', (notification) => heard.push(notification));
    const heardOf = (what) => heard.filter(({ method }) => method === `notifications/${what}`);

    assert.deepEqual(
      [await say('elicit'), await say('sample'), await say('roots')],
      ['Ada', 'Hello', 'file:///root'],
    );

    await client.setLogLevel('error');
    await say('log');
    await until(() => heardOf('message').length > 0);
    assert.deepEqual(
      heardOf('message').map(({ params }) => params.data),
      ['error'],
    );

    const stop = new AbortController();
    const onProgress = ({ message }) => stop.abort(new Error(`Progress of ${message}.`));
    await assert.rejects(say('hold', { tag: 'x' }, { signal: stop.signal, onProgress }), /Progress of x/);
    await until(async () => JSON.parse(await say('state')).cancelled.includes('x'));

    let updates = 0;
    await client.subscribe('demo://a', () => updates++);
    await say('touch', { uri: 'demo://a' });
    await until(() => updates > 0);

    await client.listTools();
    await say('grow', { tool: 'fresh' });
    await until(() => heardOf('tools/list_changed').length > 0);
    assert.ok((await client.listTools()).some(({ name }) => name === 'fresh'));

    assert.deepEqual(warnings, []);
    await client.close();
    served.child.kill('SIGTERM');
    await served.ended;
  });

  test(`the subscription of a ${protocol} client outlives a restart of its server`, async (t) => {
    const { server } = sample();
    server.resource('demo://a', { name: 'a' }, () => 'a');
    let handler = createHttpHandler(server);
    const url = await listen(
      t,
      nodeListener((request) => handler(request)),
    );
    const { client } = await clientOf(t, { url, protocol });
    let updates = 0;
    await client.subscribe('demo://a', () => updates++);

    await handler.close();
    handler = createHttpHandler(server);
    t.after(() => handler.close());
    await until(() => {
      server.resourceUpdated('demo://a');
      return updates > 0;
    });
    assert.equal((await client.callTool('whoami')).content[0].text, 'null');
  });
}
