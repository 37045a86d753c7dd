import { expect, test } from 'vitest';
import type { Script } from '../../harness/demo/scripted-model/script.ts';
import { openProject } from '../../harness/project/project.ts';
import { Queue } from '../../harness/queue/queue.ts';
import { draftRewrites } from '../../harness/report/advice/draft-rewrites.ts';
import { runBudget } from '../../harness/run/cost-limits.ts';
import { editor } from '../rig/editor.ts';
import { honest, repository, task } from '../rig/night.ts';
import { inOrder, madeUpKey, scriptedModel } from '../rig/scripted-model.ts';

/** Costs $0.25. */
const says = (answer: object) => ({ text: JSON.stringify(answer), usage: { input: 200, output: 50 } });
const rewrite = says({ why: 'It names no file.', tasks: [{ id: 'a', spec: 'Say <b>where</b>.', test: 'test -e a' }] });

async function advised(script: Script, { agent = honest, settings = {}, ...story } = {}) {
  const model = await scriptedModel('messages', script);
  const { provider, base_url, key_env } = model.spec;
  const sage = { provider, base_url, key_env, model: 'm', weight: 0, price: { input: 1000, output: 1000 } };
  const agents = { scripted: { command: agent }, sage };
  const repo = repository({ ...story, env: { [key_env]: madeUpKey }, settings: { agents, ...settings } });
  const enable = () => repo.configure({ agents, roles: { advise: 'sage' }, ...settings });
  const sent = () => JSON.stringify(model.requests.map(({ body }) => body));
  return { repo, model, sent, enable };
}

async function drafting(repo, stop = new AbortController()) {
  const project = await openProject(repo.root, 'optional');
  const said: string[] = [];
  const statuses = (await Queue.open(project)).statuses();
  const budget = runBudget(project.settings.limits);
  await draftRewrites(project, statuses, { budget, signal: stop.signal, say: (text) => said.push(text) });
  return said;
}

test('check shows remarks as plain text with their cost, and sends nothing hidden or secret', async () => {
  const remark = { kind: 'ambiguous', text: '\u001b[2JWhich\nfile?' };
  const { repo, sent, enable } = await advised(
    inOrder({ text: 'Hm.', usage: { input: 10, output: 0 } }, says({ remarks: [remark] })),
    {
      files: { 'src/a.js': 'the source', 'old-edge.sh': 'the old edge' },
      tasks: [
        task('a', {
          spec: 'Mend a.js, for edge.sh.',
          given: ['given.sh', 'copy.sh'],
          hidden: { files: ['edge.sh', 'old-edge.sh'], test: 'sh edge.sh --unseen' },
        }),
      ],
    },
  );
  repo.write({
    'given.sh': `the given ${madeUpKey}`,
    'edge.sh': 'unseen',
    'copy.sh': 'unseen',
    'old-edge.sh': 'unseen 2',
  });
  enable();
  const { exitCode, stdout } = await repo.nightjar('check');
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringContaining('sage (cost $0.26)\n  a\n    the spec is ambiguous: Which file?'),
  ]);
  expect(sent()).toMatch(/the given \[redacted\].*the source/);
  expect(sent()).not.toMatch(new RegExp(`unseen|${madeUpKey}`));
});

test('an adviser that fails is said once, and changes no exit code', async () => {
  const { repo, enable } = await advised(() => ({ error: { status: 401 } }), { tasks: ['a', 'b'] });
  enable();
  const { exitCode, stdout } = await repo.nightjar('check');
  expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/a, b\n {4}No advice. The provider refused.*1\. a/s)]);
});

