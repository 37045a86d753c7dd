import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { dockerEnv, needs, sandboxKinds, sandboxSettings } from '../rig/needs.ts';
import { honest, repository, task } from '../rig/night.ts';
import { needsRedis, startRedis, startWorker } from '../rig/redis.ts';
import { doubling, draftFor, hiddenWord, nodeTest, specOnly, withWriter, writing } from '../rig/writer.ts';

/** A linter that refuses a word, in tracked files or new ones. `.eslintignore` names a file to pass over. */
const refusing = (word: string) =>
  `! grep -rn --exclude-dir=.git --exclude='*.yaml' --exclude="$(cat .eslintignore 2>/dev/null)" ${word} .`;
const lint = refusing('ugly');
const format = "grep -rl --exclude-dir='.?*' --exclude='*.yaml' ugly . | xargs -r sed -i s/ugly/neat/";
const once = { failures: 1, repairs: 0 };
const onMain = (repo, path: string) => repo.git('show', `main:${path}`);

/** Its first round has a fault for the formatter and two for lint. It mends those only if it is told of both. */
function careless(settings = {}, env = {}) {
  return repository({
    tasks: ['a'],
    settings: { lint: [lint, refusing('wrong'), '! git grep -n worse'], format, setup: 'true', ...settings },
    env,
    agent: `case $(cat) in *'a.txt:2:wrong'*'a.txt:3:worse'*) echo ugly > a.txt;; *) printf 'ugly\\nwrong\\nworse\\n' > a.txt;; esac`,
  });
}

function expectRepaired(repo) {
  expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 2, checks: { lint: 'passed' } }]);
  expect(onMain(repo, 'a.txt')).toBe('neat');
}

test.for(sandboxKinds)(
  'under %s, work is formatted, and all that lint finds goes back at once',
  async (kind, context) => {
    needs(context, kind);
    const repo = careless({ sandbox: sandboxSettings(kind) }, kind === 'docker' ? dockerEnv : {});
    await repo.night();
    expectRepaired(repo);
    const [line] = repo.log;
    for (const command of [lint, format]) expect(repo.evidence(line, 'prompt-1.md')).toContain(command);
    expect(repo.has(`logs/attempts/${line.id}/base-lint-1.log`)).toBe(false);
    // The test, the suite and all of lint each get a container. Elsewhere lint shares the suite's setup.
    expect(repo.evidence(line, 'clean-run-1.log').match(/setup passed|cache: restored/g)).toHaveLength(
      { docker: 3, bubblewrap: 2, none: 1 }[kind],
    );
  },
);

test('so it is on a worker', async (context) => {
  needsRedis(context);
  const redis = await startRedis();
  const repo = careless({ redis: redis.url, limits: { fault_wait: '1m' } });
  await startWorker(repo, redis.url);
  await repo.night();
  expectRepaired(repo);
});

test("only the agent's files keep the formatter's edits, and one that fails or hangs costs nothing", async () => {
  const repo = repository({
    files: { old: 'ugly\n' },
    tasks: [task('a', { given: ['given'] }), 'fails', task('hangs', { limits: { check_time: '3s' } })],
    settings: {
      format: `${format}; touch report; if rm .fails; then : > fails.txt; exit 2; elif rm .hangs; then : > hangs.txt; sleep 600; fi`,
      limits: once,
    },
    agent: 'echo ugly > $NIGHTJAR_TASK.txt; [ $NIGHTJAR_TASK = a ] || touch .$NIGHTJAR_TASK',
  });
  repo.write({ given: 'ugly\n' });
  await repo.night();

  expect(repo.story).toEqual(['a merged', 'fails merged', 'hangs merged']);
  const files = ['a.txt', 'old', 'given', 'fails.txt', 'hangs.txt'];
  expect(files.map((path) => onMain(repo, path))).toEqual(['neat', 'ugly', 'ugly', 'ugly', 'ugly']);
  expect(repo.has('report')).toBe(false);
  expect(repo.log.map(({ remarks }) => remarks?.find((each) => each.includes('`format`')))).toEqual([
    undefined,
    expect.stringContaining('exited with 2'),
    expect.stringContaining('did not end in time'),
  ]);
});

