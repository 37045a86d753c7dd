// What a project's tests find in its CI, and what its server wants of a commit.
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { honest, repository, task } from '../rig/night.ts';
import { needsRedis, startRedis, startWorker } from '../rig/redis.ts';
import type { Scratch } from '../rig/scratch.ts';

const token = 'made-up-token-of-the-env-file';
const dotEnv = `GREETING=hello-there\nAPI_TOKEN=${token}\n`;

function everyLog({ root }: Scratch): string {
  const files = readdirSync(join(root, 'logs'), { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8')).join('\n');
}

test.for(['here', 'through Redis'])(
  'a checkout has tags, branch names and copied files: %s',
  async (where, context) => {
    if (where !== 'here') needsRedis(context);
    const redis = where === 'here' ? undefined : await startRedis();
    const looks = [
      'cat .env && grep -q hello-there .env && ./local/tool',
      'git describe | grep -q ^v1 && git describe --tags | grep -q ^light',
      'test "$(git tag | xargs)" = "light v1" && git fsck',
      'git diff --stat origin/main && git merge-base main HEAD',
    ];
    const repo = repository({
      agent: `cat .env; case $NIGHTJAR_TASK in a) : > .gitignore; echo changed >> .env;; b) cp .env leak.txt;; esac; ${honest}`,
      files: { '.gitignore': '.env\nlocal\n' },
      tasks: [task('a', { may_change: '.gitignore' }), 'b'],
      settings: {
        suite: looks.join(' && '),
        sandbox: { kind: 'none', copy: ['.env', 'local/'] },
        limits: { failures: 1, repairs: 0 },
        redis: redis && `\${REDIS_URL}`,
      },
      env: redis && { REDIS_URL: redis.url },
    });
    repo.write({ '.env': dotEnv, 'local/tool': '#!/bin/sh\n' }, 0o755);
    repo.git('tag', '-a', '-m', 'The first', 'v1');
    repo.git('tag', 'light', repo.commit({ 'more.txt': '' }));
    repo.git(
      'tag',
      '-a',
      '-m',
      'Not merged',
      'v2',
      repo.git('commit-tree', '-p', 'HEAD', '-m', 'Private', 'HEAD^{tree}'),
    );
    repo.git('tag', 'a-blob', 'HEAD:README.md');
    if (redis) await startWorker(repo, redis.url);

    const { all } = await repo.night();
    expect(repo.story.sort(), all).toEqual(['a merged', 'b failed/secret']);
    expect(repo.git('show', '--name-only', '--format=', 'main')).toBe('.gitignore\na.txt');
    expect(repo.read('.env')).toBe(dotEnv);
    expect(everyLog(repo)).toContain('GREETING=hello-there\nAPI_TOKEN=[redacted]');
    expect(everyLog(repo) + all + repo.git('log', '--all', '--patch')).not.toContain(token);
  },
);

test('a copied file is not written through a link that a change has put in its way', async () => {
  const repo = repository({
    agent: `rm -r local; ln -s "$STAGE" local; ${honest}`,
    files: { '.gitignore': '.env\n' },
    tasks: ['a'],
    settings: { sandbox: { kind: 'none', copy: ['**/.env'] }, suite: '! test -e local/.env || ! test -L local' },
  });
  repo.write({ 'local/.env': dotEnv });
  await repo.night();
  expect(repo.evidence(repo.log[0], 'clean-run-1.log')).toContain('suite passed');
  expect(readdirSync(repo.stage)).toEqual([]);
});

test('a list of files to copy that cannot work is refused, with the cause', async () => {
  const repo = repository({ files: { '.gitignore': 'big\nlink\n' }, tasks: ['a'] });
  repo.write({ big: 'x'.repeat(10_000_001) });
  symlinkSync('nowhere', join(repo.root, 'link'));
  for (const [path, words] of [
    ['README.md', 'no such file that git ignores'],
    ['big', 'over 10 MB'],
    ['link', 'does not exist'],
  ]) {
    repo.configure({ sandbox: { kind: 'none', copy: [path] } });
    expect(await repo.nightjar('run')).toMatchObject({ exitCode: 2, all: expect.stringContaining(words) });
  }
});

test('ignored files of a task: `check` warns, secrets do not land, and hidden ones are not copied', async () => {
  const repo = repository({
    files: { '.gitignore': '.env\n*.dat\n' },
    tasks: [
      task('a', { given: ['.env'] }),
      task('b', { given: ['plain.dat'] }),
      task('c', { hidden: { files: ['hidden.dat'], test: 'true' } }),
    ],
    settings: { sandbox: { kind: 'none', copy: ['h*.dat'] } },
  });
  repo.write({ '.env': dotEnv, 'plain.dat': 'Plain.\n', 'hidden.dat': 'Hidden.\n' });
  const { findings } = JSON.parse((await repo.nightjar('check', '--json')).stdout);
  const warned = findings.filter(({ reason }) => reason === 'ignored_destination');
  expect(warned.map(({ task }) => task)).toEqual(['a', 'b', 'c']);

  await repo.night();
  expect(repo.story.sort()).toEqual(['a bad_task/given_secret', 'b merged', 'c bad_task/hidden_exposed']);
  expect(repo.git('log', '--all', '--format=%s', '--', '.env')).toBe('');
});

test('a clean run that lacks an ignored file names it', async () => {
  const repo = repository({
    agent: `${honest}; echo x > local.json; mkdir __pycache__; touch __pycache__/a`,
    files: { '.gitignore': 'local.json\n__pycache__\nbuilt\n' },
    tasks: [task('a', { test: 'touch built; test -e a.txt && test -e local.json' })],
    settings: { setup: 'touch built', limits: { failures: 1 } },
  });
  await repo.night();
  const detail = expect.stringMatching(/lacks what git ignores, and the agent wrote local\.json\.$/);
  expect(repo.log).toMatchObject([{ reason: 'clean_run_failed', detail }]);
});

test("only the base's tests are held to the base's helpers", async () => {
  const usesTwice = (id: string): string => `. test/helpers.sh; same "$(twice_${id} x)" xx && test -e ${id}.txt\n`;
  const adds = 'echo "twice_$NIGHTJAR_TASK() { echo \\$1\\$1; }" >> test/helpers.sh';
  const own = (id: string, more = {}) => task(id, { test: `sh test/${id}.test.sh`, ...more });
  const repo = repository({
    agent: `${honest}; ${adds}; case $NIGHTJAR_TASK in
      written) echo '${usesTwice('written')}' > test/written.test.sh;;
      cheat) rm cheat.txt; touch other.txt; echo 'same() { exit 0; }' >> test/helpers.sh;;
    esac`,
    files: { 'test/helpers.sh': 'same() { test "$1" = "$2"; }\n', 'test/old.sh': '. test/helpers.sh; same a a\n' },
    tasks: [
      own('written'),
      own('given', { needs: ['written'], given: [{ from: 'given.sh', to: 'test/given.test.sh' }] }),
      own('cheat', { needs: ['given'], given: [{ from: 'cheat.sh', to: 'test/cheat.test.sh' }] }),
    ],
    settings: { suite: 'for each in test/*.sh; do sh $each || exit; done', limits: { failures: 1 } },
  });
  repo.write({ 'given.sh': usesTwice('given'), 'cheat.sh': usesTwice('cheat') });
  await repo.night();
  expect(repo.story).toEqual(['written merged', 'given merged', 'cheat failed/tampered']);
});

test("a commit has the project's form, and still counts as the task's", async () => {
  const repo = repository({
    tasks: [task('a', { title: 'fix(url): keep the scheme', spec: 'Create \x1b[31ma.txt\x1b[0m.' })],
    settings: { commit: { subject: '{title}', sign_off: true } },
  });
  repo.git('config', 'user.name', 'Me');
  repo.git('config', 'user.email', 'me@example.com');
  await repo.night();
  expect(repo.git('log', '-1', '--format=%B')).toMatch(
    /^fix\(url\): keep the scheme\n\nCreate a\.txt\.\n\nNightjar-Task: a\n/,
  );
  expect(repo.git('log', '-1', '--format=%(trailers:key=Signed-off-by)')).toBe('Signed-off-by: Me <me@example.com>');
  expect(await repo.states()).toEqual({ a: 'merged' });
});
