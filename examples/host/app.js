#!/usr/bin/env node
// A host app: `mcp:cli concept` serves its own server, and `tour` consumes each of its entries.
import { App } from 'wakeloop';
import { cliProvider } from 'wakeloop/cli';
import { ClientManager } from 'wakeloop/mcp';
import { stdioProvider } from 'wakeloop/stdio';

const CALLS = {
  concept: ['echo', { message: 'hello' }],
  neo4j: ['get-schema'],
};

async function tour(clientManager) {
  for (const [name, [tool, args]] of Object.entries(CALLS)) {
    const client = clientManager.client(name);
    const tools = await client.listTools();
    console.log(
      `${name} speaks ${client.protocolVersion} and has ${tools.map((each) => each.name).join(', ')}`,
    );
    const { content } = await client.callTool(tool, args);
    console.log(`  ${tool}: ${content[0].text}`);
  }
}

const app = new App({ root: import.meta.dirname });
app.register(stdioProvider()).register(cliProvider());
app.sketch({
  name: 'tour',
  summary: 'List and call the tools of each server',
  create: ({ stop }) => ({ boot: () => tour(app.get(ClientManager)).then(() => stop()) }),
});
await app.run(process.argv.slice(2));
