import { expect, test } from 'vitest';
import { crash } from '../rig/crashes.ts';
import { honest } from '../rig/night.ts';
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
