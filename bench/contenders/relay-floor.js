// The floor among relays: it parses each line, gives a request an id of its own, and writes once for each read.
// Its arguments are the prefix that it takes off a tool's name, and then those of the server.
import { spawn } from 'node:child_process';

const [prefix, ...args] = process.argv.slice(2);
const server = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] });
const ids = new Map();
let lastId = 0;

function pass(from, to, rewrite) {
  let rest = '';
  from.setEncoding('utf8').on('data', (chunk) => {
    const end = chunk.lastIndexOf('\n');
    if (end === -1) return void (rest += chunk);
    let lines = '';
    for (const line of (rest + chunk.slice(0, end)).split('\n')) {
      const message = JSON.parse(line);
      if (message.id !== undefined) rewrite(message);
      lines += `${JSON.stringify(message)}\n`;
    }
    rest = chunk.slice(end + 1);
    to.write(lines);
  });
}

pass(process.stdin, server.stdin, (request) => {
  ids.set(++lastId, request.id);
  request.id = lastId;
  if (prefix && request.method === 'tools/call')
    request.params.name = request.params.name.slice(prefix.length);
});
pass(server.stdout, process.stdout, (response) => {
  const { id } = response;
  response.id = ids.get(id);
  ids.delete(id);
});
process.stdin.on('end', () => server.stdin.end());
