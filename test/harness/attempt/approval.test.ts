import { expect, test } from 'vitest';
import { whyItWaits } from '../../../harness/attempt/approval.ts';

const concerns = [{ cause: 'deleted', text: 'It deletes a.' }];
const suspicious = { reason: 'suspicious', signs: ['It deletes a.'] };
const forTests = { reason: 'unapproved', what: 'tests' };

test.each([
  ["a change with the user's test", {}, undefined],
  ['one with a concern', { concerns }, suspicious],
  ['the same, once approved', { concerns, isApproved: true }, undefined],
  ['a concern in a chore that has `land`', { concerns, task: { kind: 'chore', land: 'direct' } }, suspicious],
  ['a concern beside drafted tests', { concerns, testsBy: 'agent' }, suspicious],
  ['a concern in a change that builds on a proposal', { concerns, stackOn: { task: 'below' } }, suspicious],
  ['new tests', { task: { kind: 'tests' } }, forTests],
  ['new tests where every change is a pull request', { task: { kind: 'tests' }, land: 'pull-request' }, forTests],
  ['new tests with `land`', { task: { kind: 'tests', land: 'direct' } }, undefined],
  ['new tests, once approved', { task: { kind: 'tests' }, isApproved: true }, undefined],
])('whether it waits: %s', (_, differences, outcome) => {
  const usual = { task: { kind: 'change' }, land: 'direct', isApproved: false, testsBy: 'user', concerns: [] };
  expect(whyItWaits({ ...usual, ...differences })).toEqual(outcome);
});
