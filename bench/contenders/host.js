// Runs one client in a process of its own, so that no contender shares a heap or compiled code with another.
import { load } from './load.js';

// A client is named `name` if it is in clients.js, and otherwise `file:name`.
const [name, file = 'clients'] = process.argv[2].split(':').toReversed();
const start = await (await import(`./${file}.js`)).CLIENTS[name]();
let started;

const ORDERS = {
  async open(launch, count = 1) {
    started = await start(launch, count);
    return started.servers.map(({ pid }) => pid);
  },
  load: (options) => load(started.servers[0], options),
  close: () => started.close().then(() => undefined),
};

process.on('message', async ([order, ...args]) => process.send({ outcome: await ORDERS[order](...args) }));
process.send({});
