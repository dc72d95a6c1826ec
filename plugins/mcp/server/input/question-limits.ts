import { formatDuration } from '../../../../src/app/index.ts';
import { MODERN } from '../../protocol/index.ts';
import { QuestionError } from '../failures.ts';

export interface QuestionLimits {
  /** How long a handler waits for an answer, in milliseconds. */
  readonly questionTimeout: number;
  readonly maxWaiting: number;
}

export function stopping(): Error {
  return new QuestionError('The server is stopping, so the client can no longer answer.');
}

export function handlerReturned(): Error {
  return new QuestionError('The handler has returned, so it can no longer ask the client.');
}

export function unanswered({ questionTimeout }: QuestionLimits): Error {
  return new QuestionError(
    `The client gave no answer within questionTimeout (${formatDuration(questionTimeout)}).`,
  );
}

export function tooManyWaiting({ maxWaiting }: QuestionLimits): Error {
  return new QuestionError(
    `${maxWaiting} calls wait for an answer, which is maxWaiting. Try later, or raise that option.`,
  );
}

export function cannotReplay(): Error {
  return new QuestionError(
    'On this runtime a call cannot wait for an answer, so a tool that asks is run again from its start. ' +
      'If that is safe, give the tool annotations: { idempotentHint: true }, or readOnlyHint.',
  );
}

export function willReplay(): Error {
  return new QuestionError('The question has been sent. The handler will be run again with the answer.');
}

export function noSession(): Error {
  return new QuestionError(
    `On this runtime the server keeps no sessions, so it can ask only a client of revision ${MODERN}.`,
  );
}
