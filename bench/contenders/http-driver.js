// The driver of every HTTP server: raw kept-alive sockets, one for each call in flight, and one write for each call.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';

const REVISIONS = { legacy: '2025-11-25', modern: '2026-07-28' };
const clientInfo = { name: 'driver', version: '1.0.0' };
const MODERN_META = JSON.stringify({
  'io.modelcontextprotocol/protocolVersion': REVISIONS.modern,
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': {},
});
const buffer = Buffer.alloc(2 ** 16);

/** Returns `{ head, body }`, or nothing while `text` is only a part of a response. */
function responseIn(text) {
  let at = text.indexOf('\r\n\r\n') + 4;
  if (at < 4) return undefined;
  const head = text.slice(0, at);
  const length = /\ncontent-length: (\d+)/i.exec(head)?.[1];
  if (length) return text.length - at < Number(length) ? undefined : { head, body: text.slice(at) };
  if (!text.endsWith('\r\n0\r\n\r\n')) return undefined;
  for (let body = ''; ;) {
    const start = text.indexOf('\n', at) + 1;
    const size = Number.parseInt(text.slice(at, start), 16);
    if (size === 0) return { head, body };
    body += text.slice(start, start + size);
    at = start + size + 2;
  }
}

/** Returns a function that sends the ASCII text of a request, and resolves to its response. */
function pool(port) {
  const idle = [];
  function open() {
    let text = '';
    function callback(size) {
      const response = responseIn((text += buffer.latin1Slice(0, size)));
      if (!response) return;
      text = '';
      idle.push(line);
      line.resolve(response);
    }
    const socket = connect({ port, host: '127.0.0.1', noDelay: true, onread: { buffer, callback } });
    const line = { socket, resolve: undefined };
    socket.unref().on('close', () => {
      if (!idle.includes(line)) throw new Error('The server closed a connection that was owed a reply.');
      idle.splice(idle.indexOf(line), 1);
    });
    return line;
  }
  return (request) =>
    new Promise((resolve) => {
      const line = idle.pop() ?? open();
      line.resolve = resolve;
      line.socket.write(request, 'latin1');
    });
}

function resultOf({ head, body }, id) {
  const message = JSON.parse(body.startsWith('{') ? body : /^data: (\{.*)$/m.exec(body)[1]);
  if (!head.startsWith('HTTP/1.1 200') || message.id !== id || !message.result)
    throw new Error(`A wrong reply: ${head}${body}`);
  return message.result;
}

/** Starts a server, which prints its URL on stderr, and greets it. */
async function start({ args, env, era, token }) {
  const child = spawn(process.execPath, args, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'inherit', 'pipe'],
  });
  const exited = once(child, 'exit');
  for (const event of ['exit', 'disconnect']) process.on(event, () => child.kill());
  const [printed] = await Promise.race([once(child.stderr, 'data'), exited]);
  const port = /127\.0\.0\.1:(\d+)/.exec(printed)?.[1];
  if (!port) throw new Error(`${args[0]} did not start: ${printed}`);
  child.stderr.pipe(process.stderr);

  const send = pool(Number(port));
  let head =
    `POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:${port}\r\nContent-Type: application/json\r\n` +
    `Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: ${REVISIONS[era]}\r\n`;
  const post = (body) => send(`${head}Content-Length: ${body.length}\r\n\r\n${body}`);
  if (token) head += `Authorization: Bearer ${token}\r\n`;
  if (era === 'modern') {
    head += 'Mcp-Method: tools/call\r\nMcp-Name: echo\r\n';
  } else {
    const params = { protocolVersion: REVISIONS.legacy, capabilities: {}, clientInfo };
    const opened = await post(JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params }));
    resultOf(opened, 0);
    head += `Mcp-Session-Id: ${/\nmcp-session-id: (\S+)/i.exec(opened.head)[1]}\r\n`;
    await post('{"jsonrpc":"2.0","method":"notifications/initialized"}');
  }

  const meta = era === 'modern' ? `,"_meta":${MODERN_META}` : '';
  let lastId = 0;
  function echo(message) {
    const id = ++lastId;
    const params = `{"name":"echo","arguments":{"message":"${message}"}${meta}}`;
    return post(`{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":${params}}`).then((response) =>
      resultOf(response, id),
    );
  }
  return { servers: [{ pid: child.pid, echo }], close: () => (child.kill(), exited) };
}

export const CLIENTS = { raw: () => start };
