import { defineMcpConfig } from 'wakeloop/mcp';

export default defineMcpConfig({
  serve: { concept: () => import('./servers/concept.ts') },
  mcpServers: {
    concept: { command: process.execPath, args: ['app.js', 'mcp:cli', 'concept'] },
    // A fixture stands in for the real server, which would be { command: 'neo4j-mcp' }.
    neo4j: {
      command: process.execPath,
      args: ['neo4j-fixture.js'],
      env: { NEO4J_URI: '${NEO4J_URI:-bolt://localhost:7687}' },
    },
  },
});
