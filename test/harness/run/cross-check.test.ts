import { expect, test } from 'vitest';
import { CrossCheck } from '../../../harness/redis/cross-check.ts';

test.each([
  [false, undefined],
  [true, 'suite'],
])('a failed suite is believed of a worker only if the suite has passed there: %s', async (suite, believed) => {
  const [bad, good] = ['bad', 'good'].map((name) => ({ name, id: name }));
  const crossCheck = new CrossCheck({ workers: async () => ['bad', 'good'], onLeftOut: () => {} });
  const job = { agent: {}, checks: [{ check: 'tests', suite }] };
  await crossCheck.attempt(job, undefined, async () => ({ result: {}, worker: bad }));

  const failure = { kind: 'check', check: 'suite', end: { kind: 'exit', code: 1 }, excerpt: '' };
  const result = await crossCheck.verify({ does: 'test', suite: 'make' }, async (_job, avoid) =>
    avoid.includes('bad') ? { result: {}, worker: good } : { result: { failure }, worker: bad },
  );
  expect(result.failure?.check).toBe(believed);
});
