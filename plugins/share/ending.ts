// How the failure of a shared server travels to its clients.
import { constants } from 'node:os';
import { type Fields, fieldsOf } from '../../src/base/index.ts';
import { ConnectionError } from '../mcp/index.ts';
import type { Notice } from './protocol.ts';

const CODES = [
  'SPAWN_FAILED',
  'EXITED',
  'TIMEOUT',
  'TOO_LARGE',
  'OVERLOADED',
  'INVALID_RESPONSE',
  'UNSUPPORTED_PROTOCOL',
  'DENIED',
] as const;

/** Leaves out the server's name and command, since each client has its own words for them. */
export function endedBy({ code, what, message, stderr, exitCode, signal }: ConnectionError): Notice {
  // An error shows its phase, hint and stray stdout only in its message.
  const [sentence = '', ...labelled] = message
    .slice(message.indexOf(` ${what}`) + what.length + 1)
    .split(/\n {2}(?=\w+: )/);
  const [, phase, hint] = /^(?: during (.*?))?\.(?: (.*))?$/s.exec(sentence) ?? [];
  const stdout = labelled.find((part) => part.startsWith('stdout:'))?.replace(/^stdout: +|^ {11}/gm, '');
  return { kind: 'ended', code, what, facts: { phase, hint, stdout, stderr, exitCode, signal } };
}

export function errorIn(notice: Fields): ConnectionError {
  const { hint, stdout, stderr, phase, exitCode, signal } = fieldsOf(notice.facts);
  return new ConnectionError(
    CODES.find((code) => code === notice.code) ?? 'CLOSED',
    textOf(notice.what) ?? 'ended',
    {
      hint: textOf(hint),
      stdout: textOf(stdout),
      stderr: textOf(stderr),
      phase: textOf(phase),
      exitCode: typeof exitCode === 'number' ? exitCode : undefined,
      signal: isSignal(signal) ? signal : undefined,
    },
  );
}

function isSignal(value: unknown): value is NodeJS.Signals {
  return typeof value === 'string' && Object.hasOwn(constants.signals, value);
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
