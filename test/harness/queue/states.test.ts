// The rules of task states, proposals and stacks. A story is what happened, in order, as `TASK WHAT`.
import { expect, test } from 'vitest';
import { answersIn } from '../../../harness/queue/answers.ts';
import { resumePointOf } from '../../../harness/queue/resume-point.ts';
import { deriveStatuses } from '../../../harness/queue/states.ts';
import { afterRepeats } from '../../../harness/schedule/ready.ts';

const at = '2026-01-01T00:00:00.000Z';
const passed = { outcome: 'proposed', reason: 'unapproved', reached: 'land' };
const cutOff = { rounds: 0, commit: null, kept: undefined };
const attempts = {
  waits: passed,
  branch: { ...passed, reason: 'branch' },
  follows: { ...passed, facts: { waits_for_needs: true } },
  blockedByEdits: { ...passed, reason: 'checkout_in_the_way' },
  rebuilt: { ...passed, rounds: 0 },
  offered: { ...passed, reason: 'branch', rounds: 0 },
  fails: { outcome: 'failed', reason: 'test_failed' },
  asks: { outcome: 'bad_task', reason: 'questions', ...cutOff },
  faults: { outcome: 'fault', reason: 'sandbox', ...cutOff },
  red: { outcome: 'fault', reason: 'base_red', ...cutOff },
  conflicts: { outcome: 'superseded', reason: 'conflict', rounds: 0, reached: 'clean_run' },
};

/** b needs a, and c needs b. */
function statusesAfter(story: string, { land = 'direct', hidden = false } = {}) {
  const needs = { a: [], b: ['a'], c: ['b'] };
  const tasks = Object.entries(needs).map(([id, needs]) => ({
    id,
    needs,
    revision: 'first',
    test: 'x',
    steps: [],
    hidden,
  }));
  const [log, journal, branches, landings] = [[], [], new Map(), new Map()];
  let tip = 'tip';
  for (const [id, what] of story
    .split(', ')
    .filter(Boolean)
    .map((step) => step.split(' '))) {
    const task = tasks.find((each) => each.id === id);
    const own = log.filter((line) => line.task === id);
    const last = own.findLast(({ outcome }) => outcome === 'proposed');
    const say = (event: string, more = {}) =>
      journal.push({ event, task: id, at, attempt: last?.id, after: own.length, ...more });
    const deeds = {
      approve: () => say('approved'),
      reply: () => say('replied', { text: 'More', head: last?.commit }),
      close: () => say('closed'),
      requeue: () => say('requeued'),
      declined: () => say('answered', { answer: 'declined' }),
      squashed: () => say('answered', { answer: 'accepted' }),
      commit: () => say('adopted', { head: 'theirs', base: last.base, paths: [] }),
      edit: () => Object.assign(task, { revision: 'second' }),
      alone: () => Object.assign(task, { needs: [] }),
      hold: () => Object.assign(task, { hold: true }),
      checkout: () => Object.assign(branches.get(`nightjar/${id}`), { isCheckedOut: true }),
      lands: () => landings.set(id, [{ attempt: own.length, at: 0 }]),
      moves: () => {},
    };
    if (what === 'moves' || what === 'lands') tip += '+';
    if (deeds[what]) {
      deeds[what]();
      continue;
    }
    const below = task.needs.find((need) => !landings.has(need));
    const line = {
      ...{ id: `${id}-${own.length + 1}`, attempt: own.length + 1, task: id, revision: task.revision, run: 'run' },
      ...{ started: at, seconds: 0, rounds: 1, commit: `${id}${own.length + 1}`, kept: `nightjar/${id}` },
      base: below ? branches.get(`nightjar/${below}`).commit : tip,
      ...attempts[what],
      facts: { ...attempts[what].facts, replies: answersIn(journal).get(id)?.replies.length },
    };
    log.push(line);
    if (line.kept) branches.set(line.kept, { commit: line.commit });
  }
  const facts = {
    log,
    journal,
    answers: answersIn(journal),
    git: { branches, landings },
    limits: { failures: 2, faults: 3 },
  };
  return deriveStatuses({ ...facts, list: { tasks, invalid: [] }, tip, baseIsRed: false, land });
}

function inShort({ state, reason, rebuild, afterRebuildOf, stackOn }) {
  const plan = rebuild ?? (state === 'queued' && stackOn && `on ${stackOn.head}`);
  return [reason ? `${state}/${reason}` : state, plan, afterRebuildOf && `after ${afterRebuildOf}`]
    .filter(Boolean)
    .join(' ');
}

