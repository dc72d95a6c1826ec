#!/usr/bin/env node
import { App } from '../../src/app/index.ts';
import { VERSION } from '../../src/base/index.ts';
import { gatewayProvider } from '../gateway/index.ts';
import { httpProvider } from '../http/index.ts';
import { sdkProvider } from '../sdk/index.ts';
import { shareProvider } from '../share/index.ts';
import { stdioProvider } from '../stdio/index.ts';
import { cliProvider } from './provider.ts';

const { parseArgs } = process.getBuiltinModule('node:util');

const argv = process.argv.slice(2);
const root = {
  type: 'string',
  value: 'DIR',
  // A command that starts this program again passes the root on, so it needs one even without `--root`.
  default: '.',
  summary: 'Find the config files there, not in the working directory',
} as const;
const given = parseArgs({ args: argv, options: { root }, strict: false }).values.root;

await new App({
  name: 'wakeloop',
  version: VERSION,
  root: (typeof given === 'string' && given) || process.cwd(),
})
  .option('root', root)
  .register(stdioProvider())
  .register(cliProvider())
  .register(gatewayProvider())
  .register(shareProvider())
  .register(httpProvider())
  .register(sdkProvider())
  .run(argv);
