// How the failure of a shared server travels to its clients.
import { constants } from 'node:os';
import { type Fields, fieldsOf, type Redact } from '../../src/base/index.ts';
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
export function endedBy({ code, what, facts }: ConnectionError): Notice {
  const { phase, hint, stdout, stderr, exitCode, signal } = facts;
  return { kind: 'ended', code, what, facts: { phase, hint, stdout, stderr, exitCode, signal } };
}

/** `redact` hides the secrets of this client, which the client that started the server may not have named. */
export function errorIn(notice: Fields, redact: Redact): ConnectionError {
  const textOf = (value: unknown): string | undefined =>
    typeof value === 'string' ? redact(value) : undefined;
  const { hint, stdout, stderr, phase, exitCode, signal } = fieldsOf(notice.facts);
  return new ConnectionError(
    CODES.find((code) => code === notice.code) ?? 'CLOSED',
    typeof notice.what === 'string' ? notice.what : 'ended',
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
