// The driver of every server, and the floor among the clients: no library, and one write for each read.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

const clientInfo = { name: 'driver', version: '1.0.0' };
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': {},
};

/** Starts a server and greets it. Gives `{ pid, echo(message), close() }`, where `echo` gives the result. */
export async function open({ args, env, cwd, era, tool = 'echo' }) {
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const _meta = era === 'modern' ? MODERN_META : undefined;
  const waiting = new Map();
  let [lastId, rest, burst] = [0, '', ''];

  function flush() {
    child.stdin.write(burst);
    burst = '';
  }
  function send(message) {
    if (burst === '') process.nextTick(flush);
    burst += `${JSON.stringify(message)}\n`;
  }
  const request = (method, params) =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve);
      send({ jsonrpc: '2.0', id: lastId, method, params });
    });

  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    const end = chunk.lastIndexOf('\n');
    if (end === -1) return void (rest += chunk);
    for (const line of (rest + chunk.slice(0, end)).split('\n')) {
      const { id, method, result, error } = JSON.parse(line);
      if (error) throw new Error(`${args[0]} answered ${JSON.stringify(error)}`);
      if (method === 'ping') send({ jsonrpc: '2.0', id, result: {} });
      if (method) continue;
      waiting.get(id)?.(result);
      waiting.delete(id);
    }
    rest = chunk.slice(end + 1);
  });
  child.on('exit', (code) => {
    if (waiting.size > 0) throw new Error(`${args[0]} exited with ${code} and owes ${waiting.size} replies.`);
  });

  if (_meta) {
    await request('server/discover', { _meta });
  } else {
    await request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
    send({ jsonrpc: '2.0', method: 'notifications/initialized' });
  }
  return {
    pid: child.pid,
    echo: (message) => request('tools/call', { name: tool, arguments: { message }, _meta }),
    close: () => (child.stdin.end(), exited),
  };
}
