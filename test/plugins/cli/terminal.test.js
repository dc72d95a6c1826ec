import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { repoPath } from '../../support/repo-path.js';
import { test } from '../../support/suite.js';
import { until } from '../../support/until.js';
import { BIN, POSIX } from '../stdio/server/driver.js';
import { giving, project, scripted } from './project.js';

const NODE_PTY = repoPath('peers/node_modules/node-pty');
const skip = POSIX.skip || (!existsSync(NODE_PTY) && 'node-pty is not installed');
const onTerminal = (name, run) => test(name, run, { skip });

/** `sees(text)` waits for text that comes after what it last saw, with the escapes left out. */
function open(t, cwd, args, env) {
  const { spawn } = createRequire(import.meta.url)(NODE_PTY);
  const { NO_COLOR: _, ...inherited } = process.env;
  const pty = spawn(process.execPath, [BIN, ...args], { cwd, name: 'xterm', env: { ...inherited, ...env } });
  let exit;
  let seen = 0;
  const terminal = {
    screen: '',
    type: (text) => pty.write(text),
    exitCode: async () => (await until(() => exit)).exitCode,
    async sees(text) {
      const find = () => stripVTControlCharacters(terminal.screen).indexOf(text, seen);
      await until(() => find() >= 0).catch(() =>
        assert.fail(`No ${text} in ${JSON.stringify(terminal.screen)}`),
      );
      seen = find() + text.length;
    },
    async answers(...exchanges) {
      for (const [prompt, line] of exchanges) {
        await terminal.sees(prompt);
        terminal.type(`${line}\r`);
      }
    },
  };
  pty.onData((text) => (terminal.screen += text));
  pty.onExit((event) => (exit = event));
  t.after(() => exit ?? pty.kill('SIGKILL'));
  return terminal;
}

const calling = (t, ...args) => open(t, project(t), ['mcp:call', 'showcase', ...args]);

onTerminal('the list has a spinner and colour, and no colour with NO_COLOR', async (t) => {
  for (const NO_COLOR of ['', '1']) {
    const terminal = open(t, project(t), ['mcp:list'], { NO_COLOR });
    await terminal.sees('⠋ Waiting for showcase');
    await terminal.sees('connected');
    assert.equal(await terminal.exitCode(), 0);
    assert.equal(/\[\d+m/.test(terminal.screen), !NO_COLOR);
  }
});

onTerminal('progress is a bar, and Ctrl+C cancels the call on the server', async (t) => {
  const root = project(t);
  const terminal = open(t, root, ['mcp:call', 'showcase', 'hang', 'journal=journal']);
  await terminal.sees(`${'█'.repeat(6)}${'░'.repeat(18)} 25% digging\\x1b[2J`);
  terminal.type('\x03');
  assert.equal(await terminal.exitCode(), 130);
  assert.match(readFileSync(join(root, 'journal'), 'utf8'), /The user stopped the command/);
  assert.ok(terminal.screen.endsWith('\r\x1b[K'), JSON.stringify(terminal.screen.slice(-200)));
});

onTerminal('a form asks again until each field is valid, and shows what it will send', async (t) => {
  const terminal = calling(t, 'form');
  await terminal.sees('Who\\x07?');
  await terminal.answers(
    ['Answer?', ''],
    ['name (string): ', ''],
    ['is required', 'Ada'],
    ['age (integer): ', 'old'],
    ['Expected integer', '7'],
    ['less than 18', '36'],
    ['with commas between', 'red, blue'],
    ['news (y/n, default false): ', ''],
    ['optional', ''],
    ['Send {"name":"Ada"', 'y'],
  );
  await terminal.sees(
    '{"action":"accept","content":{"name":"Ada","age":36,"colours":["red","blue"],"news":false}}',
  );
  assert.equal(await terminal.exitCode(), 0);
});

onTerminal('at a question, no declines, Ctrl+D cancels it and Ctrl+C ends the command', async (t) => {
  for (const [keys, outcome, exitCode] of [
    ['n\r', '"decline"', 0],
    ['\x04', '"cancel"', 0],
    ['\x03', '^C', 130],
  ]) {
    const terminal = calling(t, 'form');
    await terminal.sees('Answer?');
    terminal.type(keys);
    assert.equal(await terminal.exitCode(), exitCode);
    if (exitCode === 0) await terminal.sees(outcome);
  }
});

onTerminal('a URL is shown with its true host', async (t) => {
  const terminal = calling(t, 'visit');
  await terminal.answers(['Host: login.example', 'y']);
  await terminal.sees('"accept"');
  assert.equal(await terminal.exitCode(), 0);
});

onTerminal('questions that come together are asked in turn', async (t) => {
  const terminal = calling(t, 'both');
  await terminal.answers(['Go on?', 'n'], ['Go on?', 'y']);
  await terminal.sees('decline then accept');
  assert.equal(await terminal.exitCode(), 0);
});

onTerminal('a legacy server gets its answer too', async (t) => {
  const params = {
    message: 'Sure?',
    requestedSchema: { type: 'object', properties: { ok: { type: 'boolean' } } },
  };
  const old = scripted({
    on: { 'tools/call': [{ ask: { id: 'q', method: 'elicitation/create', params } }] },
  });
  const terminal = open(t, project(t, { old }), ['mcp:call', 'old', 'echo']);
  await terminal.answers(['Answer?', 'y'], ['ok (y/n', 'y'], ['Send', 'y']);
  await terminal.sees('"content":{"ok":true}');
  assert.equal(await terminal.exitCode(), 0);
});

onTerminal("a peer's text is escaped, in JSON too", async (t) => {
  const root = project(t, { loud: giving({ content: [{ type: 'text', text: 'a\x1b[2J\x9b\u202e' }] }) });
  for (const [last, shown] of [
    ['any=thing', String.raw`a\x1b[2J\x9b\u202e`],
    ['--json', String.raw`a\u001b[2J\u009b\u202e`],
  ]) {
    const terminal = open(t, root, ['mcp:call', 'loud', 'echo', last]);
    await terminal.sees(shown);
    assert.equal(await terminal.exitCode(), 0);
  }
});
