// Gateways, relays, and bare peers of either era to talk to them.
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { startNode } from '../../support/child.js';
import { textOf } from '../../support/host.js';
import { repoPath } from '../../support/repo-path.js';
import { tempFolder } from '../../support/temp-folder.js';
import { until } from '../../support/until.js';

export const BIN = repoPath('dist/plugins/cli/bin.js');

const META = 'io.modelcontextprotocol/';
const ABLE = { elicitation: { form: {} }, sampling: {}, roots: { listChanged: true } };
const clientInfo = { name: 'peer', version: '1' };

/** The entry of `fixtures/gateway/server.js`, spoken to in this era. */
export const behind = (name, era = 'modern') => ({
  command: process.execPath,
  args: [repoPath('fixtures/gateway/server.js'), name],
  protocol: era === 'legacy' ? 'legacy' : 'auto',
});

/** Starts the bin in a new folder with these entries. After the test it is stopped in good order. */
export function wakeloop(t, mcpServers, args) {
  const cwd = tempFolder(t, { 'mcp.json': { mcpServers } });
  const started = startNode(t, [BIN, ...args], { cwd });
  t.after(() => (started.child.kill(), started.ended));
  return Object.assign(started, { cwd });
}

/** A command on stdio, with its one `peer`. */
export async function onStdio(t, mcpServers, args, options) {
  const started = wakeloop(t, mcpServers, args);
  return Object.assign(started, { peer: await Peer.of(started.child.stdout, started.child.stdin, options) });
}

/** A gateway on a socket. `join(options)` adds a peer. */
export async function onSocket(t, mcpServers, args = []) {
  const started = wakeloop(t, mcpServers, ['mcp:gateway', '--socket', 's', ...args]);
  const path = join(started.cwd, 's');
  await started.printed(/Serving the gateway/, 'stderr');
  return Object.assign(started, {
    path,
    async join(options) {
      const socket = connect(path).on('error', () => {});
      t.after(() => socket.destroy());
      return Object.assign(await Peer.of(socket, socket, options), { socket });
    },
  });
}

export class Peer {
  received = [];
  questions = [];
  #output;
  #options;
  #lastId = 100;

  /** `answer(question)` gives a result. If it gives nothing, a legacy peer leaves the question open. */
  static async of(input, output, { era = 'legacy', name = 'Ada', capabilities = ABLE, ...options } = {}) {
    const peer = new Peer();
    peer.#output = output;
    peer.#options = { era, capabilities, answer: ({ method }) => answersOf(name)[method], ...options };
    createInterface({ input })
      .on('line', (line) => peer.#receive(JSON.parse(line)))
      .on('error', () => {});
    const hello = { protocolVersion: '2025-11-25', capabilities, clientInfo };
    peer.greeting = await (era === 'legacy'
      ? peer.result('initialize', hello)
      : peer.result('server/discover'));
    if (era === 'legacy') peer.send({ method: 'notifications/initialized' });
    return peer;
  }

  send(message) {
    this.#output.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }

  /** Sends a request, and gives its id. */
  begin(method, params = {}, id = ++this.#lastId) {
    const { era, capabilities } = this.#options;
    const terms = {
      [`${META}protocolVersion`]: '2026-07-28',
      [`${META}clientCapabilities`]: capabilities,
      [`${META}clientInfo`]: clientInfo,
      [`${META}logLevel`]: this.logLevel,
    };
    this.send({
      id,
      method,
      params: era === 'legacy' ? params : { ...params, _meta: { ...terms, ...params._meta } },
    });
    return id;
  }

  replies(id) {
    return this.received.filter((message) => message.id === id && !message.method);
  }

  reply(id) {
    return until(() => this.replies(id)[0]);
  }

  /** The params of each notification of this kind so far. */
  heard(kind) {
    return this.received.flatMap(({ method, params = {} }) =>
      method === `notifications/${kind}` ? [params] : [],
    );
  }

  /** The result after any round trips. An error is thrown. */
  async result(method, params) {
    const { result, error } = await this.reply(this.begin(method, params));
    if (error) throw Object.assign(new Error(error.message), error);
    if (result.resultType !== 'input_required') return result;
    const answers = Object.entries(result.inputRequests).map(([key, each]) => [key, this.#asked(each)]);
    const { requestState } = result;
    return this.result(method, { ...params, requestState, inputResponses: Object.fromEntries(answers) });
  }

  call(name, args = {}) {
    return this.result('tools/call', { name, arguments: args });
  }

  async say(name, args) {
    return textOf(await this.call(name, args));
  }

  /** Starts the tool `hold` with the id and the progress token 1, and waits until it runs. */
  async hold(name, tag) {
    this.begin('tools/call', { name, arguments: { tag }, _meta: { progressToken: 1 } }, 1);
    await until(() => this.heard('progress').some(({ message }) => message === tag));
  }

  async watch(uris = []) {
    if (this.#options.era === 'legacy')
      return Promise.all(uris.map((uri) => this.result('resources/subscribe', { uri })));
    this.begin('subscriptions/listen', {
      notifications: { toolsListChanged: true, resourceSubscriptions: uris },
    });
    return until(() => this.heard('subscriptions/acknowledged').length > 0);
  }

  #asked(question) {
    this.questions.push(question);
    return this.#options.answer(question);
  }

  #receive(message) {
    this.received.push(message);
    const result = message.method && message.id !== undefined && this.#asked(message);
    if (result) this.send({ id: message.id, result });
  }
}

export const answersOf = (name) => ({
  'elicitation/create': { action: 'accept', content: { name } },
  'sampling/createMessage': { role: 'assistant', model: 'mock', content: { type: 'text', text: name } },
  'roots/list': { roots: [{ uri: `file:///${name}` }] },
});
