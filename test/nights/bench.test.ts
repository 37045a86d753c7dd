import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../rig/needs.ts';
import { repository } from '../rig/night.ts';
import { writing } from '../rig/writer.ts';

const suite = 'for file in test/*.sh; do sh $file || exit 1; done';

/** Two commits are fair tasks. One has no test, and one has a test that passes without it. */
function history(settings = {}) {
  const repo = repository({ files: { 'test/old.sh': 'true\n', 'gone.js': '' }, settings: { suite, ...settings } });
  repo.commit(
    { 'one.js': 'secret-one\n', 'test/one.sh': 'test -e one.js\n' },
    'Add one\n\nSigned-off-by: User <user@example.com>',
  );
  repo.commit({ 'README.md': 'Words.\n' }, 'Reword');
  repo.commit({ 'one.js': 'tidied\n', 'test/more.sh': 'true\n' }, 'Tidy');
  repo.git('rm', '--quiet', 'gone.js', 'test/old.sh');
  repo.commit(
    { 'two.js': 'secret-two\n', 'test/two.sh': 'test -e two.js -a ! -e gone.js\n', '.travis.yml': '' },
    'Add two',
  );
  return repo;
}
const results = ({ tasks }) => tasks.map(({ subject, agent, result }) => `${subject}: ${agent} ${result}`);

test("--reference merges the real changes, and leaves the user's refs, logs and cache alone", async () => {
  const repo = history();
  const refs = repo.git('for-each-ref');
  const { exitCode, stdout, all } = await repo.nightjar('bench', '--reference', '--json');
  expect(exitCode, all).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ v: 1, tried: 2, merged: 2 });
  expect(results(JSON.parse(stdout))).toEqual([
    'Add one: reference merged',
    'Tidy: reference skipped',
    'Add two: reference merged',
  ]);
  expect([repo.git('for-each-ref'), repo.has('logs'), repo.uncommitted()]).toEqual([refs, false, []]);
  expect((await repo.shell('find ~/.cache/nightjar -mindepth 1 -type d')).stdout).toBe('');
  expect((await repo.nightjar('bench', '--reference', '--last', '1')).stdout).toMatch(
    /1 of 1 merged[\s\S]*reference: 1 of 1, 100% \(21% to 100%\)/,
  );
});

test('each agent is measured and cannot find the answer in the history, and so is the test writer', async (context) => {
  needs(context, 'bubblewrap');
  const draft = {
    'test/drafted.sh': 'test -e one.js\n',
    '.nightjar-tests.yaml': '{ test: sh test/drafted.sh, given: test/drafted.sh, cases: One }',
  };
  const agents = {
    good: { command: 'if grep -q "Add one"; then touch one.js; else touch two.js; rm -f gone.js; fi' },
    peeks: {
      command:
        'touch tried; git cat-file --batch-all-objects --batch | grep -aq secret-two && touch two.js && rm gone.js',
    },
    writer: { command: writing(draft), weight: 0 },
  };
  const repo = history({
    agents,
    roles: { write_tests: 'writer' },
    sandbox: { kind: 'bubblewrap' },
    workers: 2,
    limits: { failures: 1, repairs: 0 },
  });
  expect(await repo.nightjar('bench')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Nothing was run'),
  });

  const { stdout, all } = await repo.shell('echo y | nightjar bench --json');
  expect(JSON.parse(stdout), all).toMatchObject({
    tried: 4,
    merged: 2,
    agents: [
      { agent: 'good', rate: 1, seconds: { interval: expect.any(Array) } },
      { agent: 'peeks', rate: 0 },
    ],
    drafts: { tries: 2, successes: 1 },
  });
});

