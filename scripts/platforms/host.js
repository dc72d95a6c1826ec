// The job's host. It calls one tool of the server in a config file, prints the text, and closes when its input ends.
import { once } from 'node:events';
import { createClients } from 'wakeloop/agent';

async function host(configFile, tool) {
  const onElicit = () => ({ action: 'accept', content: { name: 'Ada' } });
  const clients = await createClients({ configFile, onElicit });
  const { content } = await clients.client('only').callTool(tool);
  console.log(content[0].text);
  await once(process.stdin.resume(), 'end');
  await clients.close();
}

void host(...process.argv.slice(2));
