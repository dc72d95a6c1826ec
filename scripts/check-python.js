// Tries a Python client and a Python server against us. `mcp` comes from the interpreter that WAKELOOP_PYTHON
// names, or else from conda-forge through micromamba. Where neither is to be had, it says so and does nothing.
import { spawnSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.js';

function installed() {
  const prefix = join(root, 'node_modules/.cache/python-mcp');
  const python = join(prefix, 'bin/python');
  if (existsSync(python)) return python;
  const args = [
    'create',
    '--quiet',
    '--yes',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
    'mcp>=1.28,<2',
  ];
  if (spawnSync('micromamba', args, { stdio: 'inherit', timeout: 600_000 }).status === 0) return python;
  rmSync(prefix, { recursive: true, force: true });
}

const python = process.env.WAKELOOP_PYTHON ?? installed();
if (python) {
  const env = { ...process.env, WAKELOOP_PYTHON: python };
  process.exitCode =
    spawnSync(process.execPath, [join(root, 'test/peers/python.js')], { env, stdio: 'inherit' }).status ?? 1;
} else {
  console.log(
    'Not run: micromamba could not install the Python mcp package, and WAKELOOP_PYTHON is not set.',
  );
}
