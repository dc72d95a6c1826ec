import assert from 'node:assert/strict';
import { audit, Outcome } from '../../../../scripts/soak/audit.js';
import { test } from '../../../support/suite.js';

const sample = { heap: 1e7, serverHeap: 1e7, descriptors: 40 };
const journalsOf = (...calls) => calls.map((each, server) => ({ server, calls: each }));
const sound = {
  outcomes: [Outcome.answered, Outcome.answered],
  targets: [0, 1],
  journals: journalsOf([0], [1]),
  samples: [sample, sample],
  left: [],
};

test('the audit of the soak passes sound records', () => assert.deepEqual(audit(sound), []));

for (const [problem, change] of Object.entries({
  'never settled': { outcomes: [Outcome.answered, Outcome.unsettled] },
  'not theirs': { outcomes: [Outcome.answered, Outcome.misrouted] },
  'too many': { outcomes: [Outcome.answered, Outcome.lost] },
  'the wrong server': { journals: journalsOf([0, 1]) },
  'more than once': { journals: journalsOf([0, 0], [1]) },
  'never ran': { journals: journalsOf([0]) },
  'processes were left': { left: [123] },
  'growth in the host': { samples: [sample, { ...sample, heap: 2e7 }] },
  'growth in a server': { samples: [sample, { ...sample, serverHeap: 2e7 }] },
  'descriptors of growth': { samples: [sample, { ...sample, descriptors: 41 }] },
})) {
  test(`the audit of the soak reports "${problem}"`, () => {
    assert.match(audit({ ...sound, ...change }).join('\n'), new RegExp(problem));
  });
}