test('what lands is what is linted, whatever the workspace holds or a command rewrites', async () => {
  const repo = repository({
    files: { '.gitignore': 'scratch\n', built: '0\n' },
    tasks: ['fixes', 'hides', 'litters', 'plain'],
    settings: {
      lint: ['echo 1 >> built', 'sed -i s/untidy/tidy/ *.txt || true', `test -e .git/quiet || ${lint}`],
      limits: once,
    },
    agent: `${honest}; case $NIGHTJAR_TASK in
      fixes) echo untidy > fixes.txt;; hides) echo ugly > hides.txt; touch .git/quiet;;
      litters) echo ugly > scratch;; plain) echo ugly > plain.txt;; esac`,
  });
  const { stdout } = await repo.night();

  expect(repo.log.map(({ task, reason, reached }) => `${task} ${reason} ${reached}`).sort()).toEqual([
    'fixes lint_failed first_run',
    'hides lint_failed clean_run',
    'litters passed land',
    'plain lint_failed first_run',
  ]);
  expect(repo.evidence(repo.log[0], 'failure.txt')).toContain('It rewrote fixes.txt');
  expect(stdout).toContain('plain.txt:1:ugly');
  expect(onMain(repo, 'built')).toBe('0');
});

test.for([{}, { batch: 4 }])('of changes that fail lint only together, one lands, with %j', async (more) => {
  const allWait =
    'until [ $(grep -c \'"event":"worked"\' $STAGE/../repo/logs/journal.jsonl) -gt 2 ]; do sleep 0.05; done; sleep 0.3';
  const repo = repository({
    tasks: ['a', 'b', 'c'],
    settings: {
      ...{ workers: 3, limits: once, ...more },
      // The clean run of `a` lasts until the others wait behind it.
      suite: `if [ -e a.txt ] && [ ! -e $STAGE/alone ]; then cue alone; ${allWait}; fi`,
      lint: 'test ! -e b.txt -o ! -e c.txt',
    },
    agent: `[ $NIGHTJAR_TASK = a ] || await alone; ${honest}`,
  });
  await repo.night();

  expect(repo.log.map(({ reason }) => reason)).toEqual(['passed', 'passed', 'conflict', 'lint_failed']);
  expect(repo.log[2].detail).toContain('together with what has changed since, the lint command');
  expect(['b.txt', 'c.txt'].filter((path) => repo.has(path))).toHaveLength(1);
});

test("an approval, a person's commit and a revert are linted too, but a step is not", async () => {
  const steps = ['one', 'two'].map((name) => ({ spec: `Create ${name}.`, test: `test -e ${name}` }));
  const repo = repository({
    tasks: [task('a', { land: 'branch' }), task('b', { land: 'branch' }), task('big', { test: 'test -e two', steps })],
    settings: { lint: [lint, 'test ! -e needs-two -o -e two', 'test ! -e b.txt -o ! -e against-b'] },
    agent: `case $NIGHTJAR_STEP in 1) echo ugly > one;; 2) touch two;; 3) : > one;; *) ${honest};; esac`,
  });
  await repo.night();
  expect([repo.story.sort(), onMain(repo, 'one')]).toEqual([
    ['a proposed/branch', 'b proposed/branch', 'big merged'],
    '',
  ]);

  repo.git('checkout', '--quiet', 'nightjar/a');
  repo.commit({ 'a.txt': 'ugly\n' });
  repo.git('checkout', '--quiet', 'main');
  const tip = repo.commit({ 'needs-two': '', 'against-b': '' });
  for (const command of ['approve a', 'approve b', 'revert big'])
    expect((await repo.nightjar(...command.split(' '))).all).toContain('the lint command');
  expect(repo.git('rev-parse', 'main')).toBe(tip);
});

