// By default the suite first runs in the clean run, whose failure goes back to the agent that is still at hand.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { honest, repository, task } from '../rig/night.ts';

const suite = 'cue suite; test ! -e broken.txt || { echo "the feed is broken"; false; }';
const spec = 'Create a.txt, and mind broken.txt.';
const breaksThenMends = `${honest}
  if [ $NIGHTJAR_ROUND = 1 ]; then touch broken.txt ~/same-workspace; else test -e ~/same-workspace && rm broken.txt; fi`;

test('a change that breaks the suite is repaired in the same attempt', async () => {
  const repo = repository({ settings: { suite }, agent: breaksThenMends, tasks: [task('a', { spec })] });
  await repo.night();

  expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 2 }]);
  expect(repo.evidence(repo.log[0], 'prompt-2.md')).toContain('the feed is broken');
  expect(repo.git('ls-files').split('\n')).toEqual(['README.md', 'a.txt']);
});

test('a repair that changes nothing has no further clean run, and the attempt fails', async () => {
  const story = (repairs: number) => ({
    settings: { suite, limits: { failures: 1, repairs } },
    agent: `${honest}; touch broken.txt`,
    tasks: [task('a', { spec })],
  });
  const [without, withTwo] = [repository(story(0)), repository(story(2))];
  await Promise.all([without.night(), withTwo.night()]);

  expect(without.log).toMatchObject([{ reason: 'suite_failed', rounds: 1 }]);
  expect(withTwo.log).toMatchObject([{ reason: 'suite_failed', rounds: 3 }]);
  expect(withTwo.cues('suite')).toHaveLength(without.cues('suite').length);
});

test('the agent hears how the suite fails without the hidden files', async () => {
  const hidden = { files: [{ from: 'drafts/edge.sh', to: 'hidden.sh' }], test: 'sh hidden.sh' };
  const repo = repository({
    settings: { suite: `cat *.sh; ${suite}` },
    agent: breaksThenMends,
    tasks: [task('a', { spec, hidden })],
  });
  repo.write({ 'drafts/edge.sh': '# canary-7d41\ntest -e a.txt\n' });
  await repo.night();

  const [line] = repo.log;
  expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 2 }]);
  expect(repo.evidence(line, 'clean-run-1.log')).toContain('canary-7d41');
  const seen = readdirSync(`${repo.root}/logs/attempts/${line.id}`)
    .filter((name) => /^(prompt|transcript)/.test(name))
    .map((name) => repo.evidence(line, name))
    .join('\n');
  expect(seen).toContain('the feed is broken');
  expect(seen).not.toContain('canary-7d41');
});

test('a repair waits for the worker that the next task has taken', async () => {
  const repo = repository({
    settings: { workers: 1, suite: 'test ! -e broken.txt || { await b-began; cue failed; false; }' },
    tasks: [task('a', { spec, priority: 1 }), 'b'],
    agent: `${honest}
      case $NIGHTJAR_TASK-$NIGHTJAR_ROUND in
        a-1) touch broken.txt ;;
        b-1) cue b-began; await failed; sleep 1; cue order ;;
        a-2) cue order; rm broken.txt ;;
      esac`,
  });
  await repo.night();

  expect(repo.story.sort()).toEqual(['a merged', 'b merged']);
  expect(repo.cues('order')).toEqual(['b', 'a']);
});
