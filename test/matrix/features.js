// Each feature, as a check of one client and one server. A check gets the `client`, what it has `heard` and been
// `asked`, whether the revision is `since` a date, whether the server `isOurs`, and the `missingCode` of a resource.
import assert from 'node:assert/strict';
import { BASE64, CONTENT, ICONS, LABELS, VISIT } from '../../fixtures/matrix/samples.js';
import { textOf } from '../support/host.js';
import { until } from '../support/until.js';

const TOOLS = ['add', 'content', 'fail', 'log', 'hang', 'grow', 'touch', 'form', 'visit', 'sample', 'roots'];
const ROOTS = [{ uri: 'file:///project', name: 'project' }];
const names = (items) => items.map(({ name }) => name);
const answerOf = async (client, tool) => JSON.parse(textOf(await client.callTool(tool)));
const countsOf = async (client) => (await client.request('acme/counts', {})).counts;

/** Handlers for a client, which note each question in `asked`. */
export function answering(asked) {
  return {
    onRoots: () => ROOTS,
    onElicit(request) {
      asked.push(request);
      if (request.mode === 'url') return { action: 'accept' };
      const tags = request.requestedSchema.properties.tags.type === 'array' ? ['a', 'b'] : 'a, b';
      return { action: 'accept', content: { name: 'Grace', size: 's', tags } };
    },
    onSample(request) {
      asked.push(request);
      return { role: 'assistant', model: 'mock', content: CONTENT.audio };
    },
  };
}

function contentFor(since) {
  const { text, image, audio, link, embedded } = CONTENT;
  const clip = { type: 'resource', resource: { uri: 'audio:clip', mimeType: 'audio/wav', blob: BASE64 } };
  return [
    since('2025-06-18') ? text : { ...text, annotations: { priority: 1 } },
    image,
    since('2025-03-26') ? audio : clip,
    since('2025-06-18') ? link : { type: 'text', text: 'text: demo://text' },
    embedded,
  ];
}

async function assertLacks(client, tool) {
  await assert.rejects(client.callTool(tool), { code: -32021, message: /elicitation/ });
}

