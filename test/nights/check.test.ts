import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { honest, repository, task, withRemote } from '../rig/night.ts';

async function check(repo, ...names: string[]) {
  const { exitCode, stdout } = await repo.nightjar('check', '--json', ...names);
  const report = JSON.parse(stdout);
  const found = report.findings.map(({ task, level, reason }) => `${task ?? '*'} ${level} ${reason}`).sort();
  return { ...report, exitCode, found };
}

test('it finds what a run would set aside, calls no agent and leaves nothing', async () => {
  const repo = repository({
    agent: `cue called; ${honest}`,
    settings: { workers: 2 },
    files: { 'edge.sh': 'test -e exposed.txt\n' },
    tasks: [
      'sound',
      task('passes', { test: 'true' }),
      task('after-passes', { needs: 'passes' }),
      task('no-program', { test: 'no-such-runner x' }),
      task('exposed', { hidden: { files: 'edge.sh' } }),
      task('later', { test: 'no-such-runner x', needs: 'sound' }),
      task('hangs', { test: 'sleep 600', limits: { check_time: '200ms' } }),
      task('typo', { priorty: 1 }),
      task('after-typo', { needs: 'typo' }),
      task('held', { hold: true, test: 'true' }),
    ],
  });
  const { exitCode, found, order } = await check(repo);
  expect(found).toEqual([
    'after-typo problem blocked',
    'exposed problem hidden_exposed',
    'hangs problem test_hangs',
    'later warning test_cannot_run',
    'no-program problem test_cannot_run',
    'passes problem test_already_passes',
    'typo problem invalid',
  ]);
  expect([exitCode, order]).toEqual([1, ['sound', 'later']]);
  expect([repo.cues('called'), repo.log, repo.uncommitted()]).toEqual([[], [], []]);
  expect(readdirSync(`${repo.root}/logs/attempts`)).toEqual([]);

  expect(await check(repo, 'sound')).toMatchObject({ exitCode: 0, found: [], tried: ['sound'] });
  expect((await check(repo, 'held')).found).toEqual(['held problem test_already_passes', 'held warning held']);
  expect((await repo.nightjar('check', 'suond')).exitCode).toBe(2);
});

test('the order it ends with is the one that the night takes', async () => {
  const repo = repository({ tasks: ['a', task('b', { priority: 9, needs: 'c' }), task('c', { priority: 1 })] });
  const { exitCode, stdout } = await repo.nightjar('check');
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/0 problems.*1\. c\n {2}2\. a\n {2}3\. b$/s)]);
  await repo.night();
  expect(repo.story).toEqual(['c merged', 'a merged', 'b merged']);
});

test('a red base is said once, and is no problem if a task mends it', async () => {
  const repo = repository({ tasks: ['a', 'b'], files: { broken: '' } });
  expect(await check(repo)).toMatchObject({ exitCode: 1, found: ['* problem base_red'], order: [] });
  repo.tasks(task('mend', { fixes_suite: true }));
  expect(await check(repo)).toMatchObject({ exitCode: 0, found: ['* warning base_red'], order: ['mend', 'a', 'b'] });
});

test('a failing setup and the missing key of an agent in use are problems', async () => {
  const model = { provider: 'anthropic', model: 'any' };
  const agents = { used: model, spare: { ...model, weight: 0, key_env: 'SPARE_KEY' } };
  const repo = repository({ tasks: ['a'], settings: { agents, setup: 'echo no registry; exit 1' } });
  const { findings, ...rest } = await check(repo);
  expect(rest).toMatchObject({ exitCode: 1, found: ['* problem no_key', '* problem setup'], tried: [], order: [] });
  expect(findings.at(-1).detail).toContain('sandbox.mounts');
  expect(findings).toMatchObject([
    { detail: expect.stringContaining('ANTHROPIC_API_KEY') },
    { failing_lines: expect.stringContaining('no registry') },
  ]);
});

