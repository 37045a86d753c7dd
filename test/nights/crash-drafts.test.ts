import { expect, test } from 'vitest';
import { crash } from '../rig/crashes.ts';
import { honest, repository } from '../rig/night.ts';
import { withWriter, writing } from '../rig/writer.ts';

/** Kills the command after each of its durable steps in turn, on one repository, until it gets through. */
async function killedAtEachStep(repo, ...command: string[]) {
  const tried = [];
  for (let killed = await crash(repo, tried, ...command); killed; killed = await crash(repo, tried, ...command))
    tried.push(killed);
  return tried.join('\n');
}

const draft = {
  'test/a.sh': 'test -e a.txt',
  'test/hidden.sh': 'grep done a.txt',
  '.nightjar-tests.yaml':
    '{ test: sh test/a.sh, given: test/a.sh, hidden: { files: test/hidden.sh, test: sh test/hidden.sh }, cases: It is there }',
};
const project = () =>
  withWriter(`test -e .nightjar-tests.yaml || { ${writing(draft)}; cue wrote; }`, {
    tasks: [{ id: 'a', spec: 'Create a.txt.' }],
    agent: `cue worked; ${honest}`,
    settings: { suite: 'true' },
  });

test('after a kill at each step of drafting, the writer goes on from what it had written', async () => {
  const repo = project();
  expect(await killedAtEachStep(repo, 'draft')).toMatch(/starting a command[\s\S]*refs\/work[\s\S]*fdatasync/);
  await repo.night();
  expect([repo.story, repo.cues('wrote')]).toEqual([['a proposed/unapproved'], ['a']]);
});

test('after a kill at each step of approving, the change lands once, with its tests and with no agent', async () => {
  const repo = project();
  await repo.night();
  expect(await killedAtEachStep(repo, 'approve', 'a')).toMatch(/fdatasync[\s\S]*update-ref/);
  await repo.night();
  expect(repo.story.filter((line) => !line.includes('interrupted'))).toEqual(['a proposed/unapproved', 'a merged']);
  expect([repo.cues('wrote'), repo.cues('worked'), repo.has('test/hidden.sh')]).toEqual([['a'], ['a'], true]);
});

test('after a kill at each step of the night that follows a reply, the change has met it, and waits for a new approval', async () => {
  const agent = 'touch a.txt; if grep -q "Say it louder"; then echo LOUD > a.txt; fi';
  const repo = repository({ agent, tasks: [{ id: 'a', kind: 'chore', spec: 'Create a.txt.' }] });
  await repo.night();
  await repo.nightjar('reply', 'a', 'Say it louder');
  expect(await killedAtEachStep(repo, 'run')).toMatch(/starting a command[\s\S]*update-ref/);
  await repo.night();
  expect([await repo.states(), repo.git('show', 'nightjar/a:a.txt')]).toEqual([{ a: 'proposed' }, 'LOUD']);

  expect(await killedAtEachStep(repo, 'close', 'a')).toMatch(/fdatasync/);
  await repo.night();
  const kept = repo.git('for-each-ref', '--format=%(refname)', 'refs/nightjar/kept').split('\n');
  expect([await repo.states(), kept.map((ref) => repo.git('show', `${ref}:a.txt`))]).toEqual([
    { a: 'closed' },
    expect.arrayContaining(['', 'LOUD']),
  ]);
});
