import { fileURLToPath } from 'node:url';
import { App } from 'wakeloop';
import { ClientManager } from 'wakeloop/mcp';
import { stdioProvider } from 'wakeloop/stdio';

const SERVER = fileURLToPath(new URL('../../fixtures/soak/app.js', import.meta.url));
const MAX_ERRORS = 10;

/** The first servers, one of each era, are never ended, so that a leak in a server has time to show. */
export const ELDERS = 2;

/** The soak's host app. Its servers go by number: even ones are legacy, and odd ones modern. */
export class Fleet {
  /** The first errors that the host logged. */
  errors = [];
  #app;
  #clients;

  static async start(size, folder) {
    const fleet = new Fleet(size, folder);
    await fleet.#app.boot();
    fleet.#clients = fleet.#app.get(ClientManager);
    await fleet.rest();
    return fleet;
  }

  constructor(size, folder) {
    this.servers = Array.from({ length: size }, (_, server) => server);
    const mcpServers = Object.fromEntries(
      this.servers.map((server) => [`s${server}`, entry(server, folder)]),
    );
    const error = (line) => this.errors.length < MAX_ERRORS && this.errors.push(line);
    const logger = { debug() {}, info() {}, warn: error, error };
    this.#app = new App({ root: folder, logger, config: { mcp: { mcpServers } } }).register(stdioProvider());
  }

  client(server) {
    return this.#clients.client(`s${server}`);
  }

  /** Waits until every server is up, in its own era. Gives the largest heap among the elders. */
  async rest() {
    await Promise.all(this.servers.map((server) => this.client(server).ready()));
    const stray = this.servers.find(
      (server) => this.client(server).protocolVersion.startsWith('2026') !== isModern(server),
    );
    if (stray !== undefined) throw new Error(`Server ${stray} speaks the wrong era.`);
    const heaps = this.servers.slice(0, ELDERS).map((server) => this.client(server).callTool('heap'));
    return Math.max(...(await Promise.all(heaps)).map(({ content }) => Number(content[0].text)));
  }

  close() {
    return this.#app.close();
  }
}

function isModern(server) {
  return server % 2 === 1;
}

function entry(server, folder) {
  return {
    command: process.execPath,
    args: ['--expose-gc', SERVER, 'mcp:cli', 'witness'],
    env: { SOAK_JOURNALS: folder, SOAK_SERVER: String(server) },
    protocol: isModern(server) ? '2026-07-28' : 'legacy',
    restart: { tries: 1000, delay: 5, maxDelay: 50 },
    // The tool is not marked idempotent, so even this must never repeat it.
    retry: server % 4 >= 2,
  };
}
