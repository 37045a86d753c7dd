import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { holderAfter } from '../../../harness/share/holder.ts';
import { mergeLines } from '../../../harness/share/merge-lines.ts';
import { mergeRefs } from '../../../harness/share/merge-refs.ts';
import { whyHiddenTestsAreOpen } from '../../../harness/share/open-to-agents.ts';
import { select, sharedFile } from '../../../harness/share/selection.ts';
import { redactor } from '../../../workers/lib/redact.ts';

const minute = 60_000;
const day = 86_400_000;
const asIs = (text: string) => text;

describe('two copies of a log', () => {
  /** `a3` is the event a, at time 3. */
  const line = (word: string) => JSON.stringify({ at: word.slice(1), event: word[0] });
  const lines = (words: string) => words.split(' ').filter(Boolean).map(line);

  test.each([
    ['a fresh clone takes all', 'a1 b2', '', 'a1 b2'],
    ['a first push gives all', '', 'a1 b2', 'a1 b2'],
    ['an answer given during a run goes in by its time', 'a1 r3', 'a1 b2 c4', 'a1 b2 r3 c4'],
    ['an approval given offline stays before a later reply', 'a1 r3', 'a1 y2', 'a1 y2 r3'],
    ['a slow clock puts nothing before what its owner had seen', 'a5 b6', 'a5 y1', 'a5 y1 b6'],
    ['nor does it reorder what its owner wrote', 'a1 b5', 'a1 y7 z2', 'a1 b5 y7 z2'],
    ["the remote's order stands", 'b2 a1', 'a1 b2', 'b2 a1'],
    ['a line that was written twice counts twice', 'a1', 'a1 a1', 'a1 a1'],
  ])('%s', (_, remote, local, merged) => {
    expect(mergeLines(lines(remote), lines(local), asIs)).toEqual(lines(merged));
  });

  test('whatever three clones write and whenever they exchange, all end with every line once, in one order', () => {
    const steps = fc.array(
      fc.record({ clone: fc.nat(2), at: fc.nat(9), does: fc.constantFrom('write', 'pull', 'push') }),
    );
    const holds = fc.property(steps, (taken) => {
      const clones: string[][] = [[], [], []];
      const written: string[][] = [[], [], []];
      let remote: string[] = [];
      const last = [0, 1, 2, 0, 1].map((clone) => ({ clone, at: 0, does: 'push' }));
      for (const [serial, { clone, at, does }] of [...taken, ...last].entries()) {
        const text = JSON.stringify({ at: String(at), serial });
        if (does === 'write') for (const log of [clones[clone], written[clone]]) log.push(text);
        else clones[clone] = mergeLines(remote, clones[clone], asIs);
        if (does === 'push') remote = [...clones[clone]];
      }
      expect(clones).toEqual([remote, remote, remote]);
      expect(remote.toSorted()).toEqual(written.flat().toSorted());
      for (const own of written) expect(remote.filter((each) => own.includes(each))).toEqual(own);
    });
    fc.assert(holds, { seed: 26, numRuns: 200 });
  });

  test('an event of a later release is carried as it is, and a torn line is not', () => {
    const unknown = '{"v":1,"at":"2","event":"not_yet_known","id":7,"name":"../lint"}';
    expect(mergeLines([unknown], ['{"v":1,"at'], asIs)).toEqual([unknown]);
    expect(mergeLines([], [unknown], asIs)).toEqual([unknown]);
  });

  test('a secret goes from sentences and not from names, and the line is not shared twice', () => {
    const local = [JSON.stringify({ task: 'warehouse', text: 'Log in with warehouse.', remarks: ['warehouse'] })];
    const shared = mergeLines([], local, redactor(['warehouse']));
    expect(JSON.parse(shared[0])).toEqual({
      task: 'warehouse',
      text: 'Log in with [redacted].',
      remarks: ['[redacted]'],
    });
    expect(mergeLines(shared, local, redactor(['warehouse']))).toEqual(shared);
  });

  test.each([
    { line: { id: '../../../.profile' } },
    { line: { base: '--output=notes.txt' } },
    { draft: { given: [{ path: 'a.js', name: '../../.env' }] } },
    { draft: { hidden: { files: [{ path: 'a.js', name: 'ab', from: 'x/../../a.js' }] } } },
  ])('%j is not taken from the remote', (record) => {
    expect(mergeLines([JSON.stringify(record), line('a1')], [], asIs)).toEqual(lines('a1'));
  });
});

describe('the holder of the queue', () => {
  const now = 100 * day;
  const heard = (clone: string, minutesAgo: number) => ({ clone, since: 1, seen: now - minutesAgo * minute });
  const taken = { clone: 'we', since: now, seen: now };

  test.each([
    ['a free queue is taken', undefined, 'take', taken],
    ["another clone's live run keeps it", heard('they', 9), 'take', heard('they', 9)],
    ['also if its clock is a little ahead', heard('they', -20), 'take', heard('they', -20)],
    ['a silent one loses it', heard('they', 10), 'take', taken],
    ['and so does one whose clock is far ahead', heard('they', -600), 'take', taken],
    ["this clone's killed run loses it at once", heard('we', 0), 'take', taken],
    ['a run renews its hold', heard('we', 2), 'keep', heard('we', 0)],
    ['but not with every look', heard('we', 1), 'keep', heard('we', 1)],
    ['a run that slept goes on if nobody came', heard('we', 60), 'keep', heard('we', 0)],
    ['and does not get it back if somebody did', heard('they', 60), 'keep', heard('they', 60)],
    ['even one who has left again', undefined, 'keep', undefined],
    ['a run lets go', heard('we', 0), 'release', undefined],
    ['only of its own hold', heard('they', 0), 'release', heard('they', 0)],
    ['an answer renews nothing', heard('we', 5), 'none', heard('we', 5)],
  ] as const)('%s', (_, holder, claim, after) => {
    expect(holderAfter(holder, claim, 'we', now)).toEqual(after);
  });
});

