// What an agent wrote that cannot land, and what would land though nothing asked for it.
import { expect, test } from 'vitest';
import { honest, repository, task } from '../rig/night.ts';

const asked = 'grep -q "^# Before the change lands"';
const lastRound = (prompt: string) => prompt.slice(prompt.search(/^# (Before the change lands|Not done yet)/m));
const listed = (prompt: string) => lastRound(prompt).match(/(?<=^- ).*/gm);

test('leftovers go back to the agent once, with no repair round left, and what stays is named in each view', async () => {
  const repo = repository({
    files: { 'slug.js': 'old\n' },
    tasks: [task('a', { spec: 'Mend slug.js.', test: 'grep -q new slug.js' })],
    agent: `if ${asked}; then rm slug.js.bak test-output.log debug.js; echo The plan stays.
      else cp slug.js slug.js.bak; echo new > slug.js; echo ok > test-output.log; echo 1 > debug.js
        echo See debug.js. > PLAN.md; echo Mended.; fi`,
    settings: { limits: { repairs: 0 } },
  });
  const { stdout } = await repo.night();
  expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 2, report: 'Mended.\n\nThe plan stays.' }]);
  expect(listed(repo.evidence(repo.log[0], 'prompt-2.md'))).toEqual([
    'PLAN.md',
    'debug.js',
    'slug.js.bak',
    'test-output.log',
  ]);
  expect(repo.git('diff', '--name-only', 'main~', 'main')).toBe('PLAN.md\nslug.js');
  expect(stdout).toContain('a: asking the agent about files');
  expect(stdout).not.toContain('repair round');
  await repo.nightjar('report');
  for (const view of [stdout, (await repo.nightjar('show', 'a')).stdout, repo.read('logs/report.html')])
    expect(view).toMatch(/nothing\s+refers\s+to:\s+PLAN\.md\./);
});

test('work that passed is checked again after the answer, and is not lost if the agent crashes or gives none', async () => {
  const repo = repository({
    tasks: ['breaks', 'crashes'],
    agent: `if ${asked}; then test $NIGHTJAR_TASK = breaks && rm breaks.txt; exit 1; fi; touch $NIGHTJAR_TASK.bak; ${honest}`,
    settings: { limits: { repairs: 0, failures: 1 } },
  });
  await repo.night();
  expect(repo.story).toEqual(['breaks failed/test_failed', 'crashes merged']);
});

test('what cannot land goes back once and is then shown, but the output of tools is neither', async () => {
  const writes = `mkdir -p lib/text gen node_modules/x; echo 1 > lib/text/pad.py; echo 1 > seed.sql; echo 1 > scratch.sql
    echo edited > given.sh; echo 1 > cloned/part.c; touch gen/slug.js gen/slug.js.map gen/meta.json node_modules/x/a.js results.xml`;
  const repo = repository({
    files: { '.gitignore': 'lib/\ngen/\nnode_modules\nresults.xml\n', 'src/slug.ts': '' },
    tasks: [task('a', { given: ['given.sh'], test: 'date > results.xml; sh given.sh' })],
    agent: `if ${asked}; then rm scratch.sql; else ${honest}; ${writes}; fi`,
    settings: { setup: 'git init --quiet cloned' },
  });
  repo.write({ 'given.sh': 'test -e a.txt\n', '../home/.config/git/ignore': '*.sql\n' });
  const { stdout } = await repo.night();
  expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 2 }]);
  expect(listed(repo.evidence(repo.log[0], 'prompt-2.md')).sort()).toEqual([
    'cloned/part.c: it is in a submodule or another repository',
    'given.sh: it came with the task, so your edit was undone',
    'lib/text/pad.py: git ignores it',
    'scratch.sql: git ignores it',
    'seed.sql: git ignores it',
  ]);
  expect(repo.log[0].facts.left_out.sort()).toEqual(['cloned/part.c', 'given.sh', 'lib/text/pad.py', 'seed.sql']);
  expect(stdout).toMatch(/lacks what the agent wrote in[^:]*lib\/text\/pad\.py/);
});

test('a file that the spec names lands if the agent finds a way, and holds the change if it is only deleted', async () => {
  const repo = repository({
    files: { '.gitignore': '*.sql\n' },
    tasks: [
      task('deletes', { spec: 'Create deletes.txt and db/seed.sql.' }),
      task('empty', { spec: 'Create empty.txt and the folder uploads/.' }),
      task('keeps', { spec: 'Create keeps.txt and db/seed.sql.' }),
    ],
    agent: `${honest}; ${asked} && when=second; case $NIGHTJAR_TASK-$when in
      empty-*) mkdir -p uploads;; *-) mkdir db; echo 1 > db/seed.sql;;
      deletes-*) rm db/seed.sql;; keeps-*) echo '!db/seed.sql' >> .gitignore;; esac`,
  });
  await repo.night();
  expect(repo.story).toEqual(['deletes proposed/suspicious', 'empty proposed/suspicious', 'keeps merged']);
  expect(repo.git('show', 'main:db/seed.sql')).toBe('1');
});

test('an agent whose only work is ignored is told why it counts as none, and so is the user', async () => {
  const repo = repository({
    files: { '.gitignore': 'lib/\n' },
    tasks: ['a'],
    agent: 'mkdir -p lib; echo 1 > lib/a.js',
    settings: { limits: { repairs: 1, failures: 1 } },
  });
  const { stdout } = await repo.night();
  expect(repo.story).toEqual(['a failed/no_changes']);
  expect(listed(repo.evidence(repo.log[0], 'prompt-2.md'))).toEqual(['lib/a.js: git ignores it']);
  expect(stdout).toContain('lacks what the agent wrote in lib/a.js');
});

test("a file of the agent's that a hidden test replaces is named to the user alone", async () => {
  const repo = repository({
    tasks: [task('a', { hidden: { files: [{ from: 'tasks/a.sh', to: 'test/a.sh' }], test: 'sh test/a.sh' } })],
    agent: `${honest}; mkdir test; echo true > test/a.sh`,
  });
  repo.write({ 'tasks/a.sh': 'test -e a.txt\n' });
  // Not `night`, whose audit wants each of the agent's files to land.
  await repo.nightjar('run');
  expect(repo.git('show', 'main:test/a.sh')).toBe('test -e a.txt');
  expect(repo.log).toMatchObject([
    { outcome: 'merged', rounds: 1, remarks: [expect.stringContaining('wrote in test/a.sh')] },
  ]);
});
