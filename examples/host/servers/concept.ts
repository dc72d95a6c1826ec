import { createServer } from 'wakeloop/mcp';
import { z } from 'zod';

export default createServer({ name: 'concept', version: '1.0.0' })
  .tool(
    'echo',
    { description: 'Says it back', input: z.object({ message: z.string() }) },
    ({ message }) => message,
  )
  .tool(
    'add',
    {
      description: 'Adds two numbers',
      input: z.object({ a: z.number(), b: z.number() }),
      output: z.object({ sum: z.number() }),
    },
    ({ a, b }) => ({ sum: a + b }),
  );