describe("a task's branch", () => {
  const ref = 'refs/heads/nightjar/a';
  /** Commits that begin with f are a person's. `-` is none. */
  const merge = (commits: string, standing = 'open', holdsQueue = false, name = ref) => {
    const [agreed, local, remote] = commits.split(' ').map((commit) => (commit === '-' ? {} : { [name]: commit }));
    const isPersons = (commit: string) => commit.startsWith('f');
    const { shared, dropped } = mergeRefs({
      agreed,
      local,
      remote,
      tasks: new Map([['a', standing]]),
      holdsQueue,
      isPersons,
    });
    const kept = Object.keys(shared).flatMap((each) => /kept\/a\/(.*)/.exec(each)?.[1] ?? []);
    return [shared[name] ?? '-', ...kept.map((commit) => `keeps ${commit}`), ...dropped.map(() => 'dropped')].join(
      ', ',
    );
  };

  test.each([
    ['comes to a fresh clone', '- - 1', 'open', false, '1'],
    ['follows the remote', '1 1 2', 'open', false, '2'],
    ['follows this clone', '1 f1 1', 'open', false, 'f1'],
    ['comes back if it is deleted here', '1 - 1', 'open', false, '1'],
    ['or there', '1 1 -', 'open', false, '1'],
    ["moved on both sides, is the person's", '1 f1 2', 'open', false, 'f1, keeps 2'],
    ["also in the run's clone", '1 2 f1', 'open', true, 'f1, keeps 2'],
    ["or else the holder's", '1 2 3', 'open', true, '2, keeps 3'],
    ['and never that of a run which lost the queue', '1 2 3', 'open', false, '3, keeps 2'],
    ['goes when the task has merged', '1 1 1', 'merged', false, '-, dropped'],
    ['unless a person has committed since', '1 f1 1', 'merged', false, '-'],
    ['leaves its work behind when the task is closed', '1 1 2', 'closed', false, '-, keeps 1, keeps 2, dropped'],
  ])('%s', (_, commits, standing, holdsQueue, result) => {
    expect(merge(commits, standing, holdsQueue)).toBe(result);
  });

  test.each([
    'refs/heads/main',
    'refs/heads/nightjar/my-own',
    'refs/tags/nightjar/a',
    'refs/heads/nightjar/a/../../main',
  ])('%s is neither shared nor set', (name) =>
    expect([merge('- 1 -', 'open', false, name), merge('- - 1', 'open', false, name)]).toEqual(['-', '-']),
  );
});

describe('what is shared beside the logs', () => {
  const now = 100 * day;
  const at = (daysAgo: number) => new Date(now - daysAgo * day).toISOString();
  const line = { id: 'T-a-1', task: 'a', started: at(60), outcome: 'failed', kept: 'nightjar/a', commit: 'c1' };
  const begun = [
    { event: 'started', at: at(60), line },
    {
      event: 'drafted',
      at: at(60),
      task: 'a',
      draft: { given: [{ name: 'ab' }], hidden: { files: [{ name: 'cd' }] } },
    },
  ];
  const then = (event: string, daysAgo: number, more = {}) => ({ event, at: at(daysAgo), task: 'a', ...more });

  test.each([
    ['an open task, however old', [], [], 'open'],
    ['a closed one', [then('closed', 29)], [], 'closed'],
    ['until it is pruned', [then('closed', 31)], [], undefined],
    ['or opened again', [then('closed', 40), then('requeued', 39)], [], 'open'],
    ['which a step that ends later does not do', [then('closed', 2), { ...begun[0], at: at(1) }], [], 'closed'],
    ['one that was declined', [then('answered', 1, { answer: 'declined' })], [], 'closed'],
    ['one that has landed', [], [{ at: now - day }], 'merged'],
    ['long ago', [], [{ at: now - 31 * day }], undefined],
    ['and was reverted', [], [{ at: now - 31 * day, revertedAt: now }], 'open'],
  ])('%s', (_, later, landings, standing) => {
    const { tasks, files, commits } = select([line], [...begun, ...later], new Map([['a', landings]]), now);
    expect(tasks.get('a')).toBe(standing);
    expect(files.includes('drafts/cd') && files.includes('attempts/T-a-1/failure.txt')).toBe(standing !== undefined);
    expect(commits).toEqual(standing === 'open' ? ['c1'] : []);
  });

  test.each([
    'attempts/T-a-1/transcript.jsonl',
    'attempts/../failure.txt',
    'drafts/../../nightjar.yaml',
    'outbox/1.email.jsonl',
  ])('never %s', (path) => expect(sharedFile.test(path)).toBe(false));
});

test.each([
  ['https://example.com/a.git', {}, [], false],
  ['https://example.com/a.git', { network: 'limited' }, [], true],
  ['https://me:token@example.com:8443/a.git', { allow: ['example.com:8443'] }, [], true],
  ['git@git.example.com:a.git', { allow: ['*.example.com'] }, [], true],
  ['ssh://git@example.com/a.git', {}, ['example.com:443'], true],
  ['https://example.com/a.git', { allow: ['registry.example.com'] }, [], false],
  ['/srv/a.git', { network: 'all' }, [], false],
])('with %s, %j and the hosts %j of setup, a run warns of hidden tests: %s', async (url, sandbox, hosts, warns) => {
  const settings = { share_state: true, remote: 'origin', roles: { write_tests: {} }, sandbox };
  expect(Boolean(await whyHiddenTestsAreOpen({ git: { text: async () => url }, settings }, hosts))).toBe(warns);
});
