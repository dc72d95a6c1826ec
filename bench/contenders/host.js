// Runs one client in a process of its own, so that no contender shares a heap or compiled code with another.
import { CLIENTS } from './clients.js';
import { load } from './load.js';

const start = await CLIENTS[process.argv[2]]();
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
