// What the night has tested, the morning does not test again.
import { expect, test } from 'vitest';
import { clockThatSkips } from '../rig/clock.ts';
import { honest, repository, task } from '../rig/night.ts';

const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
const chore = (id: string, more = {}) => task(id, { kind: 'chore', test: undefined, ...more });

async function morning(tasks: object[], suite = 'true', settings = {}) {
  const repo = repository({ tasks, settings: { suite: `cue suite; ${suite}`, ...settings } });
  await repo.night();
  const byNight = repo.cues('suite').length;
  const approve = async (...some: string[]) => {
    const before = repo.cues('suite').length;
    await repo.morningAfter(repo.nightjar('approve', ...some));
    return repo.cues('suite').length - before;
  };
  return { repo, byNight, approve };
}

test('the night tests all its proposals together once, and approving them runs nothing', async () => {
  const { repo, byNight, approve } = await morning(ids.map((id) => chore(id)));
  expect([byNight, repo.git('ls-files')]).toEqual([1 + 6 + 1, 'README.md']);
  await repo.night();
  expect(repo.cues('suite')).toHaveLength(byNight);

  expect(await approve(...ids.toReversed())).toBe(0);
  expect(repo.git('log', '--reverse', '--format=%(trailers:key=Nightjar-Task,valueonly)').split(/\s+/).join('')).toBe(
    'abcdef',
  );
});

test('so it is with one proposal, and any other set shares one run, also after a commit', async () => {
  const { repo, approve } = await morning(ids.map((id) => chore(id)));
  expect(await approve('c')).toBe(0);
  repo.commit({ mine: '' });
  expect(await approve('a', 'b', 'd', 'f')).toBe(1);
  expect(await repo.states()).toEqual({ ...Object.fromEntries(ids.map((id) => [id, 'merged'])), e: 'proposed' });
});

test('proposals that build on others, or cannot share a run, are prepared too', async () => {
  const { repo, approve } = await morning([
    chore('a'),
    chore('b', { needs: 'a' }),
    chore('c', { may_change: 'test/**' }),
    chore('d'),
  ]);
  expect(await approve('a', 'b', 'c', 'd')).toBe(0);
  expect(Object.values(await repo.states())).toEqual(['merged', 'merged', 'merged', 'merged']);
});

test('proposals that fail together do not both land', async () => {
  const { repo, approve } = await morning([chore('a'), chore('b')], 'test ! -e a.txt -o ! -e b.txt');
  await approve('a', 'b');
  expect(repo.story.slice(2)).toEqual(['a merged', 'b superseded/conflict']);
});

test('once a batch has failed, no change lands on its earlier pass', async () => {
  const { repo, approve } = await morning([chore('a'), chore('b'), chore('c')], 'test ! -e a.txt -o ! -e $STAGE/later');
  repo.cue('later');
  await approve('a', 'b');
  expect(repo.story.slice(3).sort()).toEqual(['a superseded/conflict', 'b merged']);
});

const passesMode = { sandbox: { kind: 'none', env: ['MODE'] } };

test.each([
  ['other settings', (repo) => repo.configure({ suite: 'cue suite; : more', ...passesMode })],
  ['another value of a variable', (repo) => Object.assign(repo.env, { MODE: 'other' })],
  ['a day', (repo) => clockThatSkips(repo)(25 * 3_600_000)],
])('a pass does not outlast %s', async (_what, change) => {
  const { repo, approve } = await morning([chore('a')], 'true', passesMode);
  change(repo);
  expect(await approve('a')).toBe(1);
  expect(repo.story.at(-1)).toBe('a merged');
});

test('a target that has turned red costs no approval, and is blamed at once', async () => {
  const { repo, approve } = await morning(
    ids.map((id) => chore(id)),
    'test ! -e broken',
  );
  repo.commit({ broken: '' });
  // The batch, and the target twice.
  expect(await approve(...ids)).toBe(3);
  repo.git('revert', '--no-edit', 'HEAD');
  await repo.night();
  expect(repo.log.slice(-6)).toMatchObject(ids.map(() => ({ outcome: 'merged', rounds: 0 })));
});

test("hidden tests that were run beside other proposals reach no agent's checkout", async () => {
  const hidden = { files: [{ from: 'drafts/edge.sh', to: 'hidden.sh' }], test: 'sh hidden.sh' };
  const repo = repository({ tasks: [chore('a', { hidden }), chore('b'), chore('c', { needs: 'b' })] });
  repo.write({ 'drafts/edge.sh': '# canary-7d41\ntest -e a.txt\n' });
  await repo.night();
  repo.tasks('later');
  repo.configure({}, `git cat-file --batch-all-objects --batch | grep -ac 'canar[y]'; ${honest}`);
  await repo.night();

  expect(repo.log.find(({ task }) => task === 'later').report).toBe('0');
});

test("nor do they reach a proposal's own script of `setup`", async () => {
  const hidden = { files: [{ from: 'drafts/edge.sh', to: 'hidden.sh' }], test: 'sh hidden.sh' };
  const repo = repository({
    files: { 'setup.sh': '' },
    tasks: [chore('a', { hidden }), chore('b', { spec: 'Create b.txt, and extend setup.sh.' })],
    settings: { setup: 'sh setup.sh' },
    agent: `${honest}; [ $NIGHTJAR_TASK = a ] || echo "ls >> $STAGE/seen" >> setup.sh`,
  });
  repo.write({ 'drafts/edge.sh': 'test -e a.txt\n' });
  await repo.night();

  expect(await repo.states()).toEqual({ a: 'proposed', b: 'proposed' });
  expect(repo.cues('seen')).toContain('b.txt');
  expect(repo.cues('seen')).not.toContain('hidden.sh');
});
