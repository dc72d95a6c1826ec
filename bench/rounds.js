export function quantile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))];
}

export const median = (values) => quantile(values, 0.5);

/** Measures each contender once in each round, starting one further along each time. Gives their figures by name. */
export async function interleave(names, rounds, measure) {
  const figures = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const place of names.keys()) {
      const name = names[(round + place) % names.length];
      figures[name].push(await measure(name));
    }
  }
  return figures;
}

/** For each contender, the median over the rounds of its figure divided by that of `base` in the same round. */
export function ratios(figures, base) {
  return mapValues(figures, (values) => median(values.map((value, round) => value / figures[base][round])));
}

export function mapValues(record, map) {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value, name)]));
}
