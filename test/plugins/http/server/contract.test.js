import { listenerOf } from '../../../../dist/plugins/http/server/adapters/node-listener.js';
import { readBody } from '../../../../dist/plugins/http/server/body.js';
import { HttpServerTransport } from '../../../../dist/plugins/http/server/http-server-transport.js';
import { Reply } from '../../../../dist/plugins/http/server/reply.js';
import {
  parseJsonRpc as parse,
  serializeJsonRpc as serialize,
} from '../../../../dist/plugins/mcp/transport/framing/json.js';
import { MemoryAccount } from '../../../../dist/src/base/index.js';
import { Loop } from '../../../../dist/src/index.js';
import { transportContract } from '../../../support/transport-contract.js';
import { listen, post } from './endpoint.js';

// The contract has no handshake, so here each peer has a port of its own in place of a session id.
async function connect(t, transport) {
  const account = new MemoryAccount(new Loop(), console);
  const peer = transport.join('legacy');
  const url = await listen(
    t,
    listenerOf(async (request, respond) => {
      const body = await readBody(request, Infinity, account);
      await transport.admit();
      const reply = new Reply(request, respond, account, body.release);
      transport.deliver(peer, body, reply);
      reply.watch(new Loop());
    }),
  );
  const replies = [];
  return {
    // Each reply has a connection of its own, so the order is that of the requests.
    get received() {
      return replies.filter(Boolean).map(parse);
    },
    send(message) {
      const index = replies.push('') - 1;
      fetch(post(url, serialize(message)))
        .then((response) => response.text())
        .then(
          (json) => (replies[index] = json),
          () => {},
        );
    },
    leave: () => transport.leave(peer),
  };
}

transportContract('HttpServerTransport', {
  role: 'server',
  peers: true,
  skip: { congestion: 'each stream has a limit of its own, so that one reader cannot stall the others' },
  create(t) {
    const transport = new HttpServerTransport();
    return { transport, connect: () => connect(t, transport) };
  },
});
