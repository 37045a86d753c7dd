// An audit that cannot fail proves nothing. These run a copy of nightjar that has been broken on purpose.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { honest, repository, task } from '../rig/night.ts';

const project = fileURLToPath(new URL('../..', import.meta.url));

function sabotage(repo, file: string, sound: string | RegExp, broken: string) {
  const copy = join(repo.dir, 'broken');
  cpSync(join(repo.cli, '../../..'), join(copy, 'dist'), { recursive: true });
  cpSync(join(project, 'package.json'), join(copy, 'package.json'));
  symlinkSync(join(project, 'node_modules'), join(copy, 'node_modules'));
  const path = join(copy, 'dist', file);
  const source = readFileSync(path, 'utf8');
  expect(source).toMatch(sound);
  writeFileSync(path, source.replace(sound, broken));
  repo.cli = join(copy, 'dist/harness/cli/main.js');
}

test.each([
  [
    'drops the change',
    'workers/git/trees.js',
    /return \{ tree: await git.text\(\['rev-parse'.*/,
    "return { tree: await git.text(['mktree'], { input: '' }), conflicts: [] };",
    /^2: .* did not land/m,
  ],
  [
    'skips the clean run',
    'harness/land/check-runner.js',
    /await this.#dispatcher.verify\(.*/,
    '{ reports: {} };',
    /^1: .* passed no clean run/m,
  ],
  [
    'logs a merge that it never made',
    'harness/land/local/local-branch.js',
    "'nightjar', ref, to, from]",
    "'nightjar', 'refs/heads/elsewhere', to]",
    /^2: .* never moved/m,
  ],
  [
    'keeps no branch',
    'harness/attempt/finish.js',
    'else if (line.commit && sanitized)',
    'else if (false)',
    /^5: .* no branch/m,
  ],
  ['runs hooks', 'workers/git/git.js', "'core.hooksPath=/dev/null', ", '', /^6: hooks ran/m],
  ['leaves its workspaces', 'workers/jobs/checkout.js', 'await discard(stores, dir);', '', /^7: the workspace/m],
  ['writes no summary', 'harness/schedule/run.js', 'notifier?.postSummary(morning.summary);', '', /^8: .* no summary/m],
])('the audit notices a nightjar that %s', async (_what, file, sound, broken, finding) => {
  const repo = repository({
    tasks: [task('a', { test: 'true', test_may_pass: true, priority: 1 }), task('b', { test: 'false', needs: 'a' })],
    settings: { limits: { failures: 1, repairs: 0, outage: '1ms' } },
    agent: honest,
  });
  sabotage(repo, file, sound, broken);

  await expect(repo.night()).rejects.toThrow(finding);
});

test('the audit notices a nightjar that lets one crashing task end the night', async () => {
  const repo = repository({ tasks: ['a', 'b'], agent: `[ $NIGHTJAR_TASK != a ] || exit 1; ${honest}` });
  sabotage(
    repo,
    'harness/schedule/pauses.js',
    "agent_crashed: { holds: 'agent' }",
    "agent_crashed: { holds: 'agent', final: true }",
  );

  await expect(repo.night()).rejects.toThrow(/^9: .* while b was never tried/m);
});

test('the audit notices a nightjar that gives up on the target after one red run', async () => {
  const repo = repository({ tasks: ['a'], files: { broken: '' } });
  sabotage(repo, 'harness/land/base-suite.js', /untested: 2(.*)paused >= allowed/s, 'untested: 1$1true');

  await expect(repo.night()).rejects.toThrow(/^9: .* one run of the suite/m);
});

test.each([
  [
    'keeps a reply from the agent',
    'harness/attempt/prompt.js',
    '...repliesTo(task)',
    '',
    /^12: .* not told of a reply/m,
  ],
  [
    'lands what follows a reply unseen',
    'harness/attempt/approval.js',
    /return \{ reason: 'unapproved', what: (task.kind|'reply') \}/g,
    'if (!task.replies?.length) $&',
    /^12: .* no approval of that version/m,
  ],
])('the audit notices a nightjar that %s', async (_what, file, sound, broken, finding) => {
  const repo = repository({ tasks: [{ id: 'a', kind: 'chore', spec: 'Create a.txt.' }] });
  sabotage(repo, file, sound, broken);
  await repo.night();
  await repo.nightjar('reply', 'a', 'Say it louder');

  await expect(repo.night()).rejects.toThrow(finding);
});