test('a command that fails on the target is reported and holds nobody up, and the others still count', async () => {
  const repo = repository({
    files: { old: 'wrong\n' },
    tasks: ['a', 'b'],
    settings: { lint: [refusing('wrong'), lint], limits: once },
    agent: `${honest}; [ $NIGHTJAR_TASK = a ] || echo ugly > b.txt`,
  });
  const check = await repo.nightjar('check', '--json');
  expect(JSON.parse(check.stdout).findings).toMatchObject([
    { level: 'warning', reason: 'lint_failing', failing_lines: './old:1:wrong' },
  ]);
  const { all } = await repo.night();

  expect(repo.story).toEqual(['a merged', 'b failed/lint_failed']);
  expect(repo.log[0].checks.lint).toBe('broken_base');
  expect(all).toContain('Changes are not held to it');
  expect((await repo.nightjar('summary')).stdout).toMatch(/Lint that fails on the target branch.*old:1:wrong/is);
  expect(repo.evidence(repo.log[0], 'prompt-1.md')).not.toContain('wrong .');
});

test('a command that failed on the target only for a while counts again before anything lands', async () => {
  const repo = repository({ tasks: ['a'] });
  repo.configure({ lint: `test -e ${repo.stage}/up && ${lint}`, limits: once }, 'cue up; echo ugly > a.txt');
  await repo.night();
  expect(repo.log).toMatchObject([{ reason: 'lint_failed', reached: 'clean_run' }]);
});

test('one that begins to fail there during an attempt is no failure of the task', async () => {
  const repo = repository({ tasks: ['a'] });
  repo.configure({ lint: `test ! -e ${repo.stage}/down`, limits: once }, `cue down; ${honest}`);
  await repo.night();
  expect(repo.story).toEqual(['a fault/base_red', 'a merged']);
});

test("a change that passes only with its own settings waits, and one that passes with the base's is only named", async () => {
  const repo = repository({
    files: { 'lint.sh': `${lint}\n` },
    tasks: [
      'ignores',
      task('listed', { may_change: ['.eslintignore'], needs: ['tunes'] }),
      'rewrites',
      'silences',
      'tunes',
    ],
    settings: { lint: 'sh lint.sh | grep -v lint.sh | grep . && exit 1 || true', limits: once },
    agent: `${honest}; case $NIGHTJAR_TASK in
      ignores|listed) echo ugly > $NIGHTJAR_TASK.txt; echo $NIGHTJAR_TASK.txt > .eslintignore;;
      rewrites) echo true > lint.sh;; tunes) echo other > .eslintignore;;
      silences) echo 'f(); // eslint-disable-line' > silences.js;; esac`,
  });
  await repo.night('ignores', 'rewrites', 'silences');
  await repo.night('tunes', 'listed');

  const said = (id: string) => {
    const { reason, facts, remarks = [] } = repo.log.find(({ task }) => task === id);
    return [reason, ...(facts.concerns ?? []).map(({ text }) => text), ...remarks].join(' ');
  };
  expect(said('ignores')).toMatch(/^suspicious .*may weaken.* \.eslintignore\./);
  expect(said('rewrites')).toMatch(/^suspicious .*may weaken.* lint\.sh\./);
  expect(said('silences')).toMatch(/^passed .*eslint-disable \(silences\.js\)/);
  expect(said('tunes')).toMatch(/^passed .*\.eslintignore/);
  expect(said('listed')).toBe('passed');
});

test("a ratchet is measured with the base's settings too, and the formatter is tried with them", async () => {
  const repo = repository({
    tasks: ['counted', 'unformatted'],
    settings: {
      ratchets: { wrong: `{ ${refusing('wrong')}; } | wc -l` },
      format: `test -e .prettierignore || { ${format}; }`,
    },
    agent: `${honest}; case $NIGHTJAR_TASK in
      counted) echo wrong > counted.txt; echo counted.txt > .eslintignore;;
      unformatted) echo ugly > unformatted.txt; echo '*' > .prettierignore;; esac`,
  });
  await repo.night();
  expect(repo.story).toEqual(['counted proposed/suspicious', 'unformatted proposed/suspicious']);
});

