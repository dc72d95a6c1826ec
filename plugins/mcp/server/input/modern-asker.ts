import {
  deferred,
  type Deferred,
  type Fields,
  isRecord,
  onAbort,
  quote,
  toError,
} from '../../../../src/base/index.ts';
import { ASKING_METHODS, ErrorCode, isRepeatable, RpcError } from '../../protocol/index.ts';
import type { Service } from '../service.ts';
import { type Asker, IncomingCall, type Question } from '../session/incoming-call.ts';
import { IncomingContext } from '../session/incoming-context.ts';
import { requestOf, type Round } from '../session/round.ts';
import { cannotReplay, willReplay } from './question-limits.ts';
import { bindingOf } from './state-seal.ts';

type Answers = Map<string, Fields>;

/**
 * Asks a modern client: the round ends in `input_required`, the handler stays at its `await`, and the
 * client's retry carries on the same call.
 */
export class ModernAsker implements Asker {
  readonly #service: Service;
  readonly #call: IncomingCall;
  /** What a retry must repeat. It is taken before the handler runs, since that may change its arguments. */
  readonly #binding: string;
  /** Answers that came before their question. */
  readonly #early: Answers;
  /** Answers that the handler has had, for a replay. */
  readonly #given: Answers = new Map();
  readonly #open = new Map<string, Question & Deferred<Fields>>();

  private constructor(round: Round, service: Service, early: Answers) {
    this.#service = service;
    this.#call = new IncomingCall(round, this);
    this.#binding = bindingOf(round);
    this.#early = early;
  }

  /** Whether the call could ask anything. One that cannot is spared the cost of this class. */
  static mayNeed({ method, params, terms }: Round): boolean {
    const { elicitation, sampling, roots } = terms.capabilities;
    const sign = elicitation ?? sampling ?? roots ?? params.inputResponses ?? params.requestState;
    return sign !== undefined && ASKING_METHODS.has(method);
  }

  /** Starts the handler, or takes a retry back to it. */
  static serve(round: Round, service: Service): void {
    const { requestState } = round.params;
    const answers = answersIn(round.params);
    if (requestState === undefined) return new ModernAsker(round, service, answers).#run();
    const { held, state } = round.channel.host.waiting.claim(requestState, bindingOf(round));
    if (round.refusal) throw round.refusal;
    if (held instanceof ModernAsker) return held.resume(round, answers);
    if (!state.answers) {
      const message =
        'The process that held this call is gone, and the tool is not marked read-only or idempotent, so it ' +
        'was not run again. What it did before its question may have taken effect. Call it afresh if that is safe.';
      throw new RpcError(ErrorCode.invalidParams, message);
    }
    new ModernAsker(round, service, new Map([...answers, ...state.answers])).#run();
  }

  answerTo(key: string): Fields | undefined {
    const answer = this.#early.get(key);
    this.#early.delete(key);
    if (answer) this.#given.set(key, answer);
    return answer;
  }

  ask(question: Question): Promise<Fields> {
    if (this.#open.has(question.key) || this.#given.has(question.key)) {
      throw new Error(`Two questions of one call have the key ${quote(question.key)}. Give each its own.`);
    }
    const answer = deferred<Fields>();
    const signals = question.signal ? [this.#call.asking, question.signal] : [this.#call.asking];
    this.#open.set(question.key, { ...question, ...answer });
    const forgets = signals.map((signal) =>
      onAbort(signal, () => {
        this.#open.delete(question.key);
        answer.reject(signal.reason);
      }),
    );
    this.#sendSoon();
    return answer.promise.finally(() => forgets.forEach((forget) => forget()));
  }

  resume(round: Round, answers: Answers): void {
    round.firstParams = this.#call.round.firstParams;
    this.#call.moveTo(round);
    for (const [key, answer] of answers) {
      const question = this.#open.get(key);
      if (!question) continue;
      this.#open.delete(key);
      this.#given.set(key, answer);
      question.resolve(answer);
    }
    this.#sendSoon();
  }

  abort(reason: Error): void {
    this.#call.abort(reason);
  }

  #run(): void {
    this.#call.answerWith(this.#service.handle(requestOf(this.#call.round), new IncomingContext(this.#call)));
  }

  /** After this turn, so that questions asked together go out together. */
  #sendSoon(): void {
    setImmediate(() => {
      const { round } = this.#call;
      if (!round.isOpen || this.#open.size === 0) return;
      try {
        this.#send(round);
      } catch (error) {
        for (const question of this.#open.values()) question.reject(toError(error));
        this.#open.clear();
      }
    });
  }

  #send(round: Round): void {
    const service = this.#service;
    // A retry may declare less than the request in which the question was asked.
    for (const { method, params } of this.#open.values()) this.#call.requireCapability(method, params);
    const replayable = isRepeatable(round.method, () => service.tool(String(round.params.name)));
    const answers = replayable ? [...this.#given] : undefined;
    const { waiting, isIsolated } = round.channel.host;
    if (isIsolated && !replayable) throw cannotReplay();
    const requestState = isIsolated
      ? waiting.sealForReplay(this.#binding, answers, service.limits)
      : waiting.hold(this, round, this.#binding, answers, service.limits);
    const requests = [...this.#open].map(([key, { method, params }]) => [key, { method, params }]);
    round.reply({ resultType: 'input_required', inputRequests: Object.fromEntries(requests), requestState });
    if (isIsolated) this.abort(willReplay());
  }
}

function answersIn({ inputResponses = {} }: Fields): Answers {
  const invalid = (): Error =>
    new RpcError(ErrorCode.invalidParams, '"inputResponses" must map each key to an object.');
  if (!isRecord(inputResponses)) throw invalid();
  const answers: Answers = new Map();
  for (const [key, answer] of Object.entries(inputResponses)) {
    if (!isRecord(answer)) throw invalid();
    answers.set(key, answer);
  }
  return answers;
}
