import { expect, test } from 'vitest';
import { crash } from '../rig/crashes.ts';
import { doubling, draftFor, withWriter, writing } from '../rig/writer.ts';

/** Kills the command after each of its durable steps in turn, on one repository, until it gets through. */
async function killedAtEachStep(repo, ...command: string[]) {
  const tried = [];
  for (let killed = await crash(repo, tried, ...command); killed; killed = await crash(repo, tried, ...command))
    tried.push(killed);
  return tried.join('\n');
}

test('a kill at each step of drafting and of approving loses neither the draft nor the change', async () => {
  const writer = `test -e .nightjar-tests.yaml || { cue wrote; ${writing(draftFor('twice'))}; }`;
  const repo = withWriter(writer, { agent: `cue worked; ${doubling}`, settings: { suite: 'true' } });
  expect(await killedAtEachStep(repo, 'draft')).toMatch(/starting a command[\s\S]*refs\/work[\s\S]*fdatasync/);
  expect(repo.cues('wrote')).toEqual(['twice']);

  await repo.night();
  expect(await killedAtEachStep(repo, 'approve', 'twice')).toMatch(/fdatasync[\s\S]*update-ref/);
  await repo.night();
  expect(repo.story.filter((line) => !line.includes('interrupted'))).toEqual([
    'twice proposed/unapproved',
    'twice merged',
  ]);
  expect([repo.cues('wrote'), repo.cues('worked'), repo.has('test/twice.hidden.test.js')]).toEqual([
    ['twice'],
    ['twice'],
    true,
  ]);
});
