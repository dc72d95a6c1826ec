// The job's server. It serves stdio or, with --http, prints a URL and serves that until its input ends.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { createHttpHandler, nodeListener } from 'wakeloop/http';
import { createServer } from 'wakeloop/mcp';
import { runStdio } from 'wakeloop/stdio';

const named = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };

const server = createServer({ name: 'hello', version: '1.0.0' })
  .tool('greet', { input: named }, async ({ name }) => {
    for (const way of ['log', 'info', 'debug', 'dir', 'count', 'group']) console[way](`printed by ${way}`);
    console.groupEnd();
    console.table(['printed by table']);
    process.stdout.write('printed by write\n');
    await once(spawn('echo printed by child', { shell: true, stdio: 'inherit' }), 'close');
    return `Hello, ${name}!`;
  })
  .tool('ask', {}, async (_args, ctx) => {
    const { content } = await ctx.elicit({ message: 'Who is there?', schema: named });
    return `Hello, ${content.name}!`;
  })
  .tool('pid', {}, () => String(process.pid));

async function serveHttp() {
  const handler = createHttpHandler(server);
  const web = http.createServer(nodeListener(handler)).listen(0, '127.0.0.1');
  await once(web, 'listening');
  console.log(`http://127.0.0.1:${web.address().port}/mcp`);
  await once(process.stdin.resume(), 'end');
  await handler.close();
  web.close();
}

void (process.argv.includes('--http') ? serveHttp() : runStdio(server));
