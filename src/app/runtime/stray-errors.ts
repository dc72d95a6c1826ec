import { stackOf, writeStderr } from '../../base/index.ts';

/**
 * Logs uncaught errors and unhandled rejections, and keeps the process running. Otherwise one handler's stray
 * error would end every other call too. It writes to stderr and not to the logger, since the logger may be what
 * throws.
 */
export function outliveStrayErrors(subject: string): void {
  const reporter = (what: string) => (error: unknown) =>
    writeStderr(`${subject} serves on after ${what}: ${stackOf(error)}\n`);
  process.on('unhandledRejection', reporter('a rejection that nothing handled'));
  process.on('uncaughtException', reporter('an error that nothing caught'));
}
