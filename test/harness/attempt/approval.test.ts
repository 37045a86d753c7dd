import { expect, test } from 'vitest';
import { whyItWaits } from '../../../harness/attempt/approval.ts';

const concerns = [{ cause: 'deleted', text: 'It deletes a.' }];
const suspicious = { reason: 'suspicious', signs: ['It deletes a.'] };
const forTests = { reason: 'unapproved', what: 'tests' };
const forChore = { reason: 'unapproved', what: 'chore' };
const edits = { openedTests: ['test/a.js'] };
const forEdits = { reason: 'unapproved', editedTests: ['test/a.js'] };

test.each([
  ["a change with the user's test", {}, undefined],
  ['one with a concern', { concerns }, suspicious],
  ['the same, once approved', { concerns, isApproved: true }, undefined],
  ['a concern in a chore that has `land`', { concerns, task: { kind: 'chore', land: 'direct' } }, suspicious],
  ['a concern beside drafted tests', { concerns, testsBy: 'agent' }, suspicious],
  ['a concern in a change that builds on a proposal', { concerns, stackOn: { task: 'below' } }, suspicious],
  ['new tests', { task: { kind: 'tests' } }, forTests],
  ['new tests where every change is a pull request', { task: { kind: 'tests' }, land: 'pull-request' }, undefined],
  ['new tests with `land`', { task: { kind: 'tests', land: 'direct' } }, undefined],
  ['new tests, once approved', { task: { kind: 'tests' }, isApproved: true }, undefined],
  ['a chore with `land` that the writer named', { task: { kind: 'chore', land: 'direct', draft: {} } }, forChore],
  ['the same, once approved', { task: { kind: 'chore', draft: {} }, isApproved: true }, undefined],
  ['an edited test beside approved ones', { ...edits, testsBy: 'approved' }, forEdits],
  ['an edited test in a pull request', { ...edits, land: 'pull-request' }, undefined],
  ["a concern and an agent's tests in a pull request", { concerns, testsBy: 'agent', land: 'pull-request' }, undefined],
  ['an edited test on a branch', { ...edits, land: 'branch' }, forEdits],
  ['an edited test in a change that builds on a proposal', { ...edits, stackOn: { task: 'below' } }, forEdits],
  ['an edited test, once the change is approved', { ...edits, isApproved: true }, undefined],
])('whether it waits: %s', (_, differences, outcome) => {
  const usual = { task: { kind: 'change' }, land: 'direct', isApproved: false, testsBy: 'user', concerns: [] };
  expect(whyItWaits({ ...usual, ...differences })).toEqual(outcome);
});
