// The server side of each official SDK, loaded on use.
export const loadSdk1 = async () => ({
  ...(await import('@modelcontextprotocol/sdk/server/mcp.js')),
  ...(await import('@modelcontextprotocol/sdk/server/completable.js')),
  ...(await import('@modelcontextprotocol/sdk/server/stdio.js')),
  ...(await import('zod')),
});

export const loadSdk2 = async () => ({
  ...(await import('@modelcontextprotocol/server')),
  ...(await import('@modelcontextprotocol/server/stdio')),
  z: (await import('zod')).z,
});
