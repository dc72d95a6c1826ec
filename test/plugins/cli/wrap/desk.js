// A user's home folder, and the commands that edit it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runNode } from '../../../support/child.js';
import { tempFolder } from '../../../support/temp-folder.js';
import { BIN } from '../../stdio/server/driver.js';

/** Makes a home folder with `files`. No variable that names a harness's folder leads out of it. */
export function desk(t, files = {}, options = {}) {
  const home = tempFolder(t, files, options);
  const env = {
    HOME: home,
    USERPROFILE: home,
    WAKELOOP_HOME: join(home, '.wakeloop'),
    XDG_CONFIG_HOME: join(home, '.config'),
    APPDATA: join(home, 'AppData/Roaming'),
    LOCALAPPDATA: join(home, 'AppData/Local'),
    CLAUDE_CONFIG_DIR: undefined,
    CODEX_HOME: undefined,
    COPILOT_HOME: undefined,
    GEMINI_CLI_HOME: undefined,
    OPENCODE_CONFIG: undefined,
    OPENCODE_CONFIG_DIR: undefined,
  };
  const text = (file) => readFileSync(join(home, file), 'utf8');
  return {
    home,
    env,
    text,
    json: (file) => JSON.parse(text(file)),
    wakeloop: (...args) => runNode([BIN, ...args], { cwd: home, env }),
  };
}
