// Each HTTP client as a function that connects to `url`. The pid that it returns is its own, for measuring memory.
const clientInfo = { name: 'bench', version: '1.0.0' };
const MODERN = '2026-07-28';
const LEGACY = '2025-11-25';
const connected = (echo, close) => ({ servers: [{ pid: process.pid, echo }], close });

function official({ Client }, { StreamableHTTPClientTransport }) {
  return async ({ url, era }) => {
    const client = new Client(
      clientInfo,
      era === 'modern' ? { versionNegotiation: { mode: { pin: MODERN } } } : {},
    );
    await client.connect(new StreamableHTTPClientTransport(new URL(url)));
    return connected(
      (message) => client.callTool({ name: 'echo', arguments: { message } }),
      () => client.close(),
    );
  };
}

/** The floor is `node:http` with keep-alive. It sends what the protocol demands, and checks nothing. */
function floor({ Agent, request }) {
  return async ({ url, era }) => {
    const { hostname, port, pathname: path } = new URL(url);
    const agent = new Agent({ keepAlive: true });
    const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
    const post = (message) =>
      new Promise((resolve, reject) => {
        request({ hostname, port, path, method: 'POST', agent, headers }, (response) => {
          let text = '';
          response.setEncoding('utf8');
          response.on('data', (chunk) => (text += chunk));
          response.on('end', () => resolve(text && JSON.parse(text.slice(text.indexOf('{'))).result));
        })
          .on('error', reject)
          .end(JSON.stringify(message));
      });
    let [id, _meta] = [0, undefined];
    if (era === 'modern') {
      Object.assign(headers, {
        'mcp-protocol-version': MODERN,
        'mcp-method': 'tools/call',
        'mcp-name': 'echo',
      });
      _meta = {
        'io.modelcontextprotocol/protocolVersion': MODERN,
        'io.modelcontextprotocol/clientInfo': clientInfo,
        'io.modelcontextprotocol/clientCapabilities': {},
      };
    } else {
      const params = { protocolVersion: LEGACY, capabilities: {}, clientInfo };
      await post({ jsonrpc: '2.0', id, method: 'initialize', params });
      Object.assign(headers, { 'mcp-protocol-version': LEGACY, 'mcp-session-id': 'bench' });
      await post({ jsonrpc: '2.0', method: 'notifications/initialized' });
    }
    return connected(
      (message) =>
        post({
          jsonrpc: '2.0',
          id: ++id,
          method: 'tools/call',
          params: { name: 'echo', arguments: { message }, _meta },
        }),
      async () => agent.destroy(),
    );
  };
}

export const CLIENTS = {
  floor: async () => floor(await import('node:http')),
  async wakeloop() {
    const [{ App }, { ClientManager }, { httpProvider }] = await Promise.all(
      ['wakeloop', 'wakeloop/mcp', 'wakeloop/http'].map((name) => import(name)),
    );
    return async ({ url, home, entry }) => {
      process.env.WAKELOOP_HOME = home;
      const config = { mcp: { mcpServers: { web: { url, ...entry } } } };
      const app = new App({ root: import.meta.dirname, config });
      await app.register(httpProvider()).boot();
      const client = app.get(ClientManager).client('web');
      await client.ready();
      return connected(
        (message) => client.callTool('echo', { message }),
        () => app.close(),
      );
    };
  },
  sdk1: async () =>
    official(
      await import('@modelcontextprotocol/sdk/client/index.js'),
      await import('@modelcontextprotocol/sdk/client/streamableHttp.js'),
    ),
  async sdk2() {
    const sdk = await import('@modelcontextprotocol/client');
    return official(sdk, sdk);
  },
};