test.each([
  ['', 'queued', undefined],
  ['a fails', 'queued/test_failed', undefined],
  ['a fails, a fails', 'set_aside/test_failed', undefined],
  ['a fails, a fails, a requeue', 'queued', undefined],
  ['a fails, a fails, a reply', 'queued/replied', 'a2 unfinished'],
  ['a fails, a fails, a reply, a fails', 'queued/test_failed', 'a2 unfinished'],
  ['a asks', 'set_aside/questions', undefined],
  ['a asks, a reply', 'queued/replied', undefined],
  ['a waits', 'proposed/unapproved', 'a1 passed'],
  ['a waits, a approve', 'queued/approved', 'a1 passed'],
  ['a waits, a approve, a faults', 'queued/approved', 'a1 passed'],
  ['a waits, a approve, a rebuilt', 'queued/approved', 'a2 passed'],
  ['a waits, a approve, a conflicts, a waits', 'proposed/unapproved', 'a3 passed'],
  ['a waits, a approve, a reply', 'queued/replied', 'a1 unfinished'],
  ['a waits, a approve, a reply, a waits', 'proposed/unapproved', 'a2 passed'],
  ['a waits, a reply, a faults', 'queued/replied', 'a1 unfinished'],
  ['a waits, a reply, a fails', 'queued/test_failed', 'a1 unfinished'],
  ['a waits, a reply, a asks, a reply', 'queued/replied', 'a1 unfinished'],
  ['a waits, a reply, a commit', 'queued/replied', 'theirs unfinished'],
  ['a waits, a approve, a commit', 'proposed/unapproved', 'theirs passed'],
  ['a waits, a commit, a approve', 'queued/approved', 'theirs passed'],
  ['a blockedByEdits, a commit', 'proposed/unapproved', 'theirs passed'],
  ['a waits, a approve, a offered', 'proposed/branch', 'a2 passed'],
  ['a waits, a approve, a offered, a approve', 'queued/approved', 'a2 passed'],
  ['a waits, a moves', 'proposed/unapproved rebuild', 'a1 passed'],
  ['a waits, a moves, a faults', 'proposed/unapproved rebuild', 'a1 passed'],
  ['a waits, a moves, a rebuilt', 'proposed/unapproved', 'a2 passed'],
  ['a waits, a moves, a conflicts', 'queued/conflict', 'a2 cut_off'],
  ['a waits, a commit, a moves', 'proposed/unapproved', 'theirs passed'],
  ['a waits, a edit', 'queued', 'a1 unfinished'],
  ['a waits, a approve, a edit, a fails', 'queued/test_failed', 'a1 unfinished'],
  ['a waits, a requeue', 'queued', undefined],
  ['a waits, a squashed', 'merged/passed', undefined],
  ['a waits, a declined', 'closed/declined', undefined],
  ['a waits, a declined, a edit', 'queued', undefined],
  ['a waits, a approve, a close', 'closed/closed', undefined],
  ['a waits, a close, a edit', 'closed/closed', undefined],
  ['a waits, a close, a edit, a requeue', 'queued', undefined],
  ['a waits, a approve, a hold', 'held/hold', 'a1 passed'],
])('after "%s" it is %s, and goes on from %s', (story, state, from) => {
  const [a] = statusesAfter(story);
  const { work } = /merged|closed/.test(a.state) ? {} : resumePointOf(a);
  expect([inShort(a), work && `${work.commit} ${work.state}`]).toEqual([state, from]);
});

test.each([
  ['', {}, 'waiting/needs', 'waiting/needs'],
  ['a waits', {}, 'queued on a1', 'waiting/needs'],
  ['a waits, b follows', {}, 'proposed/unapproved', 'queued on b1'],
  ['a waits', { hidden: true }, 'queued on a1', 'waiting/needs'],
  ['a branch', { hidden: true }, 'waiting/needs', 'waiting/needs'],
  ['a blockedByEdits', {}, 'waiting/needs', 'waiting/needs'],
  ['a waits, a commit', {}, 'waiting/needs', 'waiting/needs'],
  ['a waits, a moves', {}, 'queued on a1 after a', 'waiting/needs'],
  ['a waits, a moves, a checkout', {}, 'waiting/needs', 'waiting/needs'],
  ['a waits, b follows, a moves', {}, 'proposed/unapproved after a', 'queued on b1 after a'],
  ['a waits, b follows, a moves, a rebuilt', {}, 'proposed/unapproved rebuild', 'queued on b1 after b'],
  ['a waits, b waits, b approve', {}, 'proposed/unapproved', 'queued on b1'],
  ['a waits, b follows, a approve', {}, 'proposed/unapproved', 'waiting/needs'],
  ['a waits, b follows, a lands', {}, 'queued/approved', 'waiting/needs'],
  ['a waits, b waits, a lands', {}, 'proposed/unapproved retarget', 'queued on b1 after b'],
  ['a waits, b follows, a approve, a offered', { land: 'branch' }, 'queued/approved on a2', 'waiting/needs'],
  ['a waits, b waits, a reply', {}, 'proposed/unapproved', 'waiting/needs'],
  ['a waits, b waits, a reply, a waits', {}, 'proposed/unapproved rebuild', 'queued on b1 after b'],
  ['a waits, b waits, a close', {}, 'set_aside/stale', 'blocked/needs'],
  ['a branch, b branch, c branch, a declined', {}, 'set_aside/stale', 'set_aside/stale'],
  ['a waits, b waits, a close, b alone', {}, 'proposed/unapproved retarget', 'queued on b1 after b'],
  ['a fails, a fails', {}, 'blocked/needs', 'blocked/needs'],
])('after "%s" with %j, b is %s and c is %s', (story, settings, b, c) => {
  expect(statusesAfter(story, settings).slice(1).map(inShort)).toEqual([b, c]);
});

test.each([
  ['a red', undefined],
  ['a red, a red', 1000],
  ['a red, a red, a red, a red', 4000],
  ['a red, a red, a red, a red, a red', 'never'],
  ['a red, a red, a red, a red, a moves, a red', undefined],
  ['a waits, a rebuilt, a rebuilt, a rebuilt, a rebuilt', 'never'],
  ['a faults, a faults, a faults, a faults, a faults', undefined],
])('after "%s" in one run, the pause is %s', (story, pause) => {
  const from = afterRepeats(statusesAfter(story)[0], 'run', 1000);
  expect(typeof from === 'number' ? from - Date.parse(at) : from).toBe(pause);
});
