import { App } from 'wakeloop';
import { stdioProvider } from 'wakeloop/stdio';

await new App({ root: process.env.BENCH_ROOT ?? import.meta.dirname })
  .register(stdioProvider())
  .run(process.argv.slice(2));
