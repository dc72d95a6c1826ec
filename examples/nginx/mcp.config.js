import { createServer, defineMcpConfig } from 'wakeloop/mcp';

const schema = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] };

const greeter = createServer({ name: 'greeter', version: '1.0.0' })
  .tool('whoami', { description: 'Names the process that answers' }, () => String(process.pid))
  .tool(
    'greet',
    { description: 'Asks for a name', annotations: { readOnlyHint: true } },
    async (_args, ctx) => {
      const { content } = await ctx.elicit({ message: `Process ${process.pid} asks who you are.`, schema });
      return `Hello, ${content?.name ?? 'stranger'}, from process ${process.pid}.`;
    },
  );

export default defineMcpConfig({ serve: { greeter }, stateKey: process.env.STATE_KEY });
