// Bundles a Worker from the packed package, runs it on workerd, and has real clients use it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import * as sdk1 from '../../peers/sdk1.js';
import * as sdk2 from '../../peers/sdk2.js';
import { root } from '../paths.js';

/** The earliest date that the docs name. The check also runs at the latest that this workerd knows. */
const EARLIEST_DATE = '2025-09-15';
const RESOURCE = 'https://mcp.example/guarded';
const INFO = { name: 'check', version: '1.0.0' };

const workerSource = (issuer) => `
import { createHttpHandler } from 'wakeloop/http';
import { createServer } from 'wakeloop/mcp';
import { bearerAuth } from 'wakeloop/oauth';

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) });
const ask = async (ctx, message) =>
  (await ctx.elicit({ message, schema: object({ word: { type: 'string' } }) })).content.word;
let setups = 0;

const server = createServer({ name: 'worker', version: '1.0.0' })
  .setup(async () => void (await pause(100), setups++))
  .tool('add', { input: object({ a: { type: 'number' }, b: { type: 'number' } }) }, async ({ a, b }, ctx) => {
    ctx.progress(1);
    await pause(10);
    return String(a + b);
  })
  .tool('greet', { annotations: { readOnlyHint: true } }, async (_input, ctx) =>
    [await ask(ctx, 'Greeting?'), await ask(ctx, 'Name?')].join(', '))
  .tool('send', {}, (_input, ctx) => ask(ctx, 'To whom?'))
  .tool('whoami', {}, (_input, ctx) => ctx.auth.sub)
  .tool('setups', {}, () => String(setups));

const handlers = {
  '/mcp': createHttpHandler(server),
  '/guarded': createHttpHandler(server, {
    middleware: bearerAuth({ issuer: '${issuer}', jwksUri: '${issuer}/keys', resource: '${RESOURCE}' }),
  }),
};
export default { fetch: (request) => handlers[new URL(request.url).pathname](request) };
`;

/** `project` is a folder in which the packed package is installed. Returns a line to print, or throws. */
export async function check({ project }) {
  const platforms = createRequire(join(root, 'peers/platforms/package.json'));
  const { Miniflare } = platforms('miniflare');
  const workerd = platforms('workerd');
  const agent = createRequire(join(project, 'package.json')).resolve('wakeloop/agent');
  const { createClients } = await import(pathToFileURL(agent).href);
  const issuer = await startIssuer();
  const dates = [EARLIEST_DATE, workerd.compatibilityDate];
  try {
    const contents = await bundle(project, workerSource(issuer.url));
    for (const compatibilityDate of dates) {
      let log = '';
      const worker = new Miniflare({
        cf: false,
        host: '127.0.0.1',
        port: 0,
        modules: [{ type: 'ESModule', path: 'worker.js', contents }],
        compatibilityDate,
        compatibilityFlags: ['nodejs_compat'],
        handleRuntimeStdio: (...streams) =>
          streams.forEach((stream) => stream.on('data', (chunk) => (log += chunk))),
      });
      try {
        const origin = await worker.ready;
        await useWithOurs(createClients, origin, issuer.token);
        await useWithModernSdk(new URL('/mcp', origin));
        await useWithLegacySdk(new URL('/mcp', origin));
      } catch (cause) {
        throw new Error(`At the date ${compatibilityDate}: ${cause.message}\n${log}`, { cause });
      } finally {
        await worker.dispose();
      }
    }
  } finally {
    issuer.close();
  }
  return `workerd ${workerd.version}: served HTTP in both eras, a question and bearerAuth, at the dates ${dates.join(' and ')}`;
}

async function bundle(project, contents) {
  const { outputFiles } = await createRequire(join(root, 'peers/package.json'))('esbuild').build({
    stdin: { contents, resolveDir: project },
    bundle: true,
    format: 'esm',
    platform: 'node',
    conditions: ['workerd', 'worker', 'browser'],
    write: false,
    logLevel: 'silent',
  });
  return outputFiles[0].text;
}

async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const server = createServer((_request, response) => response.end(keys)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const token = await new SignJWT({ iss: url, aud: RESOURCE, sub: 'ada' })
    .setProtectedHeader({ alg: 'ES256' })
    .setExpirationTime('10m')
    .sign(privateKey);
  return { url, token, close: () => server.close().closeAllConnections() };
}

const textOf = ({ content }) => content[0].text;
const answerTo = ({ message }) => ({
  action: 'accept',
  content: { word: message === 'Name?' ? 'Ada' : 'Hello' },
});

async function useWithOurs(createClients, origin, token) {
  const url = new URL('/mcp', origin).href;
  const guarded = new URL('/guarded', origin).href;
  const clients = await createClients({
    mcpServers: {
      modern: { url },
      legacy: { url, protocol: 'legacy' },
      guarded: { url: guarded, headers: { Authorization: `Bearer ${token}` } },
    },
    onElicit: answerTo,
  });
  try {
    const [modern, legacy] = [clients.client('modern'), clients.client('legacy')];
    // These arrive while the setup runs, so all but one wait for what another request began.
    const sums = await Promise.all(
      Array.from({ length: 20 }, (_each, a) => (a % 2 ? modern : legacy).callTool('add', { a, b: 1 })),
    );
    assert.deepEqual(
      sums.map(textOf),
      Array.from({ length: 20 }, (_each, a) => String(a + 1)),
    );
    assert.equal(textOf(await modern.callTool('greet')), 'Hello, Ada');
    assert.match(textOf(await modern.callTool('send')), /idempotentHint/);
    for (let call = 0; call < 2; call++)
      assert.equal(textOf(await clients.client('guarded').callTool('whoami')), 'ada');
    assert.equal(textOf(await modern.callTool('setups')), '1');
    const forged = await fetch(guarded, { method: 'POST', headers: { authorization: `Bearer ${token}A` } });
    assert.equal(forged.status, 401, await forged.text());
  } finally {
    await clients.close();
  }
}

async function useWithModernSdk(url) {
  const client = new sdk2.Client(INFO, {
    capabilities: { elicitation: { form: {} } },
    versionNegotiation: { mode: 'auto' },
  });
  client.setRequestHandler('elicitation/create', ({ params }) => answerTo(params));
  await client.connect(new sdk2.StreamableHTTPClientTransport(url));
  try {
    await listAndCall(client);
    assert.equal(textOf(await client.callTool({ name: 'greet' })), 'Hello, Ada');
  } finally {
    await client.close();
  }
}

async function useWithLegacySdk(url) {
  const client = new sdk1.Client(INFO, { capabilities: { elicitation: {} } });
  await client.connect(new sdk1.StreamableHTTPClientTransport(url));
  try {
    await listAndCall(client);
    const reports = [];
    await client.callTool({ name: 'add', arguments: { a: 1, b: 1 } }, undefined, {
      onprogress: ({ progress }) => reports.push(progress),
    });
    assert.deepEqual(reports, [1]);
    assert.match(textOf(await client.callTool({ name: 'greet' })), /keeps no sessions/);
  } finally {
    await client.close();
  }
}

async function listAndCall(client) {
  const { tools } = await client.listTools();
  assert.deepEqual(
    tools.map(({ name }) => name),
    ['add', 'greet', 'send', 'whoami', 'setups'],
  );
  assert.equal(textOf(await client.callTool({ name: 'add', arguments: { a: 2, b: 3 } })), '5');
  assert.equal((await client.callTool({ name: 'add', arguments: { a: 'two' } })).isError, true);
}
