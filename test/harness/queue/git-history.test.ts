import { expect, test } from 'vitest';
import { landingMessage } from '../../../harness/queue/commit-messages.ts';
import { GitHistory } from '../../../harness/queue/git-history.ts';

const message = (id: string, spec: string): string => landingMessage({ id, spec }, `20260101T000000-${id}-1`);
const like = (history: GitHistory, spec: string): string[] => history.mergesLike(spec).map(({ task }) => task);

test('specs are alike by their rare words, not by the form that they all share', () => {
  const history = new GitHistory();
  const form = (subject: string): string => `Port the ${subject} page to the layout engine.`;
  for (let number = 0; number < 200; number++) history.add(`c${number}`, message(`t${number}`, form(`p${number}x`)), 0);
  expect(like(history, form('billing'))).toEqual([]);
  expect(like(history, form('p7x'))).toEqual(['t7']);
});

test('a commit that holds several tasks is like none', () => {
  const history = new GitHistory();
  history.add('c1', message('a', 'Round invoice totals.') + message('b', 'Greet visitors.'), 0);
  history.add('c2', message('c', 'Round invoice taxes.'), 0);
  expect(like(history, 'Round invoice totals.')).toEqual(['c']);
});