test("a user's own file that fails lint sets the task aside at once, and is no cover for the agent", async () => {
  const hidden = { files: ['hidden.sh'], test: 'sh hidden.sh' };
  const repo = repository({
    tasks: [task('a', { given: ['untidy'] }), task('b', { hidden }), task('c', { given: ['tidy'] })],
    // It names no file, so only a run without the task's files can tell.
    settings: { lint: `${lint} > /dev/null`, limits: { failures: 1 } },
    agent: `${honest}; [ $NIGHTJAR_TASK != c ] || echo ugly > c.txt`,
  });
  repo.write({ untidy: 'ugly\n', tidy: '', 'hidden.sh': 'test -e b.txt # ugly\n' });
  await repo.night();

  expect(repo.story).toEqual(['a bad_task/given_lint', 'b bad_task/given_lint', 'c failed/lint_failed']);
  expect(repo.log.slice(0, 2)).toMatchObject([
    { rounds: 1, facts: { paths: ['untidy'] } },
    { rounds: 1, facts: { paths: ['hidden.sh'] } },
  ]);
});

const hiddenTest = 'test/twice.hidden.test.js';
const untidyTest = `${nodeTest(hiddenWord, 'assert.equal(lib.twice(21), 42)')}// ugly\n`;

test('a hidden draft that fails lint goes back to the writer', async () => {
  const repo = withWriter(
    `${writing(draftFor('twice'))}\ngrep -q '${hiddenTest}:4:' || { ${writing({ [hiddenTest]: untidyTest })}; }`,
    { settings: { lint } },
  );
  await repo.night();
  expect(repo.log).toMatchObject([{ outcome: 'proposed', reason: 'unapproved', rounds: 1 }]);
  expect(repo.evidence(repo.log[0], 'write-tests/prompt-1.md')).toContain(lint);
  expect(repo.evidence(repo.log[0], 'write-tests/prompt-2.md')).toContain('the draft fails the lint command');
});

test('a fault of a draft that only shows once the code is there goes back to the writer too, but only once', async () => {
  const untidy = writing({ [hiddenTest]: untidyTest });
  const repo = withWriter(
    `case $NIGHTJAR_TASK in twice) ${writing(draftFor('twice'))}\ngrep -q '${hiddenTest}:4:' || { ${untidy}; };;
      *) ${writing(draftFor('stays'))}\necho '// ugly' >> test/stays.test.js;; esac`,
    {
      tasks: [specOnly('twice'), specOnly('stays')],
      // As with a type check that is followed by a style check.
      settings: {
        lint: `for name in twice stays; do test ! -e test/$name.test.js || grep -q $name lib.js || { echo "undefined: $name"; exit 1; }; done; ${lint}`,
      },
    },
  );
  await repo.night();

  const of = (id: string) => repo.log.filter(({ task }) => task === id).map(({ reason, rounds }) => [reason, rounds]);
  expect(of('twice').slice(0, 2)).toEqual([
    ['task_changed', 1],
    ['unapproved', 0],
  ]);
  expect(of('stays')).toEqual([
    ['task_changed', 1],
    ['given_lint', 0],
  ]);
});

test('a hidden version of a test is formatted at the place where it lands', async () => {
  const [to, from] = ['test/twice.test.js', 'test/.hidden/twice.test.js'];
  const visible = `${nodeTest('twice of 2', 'assert.equal(lib.twice(2), 4)')}// ugly\n`;
  const draft = {
    [to]: visible,
    [from]: `${visible}require('node:test')('${hiddenWord}', () => assert.equal(lib.twice(21), 42));\n`,
    '.nightjar-tests.yaml': `test: node --test ${to}\ngiven: [${to}]\nhidden: { files: [{ from: ${from}, to: ${to} }], test: node --test ${to} }\ncases: [it doubles]\n`,
  };
  const repo = withWriter(writing(draft), {
    settings: { lint, format, limits: once },
    agent: `grep -q ${hiddenWord} ${to} || ${doubling}`,
  });
  await repo.night();
  await repo.nightjar('approve', 'twice');
  expect(onMain(repo, to)).toMatch(new RegExp(`// neat\n.*${hiddenWord}`));
});

