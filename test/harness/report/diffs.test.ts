import { expect, test } from 'vitest';
import { openProject } from '../../../harness/project/project.ts';
import { withDiffs, withSizes } from '../../../harness/report/result/diffs.ts';
import { resultOf } from '../../../harness/report/result/result.ts';
import { repository } from '../../rig/night.ts';
import type { Scratch } from '../../rig/scratch.ts';
import { Night } from './night.ts';

/** The result of a proposal from `base` to `head`. */
async function resultIn(repo: Scratch, change: { base: string; head: string }, written = {}) {
  const night = new Night();
  night.task('a', 'proposed', { proposal: { ...change, waitsFor: 'approval', line: night.line('a') } });
  const statuses = night.statuses.map((status) => ({ ...status, task: { ...status.task, ...written } }));
  const project = await openProject(repo.root, 'optional');
  const sized = await withSizes(project, statuses, [resultOf(statuses[0], night.logs)]);
  return (await withDiffs(project, statuses, sized))[0];
}

const changedLines = (diff: string) => diff.match(/^[-+](?![-+]).*/gm);

test("where the target conflicts with what was replied to, that file's whole change is shown, with no markers", async () => {
  const repo = repository({ files: { 'both.txt': 'one\n' } });
  const first = repo.git('rev-parse', 'main');
  const earlier = repo.commit({ 'both.txt': 'mine\n', 'own.txt': 'old\n', 'same.txt': 'kept\n' });
  repo.git('reset', '--quiet', '--hard', first);
  const base = repo.commit({ 'both.txt': 'theirs\n' });
  const head = repo.commit({ 'both.txt': 'ours\n', 'own.txt': 'new\n', 'same.txt': 'kept\n' });
  const replies = (to: string) => ({ replies: [{ text: 'Again.', base: first, head: to }] });

  const { diff_since_reply } = await resultIn(repo, { base, head }, replies(earlier));
  expect(changedLines(diff_since_reply)).toEqual(['-old', '+new', '-theirs', '+ours']);
  const gone = await resultIn(repo, { base, head }, replies('1'.repeat(40)));
  expect([gone.diff_since_reply, changedLines(gone.diff)]).toEqual([undefined, ['-theirs', '+ours', '+new', '+kept']]);
});

test("a change is all of its commits, less the task's own files and any secret", async () => {
  const token = 'made-up-value-0123456789';
  const repo = repository({
    files: { '.gitignore': '.env\n' },
    settings: { sandbox: { kind: 'none', copy: ['.env'] } },
  });
  repo.write({ '.env': `API_TOKEN=${token}\n` });
  const base = repo.git('rev-parse', 'main');
  repo.commit({ 'a.txt': 'agent\n', 'given [1].sh': 'true\n' });
  const head = repo.commit({ 'b.txt': `${token}\n` });

  const { files, diff } = await resultIn(repo, { base, head }, { given: [{ from: 'x', to: 'given [1].sh' }] });
  expect([files.map(({ path }) => path), changedLines(diff)]).toEqual([
    ['a.txt', 'b.txt'],
    ['+agent', '+[redacted]'],
  ]);
  expect(await resultIn(repo, { base, head: '1'.repeat(40) })).not.toHaveProperty('files');
});