test('a set-aside task gets one draft, made without the hidden run, which the summary and the editor show', async () => {
  const { repo, model, sent, enable } = await advised(() => rewrite, {
    tasks: [task('a', { hidden: { files: 'edge.sh', test: 'sh edge.sh' } })],
    settings: { limits: { failures: 1 } },
  });
  repo.write({ 'edge.sh': 'echo unseen; exit 1\n' });
  await repo.night();
  enable();
  await drafting(repo);
  await drafting(repo);
  expect(model.requests).toHaveLength(1);
  expect(sent()).toMatch(/hidden_failed.*\+done/);
  expect(sent()).not.toMatch(/unseen|edge\.sh/);
  expect((await repo.nightjar('summary')).stdout).toMatch(
    /hidden test.*sage suggests \(cost \$0.25\): It names no file.*Say <b>where<\/b>.*requeue --edit a/s,
  );

  const before = repo.read('tasks/a.yaml');
  editor(repo, 'cp "$2" "$STAGE/notes"');
  expect((await repo.nightjar('requeue', '--edit', 'a')).exitCode).toBe(1);
  expect(repo.cues('notes').join('\n')).toMatch(/Say <b>where<\/b>.*Failing lines.*unseen/s);
  expect([repo.read('tasks/a.yaml'), await repo.states()]).toEqual([before, { a: 'set_aside' }]);
});

test('drafting gives way to a stop, an outage and run_cost, and is made up for later', async () => {
  const stop = new AbortController();
  const stall = () => {
    stop.abort(new Error('Stopped.'));
    return { broken: 'stall' };
  };
  const replies = [stall, () => ({ error: { status: 401 } })];
  const { repo, model, enable } = await advised(() => replies.shift()?.() ?? rewrite, {
    agent: 'touch other.txt',
    tasks: ['a', 'b'],
    settings: { limits: { failures: 1, repairs: 0, run_cost: 0.2 } },
  });
  await repo.night();
  enable();
  expect((await drafting(repo, stop)).at(-1)).toContain('Stopped.');
  expect((await drafting(repo)).at(-1)).toContain('refused');
  expect((await repo.nightjar('summary')).stdout).toContain('sage drafted no rewrite: The provider refused');
  expect((await drafting(repo)).at(-1)).toContain('limits.run_cost');
  expect(model.requests).toHaveLength(3);
});

test('requeue --edit queues a rewrite or a split, and keeps a broken edit', async () => {
  const repo = repository({ agent: 'true', tasks: ['a', 'b', 'c'], settings: { limits: { failures: 1, repairs: 0 } } });
  await repo.night();
  const edit = async (id: string, script: string) => {
    editor(repo, script);
    const { exitCode, all } = await repo.nightjar('requeue', id, '--edit');
    return `${exitCode} ${all}`;
  };
  expect(await edit('a', 'exit 1')).toMatch(/^1 The editor/);
  expect(await edit('a', 'echo "test_may_pass: true" >> "$1"')).toBe('0 a is queued.');
  const split = '[{ id: b1, spec: One, test: x }, { id: b2, spec: Two, test: x, needs: b1 }]';
  expect(await edit('b', `echo "${split}" > "$1"`)).toMatch(/^0 b is no longer.*b1 is queued.\nb2 is waiting/s);
  expect(await edit('c', 'echo "oops: [" >> "$1"')).toMatch(/^2 tasks\/c.yaml:\d/);
  expect(repo.read('tasks/c.yaml')).toContain('oops');
});

test('check drafts steps for a task that is too big, and they run as printed', async () => {
  const steps = [
    { spec: 'First: "one" # of two.', test: '[ -e 1 ]' },
    { spec: 'Then\nthe other.', test: '! test ! -e a.txt' },
  ];
  const script = inOrder(says({ remarks: [{ kind: 'too_big', text: 'Split it.' }] }), says({ steps }));
  const agent = `case $NIGHTJAR_STEP in 1) touch 1 ;; 2) ${honest} ;; esac`;
  const { repo, enable } = await advised(script, { agent, tasks: ['a'] });
  enable();
  const { stdout } = await repo.nightjar('check');
  const [, indent = '', draft = ''] = /add this to the task:\n(?=( +))(.*?)\n\n/s.exec(stdout) ?? [];
  repo.write({
    'tasks/a.yaml': `${repo.read('tasks/a.yaml')}${draft.replaceAll(new RegExp(`^${indent}`, 'gm'), '')}\n`,
  });
  await repo.night();

  expect(repo.log).toMatchObject([{ outcome: 'merged', steps: { done: 2, total: 2 } }]);
});
