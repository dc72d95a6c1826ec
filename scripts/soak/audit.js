export const Outcome = { unsettled: 0, answered: 1, lost: 2, timedOut: 3, aborted: 4, misrouted: 5 };

/** In the full run, 3 bytes kept for each call or 5 KiB for each fault pass this. */
const MAX_GROWTH = 2 * 2 ** 20;
/** A client that failed every call would break no other rule. */
const MIN_ANSWERED = 0.9;

export function count(values, wanted) {
  return values.reduce((total, value) => total + Number(value === wanted), 0);
}

/** The calls that ran and were then lost with their server: a wrong retry would run just these twice. */
export function atRisk(outcomes, journals) {
  return journals.flatMap(({ calls }) => [...calls].filter((call) => outcomes[call] === Outcome.lost)).length;
}

/** Sets the caller's records against the servers' journals. Gives a sentence for each rule that is broken. */
export function audit({ outcomes, targets, journals, samples, left }) {
  const runs = new Uint32Array(outcomes.length);
  let strays = 0;
  for (const { server, calls } of journals) {
    for (const call of calls) {
      runs[call]++;
      if (targets[call] !== server) strays++;
    }
  }
  const answered = count(outcomes, Outcome.answered);
  const offences = {
    'calls never settled': count(outcomes, Outcome.unsettled),
    'calls got a reply that was not theirs': count(outcomes, Outcome.misrouted),
    'calls ran on the wrong server': strays,
    'calls ran more than once': runs.filter((times) => times > 1).length,
    'calls were answered but never ran': outcomes.filter(
      (outcome, call) => outcome === Outcome.answered && runs[call] === 0,
    ).length,
    'calls failed, which is too many':
      answered < MIN_ANSWERED * outcomes.length ? outcomes.length - answered : 0,
    'processes were left': left.length,
    'bytes of growth in the host': growth(samples, 'heap', MAX_GROWTH),
    'bytes of growth in a server': growth(samples, 'serverHeap', MAX_GROWTH),
    'descriptors of growth': growth(samples, 'descriptors', 0),
  };
  return Object.entries(offences).flatMap(([what, number]) => (number === 0 ? [] : [`${number} ${what}.`]));
}

/** From the first sample, which is taken warm, to the last. Gives 0 within the allowance. */
function growth(samples, key, allowance) {
  const grown = samples.at(-1)[key] - samples[0][key];
  return grown <= allowance ? 0 : grown;
}
