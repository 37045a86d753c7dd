import { expect, test } from 'vitest';
import { emptyCovers } from '../../../workers/checks/covers.ts';
import { readManifest } from '../../../workers/checks/drafts/manifest.ts';
import { planIn } from '../../../workers/checks/drafts/plan-in-words.ts';

const tests = 'test: npm test\ngiven: test/a.js\ncases: [a]\n';

test.for([
  ['kind: chore', { plan: { kind: 'chore' } }],
  ['\ufeffkind: chore\r\ntest: npm test\r\ngiven: []\r\ncases: []\r\nsteps: []\r\n', { plan: { kind: 'chore' } }],
  ['kind: tests\ncovers: ./src/a.js', { plan: { kind: 'tests', covers: ['src/a.js'] } }],
  ['kind: chore\nnotes:\n  - One.\n  - Mind: two.', { plan: { kind: 'chore', notes: 'One.\nMind: two.' } }],
  [
    `kind: change\n${tests}steps: [First., { spec: Second., test: make }]`,
    {
      test: 'npm test',
      given: ['test/a.js'],
      cases: ['a'],
      steps: [{ spec: 'First.' }, { spec: 'Second.', test: 'make' }],
    },
  ],
  ['kind: chore\nquestions: [Which?]', { questions: ['Which?'] }],
] as const)('the manifest %j is read', ([text, read]) => {
  expect(readManifest(text)).toEqual(read);
});

test.for([
  ['kind: docs', 'chore'],
  ['kind: tests', 'go together'],
  ['kind: chore\ncovers: a.js', 'go together'],
  [`kind: tests\ncovers: a.js\n${tests}`, 'the other agent writes the tests'],
  ['steps: [One., Two.]', 'test'],
  ['kind: chore\nsteps: [{ test: make }]', 'spec'],
  ['', 'object'],
])('the manifest %j is a mistake', ([text = '', words = '']) => {
  expect(readManifest(text)).toEqual({ mistake: expect.stringContaining(words) });
});

test.for([
  [['src'], []],
  [['src/*.js', 'src/data.json'], []],
  [['src/a.js', 'scr/b.js'], ['scr/b.js']],
  [['src/data.json'], ['src/data.json']],
  [['test/a.test.js'], ['test/a.test.js']],
])('of the covers %j, %j name no code', ([covers = [], empty]) => {
  expect(emptyCovers(covers, ['src/a.js', 'src/data.json', 'test/a.test.js'], [])).toEqual(empty);
});

test.for([
  [
    'PLAN:\n1. Move it\n   to version 2. Then rest.\n2. Use it',
    false,
    ['Move it\n   to version 2. Then rest.', 'Use it'],
  ],
  ['**PLAN:**\nStep 1: Move it\nStep 2: Use it', false, ['Move it', 'Use it']],
  ['This is too large for one go: (1) move it; (2) use it.', true, ['move it;', 'use it.']],
  ['I followed this plan:\n1. Moved it\n2. Used it', false, undefined],
  ['Two things are in the way:\n1. No key\n2. No network', true, undefined],
  ['PLAN:\n1. All of it', true, undefined],
] as const)('in the words %j, with a stop: %s, the steps are %j', ([words, hasStopped, steps]) => {
  expect(planIn(words, hasStopped)?.map(({ spec }) => spec)).toEqual(steps);
});

test('no part of a very long plan is lost', () => {
  const words = Array.from({ length: 20 }, (_, at) => `${at + 1}. Part ${at + 1} of it`).join('\n');
  const steps = planIn(`PLAN:\n${words}`, false);
  expect([steps?.length, steps?.at(-1)?.spec]).toEqual([12, expect.stringMatching(/^Part 12 .*Part 20 of it$/s)]);
});

test('a long question keeps its last choice', () => {
  const question = `Which? ${'(a) This one, for these reasons. '.repeat(20)}(z) The last.`;
  expect(readManifest(`questions: ["${question}"]`)).toEqual({ questions: [question] });
});