const FEATURES = {
  async 'lists, across pages'({ client }) {
    assert.deepEqual(names(await client.listTools()), TOOLS);
    assert.deepEqual(names(await client.listResources()), ['text', 'blob', 'roots']);
    assert.deepEqual(names(await client.listPrompts()), ['trip', 'content', 'roots']);
    assert.equal((await client.listResourceTemplates())[0].uriTemplate, 'city://{city}');
  },

  async 'titles, icons and annotations'({ client, since, isOurs }) {
    for (const list of ['listTools', 'listResources', 'listResourceTemplates', 'listPrompts']) {
      const [{ title, description, icons }] = await client[list]();
      assert.equal(description, LABELS.description);
      assert.equal(title, since('2025-06-18') ? LABELS.title : undefined, list);
      // The official 1.x server drops the icons of tools and prompts.
      if (isOurs || list.includes('Resource'))
        assert.deepEqual(icons, since('2025-11-25') ? ICONS : undefined, list);
    }
    const [{ annotations }] = await client.listTools();
    assert.deepEqual(annotations, since('2025-03-26') ? { readOnlyHint: true } : undefined);
  },

  async 'every content type'({ client, since }) {
    assert.deepEqual((await client.callTool('content')).content, contentFor(since));
    const { messages } = await client.getPrompt('content');
    assert.deepEqual(
      messages.map(({ content }) => content),
      contentFor(since),
    );
  },

  async 'structured output'({ client, since }) {
    const [{ outputSchema }] = await client.listTools();
    const result = await client.callTool('add', { a: 1, b: 2 });
    assert.deepEqual(outputSchema?.required, since('2025-06-18') ? ['sum'] : undefined);
    assert.deepEqual(result.structuredContent, since('2025-06-18') ? { sum: 3 } : undefined);
    assert.deepEqual(JSON.parse(textOf(result)), { sum: 3 });
  },

  async failures({ client, missingCode }) {
    assert.equal((await client.callTool('fail')).isError, true);
    assert.equal((await client.callTool('add', { a: 'one' })).isError, true);
    await assert.rejects(client.getPrompt('absent'), { code: -32602 });
    await assert.rejects(client.readResource('demo://absent'), { code: missingCode });
  },

  async 'resources, blobs and templates'({ client }) {
    const read = async (uri) => (await client.readResource(uri)).contents[0];
    assert.deepEqual(await read('demo://text'), {
      uri: 'demo://text',
      mimeType: 'text/plain',
      text: 'words',
    });
    assert.equal((await read('demo://blob')).blob, BASE64);
    assert.equal((await read('city://rome')).text, 'rome');
  },

  async 'prompts and completion'({ client }) {
    assert.equal((await client.getPrompt('trip', { city: 'Rome' })).messages[0].content.text, 'Visit Rome');
    for (const ref of [
      { type: 'ref/prompt', name: 'trip' },
      { type: 'ref/resource', uri: 'city://{city}' },
    ]) {
      const request = { ref, argument: { name: 'city', value: 'Par' }, context: { arguments: {} } };
      assert.deepEqual((await client.complete(request)).values, ['Paris', 'Parma']);
    }
  },

  async logging({ client, heard }) {
    const logs = () =>
      heard.filter(({ method }) => method === 'notifications/message').map(({ params }) => params.data);
    await client.setLogLevel('warning');
    await client.callTool('log');
    await until(() => logs().length > 0);
    assert.deepEqual(logs(), [{ level: 'error' }]);
  },

  async 'progress, cancellation and a custom method'({ client, since }) {
    const controller = new AbortController();
    const reports = [];
    const onProgress = (report) => {
      reports.push(report);
      controller.abort(new Error('enough'));
    };
    await assert.rejects(client.callTool('hang', {}, { signal: controller.signal, onProgress }), /enough/);
    assert.deepEqual(reports, [{ progress: 1, total: 2, ...(since('2025-03-26') && { message: 'half' }) }]);
    await until(async () => (await countsOf(client)).cancelled === 1);
  },

  async 'a form'({ client, asked, since, isOurs }) {
    if (!since('2025-06-18')) return assertLacks(client, 'form');
    const content = { name: 'Grace', size: 's', tags: ['a', 'b'] };
    assert.deepEqual(await answerOf(client, 'form'), { action: 'accept', content });
    assert.equal(asked.at(-1).requestedSchema.properties.tags.type, since('2025-11-25') ? 'array' : 'string');
    if (isOurs) assert.equal((await countsOf(client)).asked, 1);
  },

  async 'a URL to visit'({ client, asked, since }) {
    if (!since('2025-11-25')) return assertLacks(client, 'visit');
    assert.deepEqual(await answerOf(client, 'visit'), { action: 'accept' });
    assert.equal(asked.at(-1).url, VISIT.url);
  },

  async sampling({ client, asked, since }) {
    const content = since('2025-03-26') ? CONTENT.audio : { type: 'text', text: '[audio, audio/wav]' };
    assert.deepEqual(await answerOf(client, 'sample'), { role: 'assistant', model: 'mock', content });
    assert.deepEqual(asked.at(-1).messages, [{ role: 'user', content }]);
  },

  async roots({ client, isOurs }) {
    assert.deepEqual(await answerOf(client, 'roots'), { roots: ROOTS });
    if (!isOurs) return;
    assert.equal((await client.readResource('demo://roots')).contents[0].text, ROOTS[0].uri);
    assert.equal((await client.getPrompt('roots')).messages[0].content.text, ROOTS[0].uri);
  },

  async subscriptions({ client }) {
    let updates = 0;
    const end = await client.subscribe('demo://text', () => updates++);
    await client.callTool('touch');
    await until(() => updates > 0);
    await end();
    await client.callTool('touch');
    assert.equal(updates, 1);
  },

  async 'list changes'({ client, changed }) {
    await client.callTool('grow');
    await until(() => ['tools', 'resources', 'prompts'].every((list) => changed.includes(list)));
    for (const list of ['listTools', 'listResources', 'listPrompts'])
      assert.ok(names(await client[list]()).includes('new'), list);
  },
};

/** Runs every check over one connection, and reports all that fail. */
export async function checkFeatures({ revision, ...pair }) {
  const failures = [];
  for (const [name, check] of Object.entries(FEATURES)) {
    await check({ ...pair, since: (date) => revision >= date }).catch((error) =>
      failures.push(`${name}: ${error.stack}`),
    );
  }
  assert.ok(failures.length === 0, failures.join('\n\n'));
}
