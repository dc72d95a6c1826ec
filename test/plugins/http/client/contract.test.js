import { httpConnectionTo } from '../../../../dist/plugins/http/client/http-connection.js';
import { Loop } from '../../../../dist/src/loop/loop.js';
import { transportContract } from '../../../support/transport-contract.js';
import { listen } from './scripted-http.js';

transportContract('An HTTP connection', {
  role: 'client',
  skip: {
    congestion: 'no message waits behind another',
    leaving: 'a server with no session cannot be seen to leave',
  },
  async create(t) {
    const received = [];
    const { url, seen } = await listen(t, ({ message, stream }) => {
      received.push(message);
      stream();
    });
    const transport = httpConnectionTo({ loop: new Loop() }, { url, headers: {} });
    // HTTP keeps no order between streams, so each reply waits until the last has arrived.
    let arrived = Promise.resolve();
    function send(reply) {
      const { event } = seen.find(({ message }) => message.id === reply.id);
      arrived = arrived.then(() => {
        event(reply).end();
        return new Promise((resolve) => transport.on('message', resolve));
      });
    }
    return { transport, connect: () => ({ received, send }) };
  },
});
