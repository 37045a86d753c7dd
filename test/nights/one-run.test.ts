// Every command starts its run in one way, or hands its work to the run that is going.
import { expect, test } from 'vitest';
import { startListener } from '../harness/notify/listener.ts';
import { readRecords } from '../rig/audit.ts';
import { crash } from '../rig/crashes.ts';
import { honest, repository, task, until } from '../rig/night.ts';
import { withWriter, writing } from '../rig/writer.ts';

const chore = (id: string) => ({ id, kind: 'chore', spec: `Create ${id}.txt.` });
const purposes = (repo) => readRecords(`${repo.root}/logs/journal.jsonl`).flatMap(({ purpose }) => purpose ?? []);
const summaryOf = async (repo) => JSON.parse((await repo.nightjar('summary', '--json')).stdout);

test("approve and check leave the night's summary as the latest", async () => {
  const repo = repository({ tasks: ['a', chore('b')] });
  await repo.night();
  const { runs } = await summaryOf(repo);
  await repo.nightjar('approve', 'b');
  await repo.nightjar('check');

  expect(await summaryOf(repo)).toMatchObject({ runs, merged: [{ id: 'a' }, { id: 'b' }] });
  expect(purposes(repo)).toEqual(['run', 'approve', 'check']);
});

test('a killed night is still reported after an approval', async () => {
  const hook = await startListener();
  const repo = repository({ tasks: [chore('b')], settings: { notify: { webhook: hook.url } } });
  await repo.night();
  repo.tasks('first-of-the-killed-night');
  await crash(repo, /the end of update-ref/);
  await repo.nightjar('approve', 'b');
  await repo.night();

  expect(hook.requests).toHaveLength(2);
  expect(hook.requests[1].body).toContain('first-of-the-killed-night');
});

test('approve, draft and revert are handed to a run whose only worker is busy', async () => {
  const draft = {
    'test/d.sh': 'test -e d.txt',
    '.nightjar-tests.yaml': '{ test: sh test/d.sh, given: test/d.sh, cases: It is there }',
  };
  const repo = withWriter(writing(draft), {
    tasks: ['a', chore('b')],
    agent: `[ $NIGHTJAR_TASK != slow ] || { cue working; await released; }; ${honest}`,
    settings: { suite: 'true' },
  });
  await repo.night();
  repo.tasks('slow', { id: 'd', spec: 'Create d.txt.' });
  const run = repo.nightjar('run', 'slow');
  await repo.await('working');

  expect(await repo.nightjar('draft', 'd')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('It is there'),
  });
  expect(await repo.nightjar('revert', 'a')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('was reverted'),
  });
  expect(await repo.nightjar('revert', 'a')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('nothing to revert'),
  });
  expect((await repo.nightjar('approve', 'b')).exitCode).toBe(0);
  await until(() => repo.has('b.txt'));
  repo.cue('released');
  await repo.morningAfter(run);
  expect(await repo.states()).toEqual({ a: 'set_aside', b: 'merged', d: 'queued', slow: 'merged' });
  expect(purposes(repo)).toEqual(['run', 'run']);
});

test('a revert whose command was killed is not carried out by a later run', async () => {
  const repo = repository({ tasks: ['a'] });
  await repo.night();
  expect(await crash(repo, /fdatasync/, 'revert', 'a')).toBeDefined();
  await repo.night();
  expect(await repo.states()).toEqual({ a: 'merged' });
});

test("a revert goes where the task's own `land` says", async () => {
  const repo = repository({ tasks: [task('a', { land: 'branch' })] });
  await repo.night();
  await repo.morningAfter(repo.nightjar('approve', 'a'), [0]);
  expect((await repo.nightjar('revert', 'a')).stdout).toContain('nightjar/a@revert');
  expect(repo.has('a.txt')).toBe(true);
});