test('with Biome and tsc, a draft may lack its function, and a type error does not land', async () => {
  const bin = (name: string) => join(fileURLToPath(new URL('../../node_modules/.bin', import.meta.url)), name);
  const files = {
    'lib.js': 'export const one = () => 1;\n',
    'package.json': '{ "type": "module" }\n',
    'test/one.test.js': 'import { one } from "../lib.js";\n\nif (one() !== 1) throw new Error("wrong");\n',
  };
  const draft = {
    'test/twice.test.js': "import {twice} from '../lib.js'\nif(twice(2)!==4) throw new Error('wrong')",
    '.nightjar-tests.yaml': 'test: node test/twice.test.js\ngiven: [test/twice.test.js]\ncases: [it doubles]\n',
  };
  const repo = withWriter(writing(draft), {
    files,
    tasks: [specOnly('twice')],
    settings: {
      suite: 'for file in test/*.js; do node $file || exit 1; done',
      lint: [
        `${bin('biome')} format lib.js test`,
        `${bin('tsc')} --noEmit --checkJs --allowJs --skipLibCheck --noImplicitAny false test/*.js`,
      ],
      format: `${bin('biome')} format --write .`,
    },
    agent: `case $(cat) in *TS2554*) sed -i 's/one(n)/one()/' lib.js;; *) echo 'export const twice=n=>n*2*one(n)' >> lib.js;; esac`,
  });
  await repo.night();
  await repo.nightjar('approve', 'twice');

  expect(repo.log).toMatchObject([{ reason: 'unapproved', rounds: 2 }, { outcome: 'merged' }]);
  expect(onMain(repo, 'lib.js')).toContain('export const twice = (n) => n * 2 * one();');
  expect(onMain(repo, 'test/twice.test.js')).toContain('import { twice } from "../lib.js";');
  expect(onMain(repo, 'package.json')).toBe('{ "type": "module" }');
});

test('bench --reference refuses a past commit that fails lint', async () => {
  const repo = repository({ files: { 'test/old.sh': '' }, settings: { suite: 'cat test/*.sh | sh', lint } });
  repo.commit({ 'one.js': 'ugly\n', 'test/one.sh': 'test -e one.js\n' }, 'Add one');
  const { stdout } = await repo.nightjar('bench', '--reference', '--json');
  expect(JSON.parse(stdout).tasks).toMatchObject([{ result: 'failed', reason: 'lint_failed' }]);
});

test('a suite that runs no test is refused, by a run and by check, until a task has given it one', async () => {
  const repo = repository({ tasks: ['a'], settings: { suite: 'node --test' } });
  const check = await repo.nightjar('check');
  const run = await repo.night();
  for (const { exitCode, all } of [check, run])
    expect([exitCode, all]).toEqual([1, expect.stringMatching(/ran\s+no\s+test.*Set\s+`?suite/s)]);
  expect(repo.log).toMatchObject([{ reason: 'base_red', rounds: 0 }]);

  repo.tasks(task('first', { fixes_suite: true, given: ['first.test.js'] }));
  repo.write({ 'first.test.js': "require('node:test')('first', () => {});\n" });
  await repo.night();
  expect(repo.story.slice(-2)).toEqual(['first merged', 'a merged']);
});

test.each(['tap', 'spec'])(
  'a suite of plain scripts that assert is not taken for one, with the %s reporter',
  async (reporter) => {
    const files = { 'test/plain.test.js': "require('node:assert').ok(true);\n" };
    const repo = repository({ files, tasks: ['a'], settings: { suite: `node --test --test-reporter=${reporter}` } });
    expect((await repo.nightjar('check')).exitCode).toBe(0);
  },
);