test('a commit that would wait for approval is counted and named, and is no failure', async () => {
  const repo = repository({ files: { 'test/old.sh': 'true\n', 'NOTES.md': 'Words.\n' }, settings: { suite } });
  repo.git('rm', '--quiet', 'NOTES.md');
  const commit = repo.commit({ 'one.js': '', 'test/one.sh': 'test -e one.js\n' }, 'Add one');
  const { exitCode, stdout } = await repo.nightjar('bench', '--reference');
  expect(stdout).toMatch(/held \(suspicious\) +Add one\n.*NOTES\.md/);
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringContaining(`1 passed but would wait for approval: ${commit.slice(0, 7)}`),
  ]);
});

test('a commit to a component is replayed, and the logs of its rejection are named and kept until the next bench', async () => {
  const repo = repository({ files: { 'test/old.sh': 'true\n' }, settings: { suite } });
  repo.commit({ 'App.vue': '', 'test/app.sh': 'echo the button is missing; false\n' }, 'Add the app');
  const { exitCode, stdout, all } = await repo.nightjar('bench', '--reference');
  const [, logs] = /failed \(test_failed\) +Add the app\n.*\n +Logs: (.+)/.exec(stdout) ?? [];
  expect([exitCode, logs], all).toEqual([1, expect.any(String)]);
  expect(readFileSync(join(logs, 'failure.txt'), 'utf8')).toContain('the button is missing');

  repo.commit({ 'slug.ex': '', 'test/app.sh': 'test -e slug.ex\n' }, 'Add slug');
  const next = JSON.parse((await repo.nightjar('bench', '--reference', '--last', '1', '--json')).stdout);
  expect([next.tasks[0].subject, existsSync(logs)]).toEqual(['Add slug', false]);
});

test('a commit at which setup fails is skipped with its last words', async () => {
  const repo = history({ setup: 'echo "There is no lock file"; false' });
  const { exitCode, stdout, stderr } = await repo.nightjar('bench', '--reference', '--last', '1');
  expect(stderr).not.toContain('All work');
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/skipped \(setup\)[\s\S]*\| There is no lock file/)]);
  expect(stdout).toContain('A larger --last');
});

test('a commit from before the lock file runs with the commands of its time', async () => {
  const manifest = JSON.stringify({ name: 'p', scripts: { test: suite } });
  const repo = repository({
    files: { 'package.json': manifest, 'test/old.sh': 'true\n' },
    settings: { setup: 'npm ci --no-audit', suite: 'npm test' },
  });
  repo.commit({ 'one.js': '', 'test/one.sh': 'test -e one.js\n' }, 'Add one');
  repo.commit({ 'package-lock.json': '{ "name": "p", "lockfileVersion": 3, "packages": { "": { "name": "p" } } }' });
  const { stdout, all } = await repo.nightjar('bench', '--reference', '--json');
  expect(JSON.parse(stdout).tasks, all).toMatchObject([
    { subject: 'Add one', result: 'merged', commands: { setup: expect.stringContaining('npm install') } },
  ]);
});

test('an earlier commit takes the place of one that passes without its change, in a copy that lacks the later ones', async () => {
  const repo = history({ setup: 'test -e one.js || ! git log --all --format=%s | grep -e Reword -e "Add one"' });
  repo.commit({ 'two.js': 'tidied\n', 'test/again.sh': 'true\n' }, 'Tidy again');
  const { stdout, all } = await repo.nightjar('bench', '--reference', '--last', '2', '--json');
  expect(results(JSON.parse(stdout)), all).toEqual([
    'Add two: reference merged',
    'Tidy again: reference skipped',
    'Tidy: reference skipped',
    'Add one: reference merged',
  ]);
});

test("a submodule's files come from the user's checkout", async () => {
  const inner = repository({ files: { cases: '' } });
  const repo = repository({ files: { 'test/old.sh': 'test -e data/cases\n' }, settings: { suite } });
  repo.git('submodule', '--quiet', 'add', inner.root, 'data');
  repo.commit({}, 'Add the cases');
  repo.commit({ 'one.js': '', 'test/one.sh': 'test -e one.js\n' }, 'Add one');
  const { stdout, all } = await repo.nightjar('bench', '--reference', '--json');
  expect(results(JSON.parse(stdout)), all).toEqual(['Add one: reference merged']);
});
