/** `verify` is asked once, and the guard remembers the token as it does a JWT whose signature it has checked. */
async function guarded(token) {
  const { bearerAuth } = await import('wakeloop/oauth');
  const middleware = bearerAuth({
    issuer: 'https://login.example',
    resource: 'https://mcp.example/mcp',
    scopes: ['read'],
    verify: (given) => given === token && { sub: 'bench', scope: 'read', exp: Date.now() / 1000 + 3600 },
  });
  return { middleware };
}

export default process.env.BENCH_TOKEN ? await guarded(process.env.BENCH_TOKEN) : {};
