import { writeStderr } from '../../../src/app/logger.ts';
import { quote } from '../../../src/app/printable.ts';
import { stackOf } from '../../../src/app/unknown.ts';

/**
 * Node would end the process for an error that a handler left behind, and every other call with it.
 * This writes to stderr, not to the logger, since the logger may be what throws.
 */
export function outliveStrayErrors(server: string): void {
  const reporter = (what: string) => (error: unknown) =>
    writeStderr(`MCP server ${quote(server)} serves on after ${what}: ${stackOf(error)}\n`);
  process.on('unhandledRejection', reporter('a rejection that nothing handled'));
  process.on('uncaughtException', reporter('an error that nothing caught'));
}
