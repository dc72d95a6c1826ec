// Both ends of a local socket.
export { AddressTaken } from './claim-socket.ts';
export { readLine, writeLine } from './opening-line.ts';
export { checkPrivateFolder, makePrivateFolder } from './private-folder.ts';
export { reach } from './reach.ts';
export { SocketConnection } from './socket-connection.ts';
export { SocketListener } from './socket-listener.ts';
export { fitsSocket, pipeNamed, socketPath } from './socket-path.ts';
export { SocketPeers } from './socket-peers.ts';
export { SocketServer } from './socket-server.ts';
export { secretIn } from './user-secret.ts';
