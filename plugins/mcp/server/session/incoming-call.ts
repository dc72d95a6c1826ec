import {
  type Awaitable,
  ExplainedError,
  type Fields,
  isThenable,
  quote,
} from '../../../../src/base/index.ts';
import {
  ErrorCode,
  isRequestId,
  lackedCapability,
  LazySignal,
  LOG_LEVELS,
  MODERN,
  type Progress,
  type QuestionMethod,
  readAnswer,
  type RequestId,
  RpcError,
  shapeProgress,
  shapeQuestion,
} from '../../protocol/index.ts';
import { handlerReturned, noSession } from '../input/question-limits.ts';
import type { Round } from './round.ts';

export interface Question {
  readonly method: string;
  readonly params: Fields;
  readonly key: string;
  /** Aborts when this one question is withdrawn. A modern client cannot be told, and its answer is ignored. */
  readonly signal?: AbortSignal | undefined;
}

/** Carries a call's questions to the client, in the way of one era. */
export interface Asker {
  /** The answer, if the client gave it before it was asked. */
  answerTo?(key: string): Fields | undefined;
  ask(question: Question, call: IncomingCall): Promise<Fields>;
}

const KEY_PREFIXES: Readonly<Record<QuestionMethod, string>> = {
  'elicitation/create': 'elicit',
  'sampling/createMessage': 'sample',
  'roots/list': 'roots',
};

/**
 * One run of the middleware and the handler. It sends through its latest round. If it ends between two rounds, it keeps
 * its outcome for the next.
 */
export class IncomingCall {
  /** The id of its first request. */
  readonly id: RequestId;
  locals: Fields | undefined;
  /** Its arguments are then mended no more, since that would get past a guard. */
  wasSeenByMiddleware = false;
  #round: Round;
  readonly #asker: Asker | undefined;
  #lazySignal: LazySignal | undefined;
  #asking: AbortController | undefined;
  #outcome: ((round: Round) => void) | undefined;
  #isOver = false;
  #questions = 0;
  #progress = -Infinity;

  constructor(round: Round, asker?: Asker) {
    this.id = round.id;
    this.#round = round;
    this.#asker = asker;
  }

  get round(): Round {
    return this.#round;
  }

  get lazySignal(): LazySignal {
    return (this.#lazySignal ??= new LazySignal());
  }

  get signal(): AbortSignal {
    return this.lazySignal.signal;
  }

  get isAborted(): boolean {
    return this.#lazySignal?.aborted ?? false;
  }

  /** Aborts when no answer is of use any more: the call was aborted, or its handler has ended. */
  get asking(): AbortSignal {
    return (this.#asking ??= new AbortController()).signal;
  }

  /** Sends the result, now or when it is there. */
  answerWith(result: Awaitable<Fields>): void {
    if (!isThenable(result)) {
      this.#end();
      return this.#round.reply(result);
    }
    this.moveTo(this.#round);
    result.then(
      (value) => this.#settle((round) => round.reply(value)),
      (error: unknown) => this.#settle((round) => round.fail(error)),
    );
  }

  moveTo(round: Round): void {
    this.#round = round;
    round.onAbort = (reason) => this.abort(reason);
    this.#outcome?.(round);
  }

  abort(reason: Error): void {
    this.lazySignal.abort(reason);
    this.#asking?.abort(reason);
  }

  /** Progress must grow, so a report that does not is left out. */
  progress(progress: Progress): void {
    const { meta, terms, isOpen } = this.#round;
    const { progressToken } = meta;
    if (!isOpen || !isRequestId(progressToken) || !(progress.progress > this.#progress)) return;
    this.#progress = progress.progress;
    this.#round.notify(
      'notifications/progress',
      shapeProgress(terms.revision, { ...progress, progressToken }),
    );
  }

  /**
   * Drops a log below the level that the client asked for. A modern client gets notifications only as part of a request
   * that is open, so any other is dropped too.
   */
  notify(method: string, params: Fields): void {
    const { terms, isOpen } = this.#round;
    if (!isOpen && terms.revision === MODERN) return;
    if (method !== 'notifications/message') return this.#round.notify(method, params);
    const { level, logger, data = null } = params;
    if (
      !terms.logLevel ||
      LOG_LEVELS.findIndex((each) => each === level) < LOG_LEVELS.indexOf(terms.logLevel)
    )
      return;
    this.#round.notify(method, { ...params, logger: typeof logger === 'string' ? logger : undefined, data });
  }

  async ask(method: string, params: Fields, givenKey?: string, signal?: AbortSignal): Promise<Fields> {
    const number = ++this.#questions;
    const key = givenKey ?? `${isQuestionMethod(method) ? KEY_PREFIXES[method] : 'ask'}-${number}`;
    const { revision } = this.#round.terms;
    this.signal.throwIfAborted();
    signal?.throwIfAborted();
    const known = this.#asker?.answerTo?.(key);
    if (known) return known;
    this.requireCapability(method, params);
    if (!this.#asker) throw new Error('Only a tool, a prompt or a resource can ask the client.');
    if (this.#isOver) throw handlerReturned();
    const answer = await this.#asker.ask(
      {
        method,
        params: isQuestionMethod(method) ? shapeQuestion(revision, method, params) : params,
        key,
        signal,
      },
      this,
    );
    return readAnswer(revision, params, answer);
  }

  /** Throws unless the client of the latest round can take this question. */
  requireCapability(method: string, params: Fields): void {
    const { revision, capabilities } = this.#round.terms;
    if (revision !== MODERN && this.#round.channel.host.isIsolated) throw noSession();
    if (!isQuestionMethod(method)) {
      if (revision !== MODERN) return;
      throw new ExplainedError(`A client of revision ${MODERN} cannot be asked ${quote(method)}.`);
    }
    const requiredCapabilities = lackedCapability(revision, capabilities, method, params);
    if (requiredCapabilities) {
      const message = `This needs the client capability ${JSON.stringify(requiredCapabilities)}, which the client lacks.`;
      throw new RpcError(ErrorCode.missingCapability, message, { requiredCapabilities });
    }
  }

  #settle(outcome: (round: Round) => void): void {
    this.#end();
    this.#outcome = outcome;
    outcome(this.#round);
  }

  #end(): void {
    this.#isOver = true;
    this.#asking?.abort(handlerReturned());
  }
}

function isQuestionMethod(method: string): method is QuestionMethod {
  return Object.hasOwn(KEY_PREFIXES, method);
}
