// A project outside the checkout, with the contenders and wakeloop as it is published.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { manifest, root } from '../scripts/paths.js';

const PEERS = ['@hono', '@modelcontextprotocol', '@tmcp', '@valibot', 'tmcp', 'valibot', 'zod'];

const sizeOf = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .reduce((sum, entry) => sum + fs.statSync(join(entry.parentPath, entry.name)).size, 0);

/** Gives its `folder`, and the bytes that wakeloop and its dependencies take there. */
export function stage(checkout = root) {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'wakeloop-bench-')));
  const modules = join(folder, 'node_modules');
  const copy = (from, to) => fs.cpSync(from, to, { recursive: true });
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  copy(join(root, 'bench/contenders'), folder);
  fs.writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  for (const name of [
    'package.json',
    'README.md',
    'LICENSE',
    ...manifest.files.filter((file) => file !== 'dist' && !file.startsWith('!')),
  ])
    copy(join(checkout, name), join(modules, manifest.name, name));
  execFileSync(
    process.execPath,
    [join(checkout, 'scripts/build.js'), '--out', join(modules, manifest.name, 'dist')],
    { stdio: 'inherit' },
  );
  const { packages } = JSON.parse(fs.readFileSync(join(checkout, 'package-lock.json'), 'utf8'));
  for (const [path, { dev, devOptional, optional, peer }] of Object.entries(packages)) {
    if (path && !(dev || devOptional || optional || peer)) copy(join(checkout, path), join(folder, path));
  }
  const installedBytes = sizeOf(modules);
  for (const name of PEERS) {
    fs.mkdirSync(dirname(join(modules, name)), { recursive: true });
    fs.symlinkSync(join(root, 'peers/node_modules', name), join(modules, name), 'junction');
  }
  return { folder, installedBytes };
}

export function versionOf(peer) {
  return JSON.parse(fs.readFileSync(join(root, 'peers/node_modules', peer, 'package.json'), 'utf8')).version;
}