test('paths that the agent will not find are warnings, and prose is left alone', async () => {
  const spec = (spec: string, more = {}) => ({ spec, test: 'false', ...more });
  const repo = repository({
    files: { 'src/text/slugify.js': '', 'test/old.sh': 'false\n', '.gitignore': 'build\n' },
    tasks: Object.entries({
      fine: spec(
        'In Node.js, e.g. text/slugify.js:12 and/or `src/text/`, use console.log, fs.js() and src/*.js. ' +
          'See https://example.com/a.js, /etc/x.js, build/out.js and test/given.sh.',
        { given: 'test/given.sh' },
      ),
      follows: spec('Pass test/given.sh with src/parser.js.', { needs: ['fine', 'new'] }),
      forgot: spec('Do it.', { test: 'sh test/forgot.sh && sh ./test/old.sh' }),
      new: spec('Create src/parser.js. It calls src/lexer.js.'),
      paired: spec('Create src/money.js and book/max.go.', { given: ['test/money.test.js', 'book/max_test.go'] }),
      slip: spec('Mend **src/text/slugfy.js**.'),
      stranger: spec('Pass test/given.sh.'),
    }).map(([id, keys]) => ({ id, ...keys })),
  });
  repo.write({ 'test/money.test.js': '', 'book/max_test.go': '' });
  repo.write({ 'test/given.sh': '', 'test/forgot.sh': '', 'test/old.sh': 'exit 2\n', 'build/out.js': '' });
  const { exitCode, findings } = await check(repo);
  expect(findings.map(({ task, detail }) => `${task}: ${detail}`)).toEqual([
    expect.stringMatching(/^forgot: .*test\/forgot.sh, which is in your checkout but not on main/),
    expect.stringMatching(/^forgot: .*test\/old.sh, whose uncommitted changes/),
    expect.stringMatching(/^new: .*src\/lexer.js, which does not exist. That is fine/),
    expect.stringMatching(/^slip: .*Did you mean src\/text\/slugify.js/),
    expect.stringMatching(/^stranger: .*comes with fine/),
  ]);
  expect(exitCode).toBe(0);
});

test('it tries `workers` tests at once, holds the repository, and ends them on Ctrl-C', async () => {
  const repo = repository({ settings: { workers: 2 } });
  repo.tasks(...['a', 'b', 'c'].map((id) => task(id, { test: repo.script(`echo $$ > $STAGE/${id}; await never`) })));
  const running = repo.nightjar('check');
  await Promise.all([repo.await('a'), repo.await('b')]);
  expect((await repo.nightjar('check')).stderr).toContain('is running in this repository');
  running.kill('SIGINT');
  const { exitCode, stdout, stderr } = await running;
  expect([exitCode, stdout, stderr]).toEqual([1, '', expect.stringContaining('stopped')]);
  expect([repo.cues('c'), readdirSync(`${repo.root}/logs/attempts`)]).toEqual([[], []]);
  for (const id of ['a', 'b']) expect(() => process.kill(Number(repo.cues(id)[0]), 0)).toThrow('ESRCH');
});

test("it warns of a test that misses the suite's virtual environment", async () => {
  const enter = '. venv/bin/activate &&';
  const repo = repository({
    files: { 'venv/bin/activate': '' },
    settings: { suite: `${enter} true` },
    tasks: [task('bare', { hidden: { test: 'pytest -k edge' } }), task('within', { test: `${enter} false` })],
  });
  expect((await check(repo)).found).toEqual(['bare warning outside_environment']);
});

test('it warns of a bare script of assertions under a runner, and shows what a test that ran none said', async () => {
  const given = (id: string, test: string, file: string) => task(id, { test: `${test} ${file}`, given: file });
  const repo = repository({
    tasks: [
      given('bare', 'node --test', 'bare.cjs'),
      given('declared', 'node --test', 'declared.cjs'),
      given('direct', 'node', 'bare.cjs'),
      task('slip', { test: 'echo No projects matched' }),
    ],
  });
  const fails = "require('node:assert').ok(/a/.test('b'))";
  repo.write({ 'bare.cjs': fails, 'declared.cjs': `require('node:test')('it', () => ${fails})` });
  const { found, findings } = await check(repo);
  expect(found).toEqual(['bare warning bare_script', 'slip problem test_already_passes']);
  expect(findings[0].failing_lines).toBe('No projects matched');
});

test('it checks a task whose given test is only on the remote', async () => {
  const repo = repository({ tasks: [], settings: { remote: 'origin' } });
  withRemote(repo).push({
    'tasks/a.yaml': 'spec: Create a.txt.\ntest: node --test a.cjs\ngiven: [{ from: drafts/a.cjs, to: a.cjs }]\n',
    'drafts/a.cjs': "require('node:test')('it', () => require('node:fs').statSync('a.txt'));\n",
  });
  expect(await check(repo)).toMatchObject({ exitCode: 0, tried: ['a'] });
});
