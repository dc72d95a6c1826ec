import { createServer } from 'node:http';

/** Serves on a free port of loopback, and prints the URL as `mcp:http` does. */
export function listen(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1', () =>
    console.error(`http://127.0.0.1:${server.address().port}/mcp`),
  );
}
