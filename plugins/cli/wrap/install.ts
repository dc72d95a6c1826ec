import { App, refuseExtra, restartFlags, type Sketch, type SketchContext } from '../../../src/app/index.ts';
import { printable, quote, unknownName, UsageError } from '../../../src/base/index.ts';
import { servingWords } from '../../gateway/internal.ts';
import { planInstall, runningLauncher } from '../../harness/index.ts';
import { ClientManager, mcpProvider } from '../../mcp/index.ts';
import { task } from '../task.ts';
import { editFiles, type Job } from './edit-files.ts';
import { targetsOf } from './targets.ts';

const paths = process.getBuiltinModule('node:path');

/** `mcp:install`. A `--config` named `mcp.config.*` holds the `serve` entry, and any other is a file to edit. */
export function install(context: SketchContext): Sketch {
  const { app, options } = context;
  return task(context, async (signal) => {
    refuseExtra(context, 1);
    const [name = ''] = context.args;
    const { node, script, warnings } = runningLauncher();
    const flagged = app.optionValues('config').map((file) => paths.resolve(file));
    const sources = flagged.filter((file) => paths.basename(file).startsWith('mcp.config.'));
    await checkServed(app, name, sources);
    const targets = targetsOf({
      command: `mcp:install ${printable(name)}`,
      harnesses: app.optionValues('harness'),
      files: flagged.filter((file) => !sources.includes(file)),
      root: app.root,
      adds: true,
    });
    const flags = [
      // An app of the user's has no such option, since it knows its root.
      ...(typeof options.root === 'string' ? ['--root', app.root] : []),
      ...sources.flatMap((file) => ['--config', file]),
    ];
    const args = [...restartFlags(), script, ...servingWords(name, flags)];
    const entry = { name, command: node, args, replaces: options.force === true };
    const job: Job = {
      targets,
      creates: true,
      notes: warnings,
      plan: async ({ path, harness }, values) => [planInstall(path, values, { ...entry, harness })],
    };
    return editFiles(context, job, signal);
  });
}

/** Throws unless the config that the new entry will read has a `serve` entry of this name. */
async function checkServed(app: App, name: string, sources: readonly string[]): Promise<void> {
  const files = sources.length > 0 ? sources : [app.configFile('mcp')];
  // The running app has not read the named files, but only it has the entries that it was given in code.
  const configs = sources.length > 0 ? [] : [app.get(ClientManager).config];
  for (const mcp of files) {
    const reader = new App({ root: app.root, logger: app.logger, configFiles: { mcp } }).register(
      mcpProvider(),
    );
    try {
      await reader.boot();
      configs.push(reader.get(ClientManager).config);
    } finally {
      await reader.close();
    }
  }
  const served = [...new Set(configs.flatMap(({ serve }) => [...serve.keys()]))];
  if (served.includes(name)) return;
  if (configs.some(({ entries }) => entries.has(name)))
    throw new UsageError(`${quote(name)} is an mcpServers entry. mcp:install adds only serve entries.`);
  throw new UsageError(`${unknownName('serve entry', name, served)} ${configs.at(-1)?.whereFrom}`);
}
