import {
  type App,
  howToInstall,
  isFile,
  refuseExtra,
  type Sketch,
  type SketchContext,
} from '../../../src/app/index.ts';
import { writeStderr } from '../../../src/base/index.ts';
import { ClientManager } from '../../mcp/index.ts';
import { FALLBACKS } from '../../mcp/internal.ts';
import { writeNewFile } from '../new-file.ts';
import { painter } from '../output/paint.ts';
import { jsonText } from '../output/text.ts';
import { servedEntry } from '../../gateway/internal.ts';
import { task } from '../task.ts';
import { MCP_CONFIG, SERVE_ENTRY, SERVER, SERVER_FILE, SERVER_NAME, STDIO_CONFIG } from './starter.ts';

const paths = process.getBuiltinModule('node:path');

/** `init`. Only the harness entry goes to stdout, so that it can be sent to a file. */
export function init(context: SketchContext): Sketch {
  const { app, options, stdout } = context;
  const say = (line: string): void => (options.json ? undefined : writeStderr(`${line}\n`));
  return task(context, async () => {
    refuseExtra(context, 0);
    const config = typeof options.config === 'string' ? paths.resolve(options.config) : app.configFile('mcp');
    say(place(app, 'mcp.config.ts', MCP_CONFIG, config));
    say(place(app, 'stdio.config.ts', STDIO_CONFIG, app.configFile('stdio')));
    say(place(app, SERVER_FILE, SERVER));
    for (const warning of leftToDo(app, config)) app.logger.warn(warning);

    const { command, args } = servedEntry(app, SERVER_NAME);
    say(`\nTry it with: mcp:call ${SERVER_NAME} greet name=Ada`);
    say('To publish it, add a bin that calls runStdio(): see node_modules/wakeloop/docs/shipping.md');
    say('Give this entry to your harness:\n');
    stdout.write(`${jsonText({ mcpServers: { [SERVER_NAME]: { command, args } } })}\n`);
    return 0;
  });
}

/**
 * Writes the file, unless it or an `existing` file with the same job is there. Returns a line that says what
 * was done.
 */
function place({ root }: App, file: string, text: string, existing?: string): string {
  const paint = painter(process.stderr);
  const path = existing ?? paths.join(root, file);
  const isNew = existing === undefined && writeNewFile(path, text);
  return `${isNew ? paint('green', 'created') : paint('yellow', 'kept   ')} ${paths.relative(process.cwd(), path)}`;
}

function* leftToDo(app: App, config: string | undefined): Generator<string> {
  const { root } = app;
  if (config === undefined) {
    const hidden = FALLBACKS.find((file) => isFile(paths.join(root, file)));
    if (hidden)
      yield `mcp.config.ts is now read in place of ${hidden}. For its servers, give --config ${hidden}.`;
  } else if (!app.get(ClientManager).config.serve.has(SERVER_NAME)) {
    yield `Add this to ${config}: serve: { ${SERVE_ENTRY} }`;
  }
  try {
    process
      .getBuiltinModule('node:module')
      .createRequire(paths.join(root, SERVER_FILE))
      .resolve('wakeloop/mcp');
  } catch {
    yield `These files import wakeloop, so install it in ${root}. ${howToInstall()}`;
  }
}
