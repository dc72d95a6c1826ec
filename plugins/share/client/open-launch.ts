import { createHash } from 'node:crypto';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDuration } from '../../../src/app/index.ts';
import { codeOf, formatBytes, VERSION } from '../../../src/base/index.ts';
import { type Loop, sleep } from '../../../src/loop/index.ts';
import { placeOf } from '../place.ts';
import { type Launch, MAX_OPENING_BYTES } from '../protocol.ts';
import { type Answer, ask, shareFolder } from './control.ts';
import { program } from './program.ts';
import { type Candidate, spawnBackground } from './spawn-background.ts';

const TIMEOUT = 60_000;
const PAUSE = 25;
/** How long a client that is starting the background process keeps the others from doing so too. */
const TURN = 5000;
/** One signal may be chance, such as a user's `kill`, so the start fails only at this many. */
const MAX_KILLS = 3;

let build: string | undefined;

/** Asks this build's background process for a launch, and starts that process if there is none. */
export async function openLaunch(launch: Launch, loop: Loop, signal: AbortSignal): Promise<Answer> {
  if (Buffer.byteLength(JSON.stringify(launch)) > MAX_OPENING_BYTES - 100)
    throw new Error(
      `Its arguments and variables are longer than ${formatBytes(MAX_OPENING_BYTES)}, the limit for a shared server.`,
    );
  build ??= `${VERSION}-${createHash('sha256').update(program()).digest('hex').slice(0, 8)}`;
  const place = placeOf(await shareFolder(), build);
  const turn = join(place.folder, `${build}.starting`);
  const deadline = loop.now() + TIMEOUT;
  let candidate: Candidate | undefined;
  let hasTurn = false;
  let kills = 0;
  try {
    while (loop.now() < deadline) {
      const answer = await ask(place, { request: 'open', launch }, loop);
      if (answer) return answer;
      if (candidate?.failure) throw new Error(candidate.failure);
      if (candidate?.signal && ++kills >= MAX_KILLS)
        throw new Error(
          `The background process was killed at each of ${kills} starts, last by ${candidate.signal}. ` +
            'Look for a limit on memory or a security tool that ends it, or do not share this server.',
        );
      signal.throwIfAborted();
      if (candidate ? candidate.isGone : (hasTurn = takeTurn(turn))) candidate = spawnBackground(place);
      await sleep(loop, PAUSE, signal);
    }
    throw new Error(
      `The background process did not start within ${formatDuration(TIMEOUT)}. Its log is ${place.log}.`,
    );
  } finally {
    candidate?.release();
    if (hasTurn) rmSync(turn, { force: true });
  }
}

/** The turn only saves work. If two start a process all the same, one gets the address and the other exits. */
function takeTurn(file: string): boolean {
  const taken = statSync(file, { throwIfNoEntry: false });
  if (taken && Math.abs(Date.now() - taken.mtimeMs) < TURN) return false;
  try {
    if (taken) rmSync(file, { force: true });
    writeFileSync(file, '', { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}
