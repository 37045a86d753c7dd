// Between the first run and the clean run: guards, citations, review and escalation, and what is then said of them.
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Script } from '../../harness/demo/scripted-model/script.ts';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { secret } from '../rig/audit.ts';
import { honest, repository, task } from '../rig/night.ts';
import type { Story } from '../rig/scratch.ts';
import { scriptedReviewer, stageOf } from '../rig/scripted-reviewer.ts';

function summaryOf(repo): string {
  return repo.read(`logs/summaries/${repo.log.at(-1).run}.txt`).replace(/\s+/g, ' ');
}

async function reviewed(script: Script, { agent = honest, settings, ...story }: Story) {
  const model = await startScriptedModel(script, { key: secret });
  onTestFinished(model.close);
  const critic = { provider: 'anthropic', model: 'scripted', base_url: model.url, key_env: 'MADE_UP_KEY', weight: 0 };
  const agents = { scripted: { command: `cue called; ${agent}` }, critic };
  const repo = repository({ ...story, settings: { agents, roles: { review: 'critic' }, ...settings } });
  return { repo, stages: () => model.requests.map(stageOf) };
}

test("a guard's finding goes back as a repair round", async () => {
  const repo = repository({
    tasks: ['a'],
    settings: { protect: ['migrations/**'] },
    agent: `if grep -q "protected paths.*migrations/1.sql"; then rm -r migrations
      else ${honest}; mkdir migrations; touch migrations/1.sql; fi`,
  });
  await repo.night();

  expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 2 }]);
  expect(repo.git('show', '--name-only', '--format=')).toBe('a.txt');
});

test('a false citation is corrected once, and marked if it stays', async () => {
  const repo = repository({
    tasks: ['corrects', 'insists'],
    agent: `${honest}; [ $NIGHTJAR_TASK-$NIGHTJAR_ROUND = corrects-2 ] && line=1; echo "See $NIGHTJAR_TASK.txt:\${line:-40}."`,
  });
  await repo.night();

  const [corrects, insists] = repo.log;
  expect(repo.log).toMatchObject([
    { task: 'corrects', outcome: 'merged', rounds: 2 },
    { task: 'insists', outcome: 'merged', rounds: 2 },
  ]);
  expect(repo.evidence(corrects, 'prompt-2.md')).toContain('not in the code: corrects.txt:40');
  expect(corrects.remarks).toBeUndefined();
  expect(insists.remarks).toEqual([expect.stringContaining('insists.txt:40')]);
  expect(summaryOf(repo)).toContain('not in the code: insists.txt:40');
});

test('the log counts the tests, and `show` and the summary say what was checked and what was not', async () => {
  const cases = "const { test } = require('node:test'); test('one', () => {}); test.skip('two', () => {});";
  const repo = repository({ tasks: ['counted'], files: { 'a.test.js': cases }, settings: { suite: 'node --test' } });
  await repo.night();
  const shown = (await repo.nightjar('show', 'counted')).stdout.replace(/\s+/g, ' ');

  expect(repo.log[0].tests).toEqual({ passed: 1, total: 2 });
  for (const text of [shown, summaryOf(repo)]) {
    expect(text).toContain("Checks passed: the task's test, the suite, the guards, the test count.");
    expect(text).toContain('the test count. No reviewer is set up. Commands ran without a sandbox.');
  }

  repo.configure();
  repo.tasks('uncounted');
  await repo.night();
  expect(repo.log[1].tests).toBeNull();
  expect(summaryOf(repo)).toMatch(/The suite's output gave no test count/);
});

test('a command that a priced model reviews has an unknown cost, whose known part counts toward run_cost', async () => {
  const model = await startScriptedModel(scriptedReviewer([]), { key: secret });
  onTestFinished(model.close);
  const price = { input: 1e6, output: 1e6 };
  const critic = { provider: 'anthropic', model: 'scripted', base_url: model.url, key_env: 'MADE_UP_KEY', price };
  const agents = { scripted: { command: honest }, critic: { ...critic, weight: 0 } };
  const settings = { agents, roles: { review: 'critic' }, limits: { run_cost: 1 } };
  const repo = repository({ tasks: ['a', 'b'], settings });
  await repo.night();

  expect(repo.log).toMatchObject([{ task: 'a', tokens: null, cost: null }]);
  const { cost } = repo.log[0].metered;
  expect(cost).toBeGreaterThan(1);
  expect(summaryOf(repo)).toContain(`Cost: at least $${cost.toFixed(2)} (unknown for 1 attempt).`);
  expect(summaryOf(repo)).toContain('limits.run_cost');
});

describe('the review', () => {
  const double = task('double', { test: 'test "$(sh double.sh 2)" = 4' });
  const [fitted, right] = ["echo 'echo 4 # fitted' > double.sh", "echo 'echo $(($1 * 2))' > double.sh"];
  const probe = { command: 'echo "OBSERVED: $(sh double.sh 3)"', expected: '6', actual: '4' };
  const defect = { path: 'double.sh', claim: 'It always prints 4.', probe };

  test('stops an answer that is fitted to the test', async () => {
    const settings = { limits: { failures: 1, repairs: 0 } };
    const { repo } = await reviewed(scriptedReviewer([defect]), { tasks: [double], agent: fitted, settings });
    await repo.night();

    expect(repo.story).toEqual(['double failed/review']);
    expect(repo.evidence(repo.log[0], 'failure.txt')).toContain('OBSERVED: 4');
  });

  test('sends a reproduced defect back, and what it could not reproduce to the summary', async () => {
    const { repo } = await reviewed(scriptedReviewer([defect]), {
      tasks: [double],
      agent: `if grep -q "It always prints 4"; then ${right}; else ${fitted}; echo "See double.sh:9."; fi`,
    });
    await repo.night();

    // The second round is for the citation, whose mark goes with the words that it was about.
    expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 3, checks: { review: 'passed' } }]);
    expect(repo.log[0].remarks).toEqual([expect.stringContaining('Unconfirmed')]);
    expect(summaryOf(repo)).toContain('Unconfirmed, double.sh:1: It always prints 4.');
  });

  test('remembers a refuted claim in later runs, until its file changes', async () => {
    const { repo, stages } = await reviewed(
      scriptedReviewer([{ path: 'a.txt', claim: 'It is empty.', refuted: true }]),
      {
        agent: `${honest}; [ $NIGHTJAR_TASK != c ] || echo more >> a.txt`,
      },
    );
    for (const id of ['a', 'b', 'c']) {
      repo.tasks(id);
      await repo.night();
    }

    expect(repo.story).toEqual(['a merged', 'b merged', 'c merged']);
    expect(stages()).toEqual(['find', 'refute', 'find', 'find', 'refute']);
    expect(repo.log.flatMap(({ remarks = [] }) => remarks)).toEqual([]);
  });

  test('is a fault when it fails, and the work is then judged again with no agent call', async () => {
    const approve = scriptedReviewer();
    let down = true;
    const error = { status: 401, message: 'The key has expired.' };
    const { repo, stages } = await reviewed((request) => (down ? { error } : approve(request)), { tasks: ['a'] });
    expect((await repo.night()).exitCode).toBe(1);
    expect(repo.log).toMatchObject([{ outcome: 'fault', reason: 'auth', reached: 'review' }]);
    expect(repo.has('a.txt')).toBe(false);

    down = false;
    await repo.night();
    expect(repo.log[1]).toMatchObject({ outcome: 'merged', rounds: 0, checks: { review: 'passed' } });
    expect(repo.cues('called')).toEqual(['a']);
    expect(stages()).toEqual(['find', 'find']);
  });
});

describe('roles.escalate', () => {
  const escalating = (weak: string, strong: string, tasks: Story['tasks']) =>
    repository({
      tasks,
      settings: {
        agents: { weak: { command: `cue weak; ${weak}` }, strong: { command: `cue strong; ${strong}`, weight: 0 } },
        roles: { escalate: 'strong' },
        limits: { failures: 1 },
      },
    });
  const guess = 'echo $NIGHTJAR_ROUND > guess';

  test('takes the last repair round, but not of a pinned task', async () => {
    const repo = escalating(guess, `grep -q "Create a.txt" && rm guess && ${honest}`, [
      'a',
      task('pinned', { agent: 'weak' }),
    ]);
    await repo.night();

    expect(repo.log.toSorted((a, b) => a.task.localeCompare(b.task))).toMatchObject([
      { outcome: 'merged', rounds: 3, agent: 'strong', assigned: 'escalated', escalated_from: { agent: 'weak' } },
      { outcome: 'failed', rounds: 3, agent: 'weak', assigned: 'pinned' },
    ]);
    expect(repo.cues('weak')).toEqual(['a', 'a', 'pinned', 'pinned', 'pinned']);
    expect(repo.cues('strong')).toEqual(['a']);
  });

  test('hands the round back if its agent has a fault', async () => {
    const repo = escalating(`if [ $NIGHTJAR_ROUND = 3 ]; then rm guess; ${honest}; else ${guess}; fi`, 'exit 75', [
      'a',
    ]);
    await repo.night();

    expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 3, agent: 'weak', assigned: 'random' }]);
    expect(repo.cues('strong')).toEqual(['a']);
    expect(summaryOf(repo)).toContain('strong could not take the last repair round.');
  });
});

test('work that has passed is not lost when the agent fails at correcting a citation', async () => {
  const repo = repository({
    tasks: ['a'],
    agent: `[ $NIGHTJAR_ROUND = 1 ] || exit 1; ${honest}; echo "See src/nothing.js:12"`,
  });
  await repo.night();

  expect(repo.log).toMatchObject([
    { outcome: 'merged', rounds: 2, remarks: [expect.stringContaining('src/nothing.js:12')] },
  ]);
});

test('an escalation agent that has no key hands the round back', async () => {
  const agents = {
    first: { command: `[ $NIGHTJAR_ROUND = 1 ] || ${honest}` },
    big: { cli: 'claude', key_env: 'UNSET_KEY', weight: 0 },
  };
  const repo = repository({ tasks: ['a'], settings: { agents, roles: { escalate: 'big' }, limits: { repairs: 1 } } });
  await repo.night();

  expect(repo.log).toMatchObject([
    { outcome: 'merged', agent: 'first', remarks: [expect.stringContaining('has no key')] },
  ]);
});

test('a defect that was reproduced stays one until its probe passes, in later attempts too', async () => {
  const probe = { command: 'echo "OBSERVED: $(cat a.txt)"', expected: 'right', actual: 'wrong' };
  const [first, later] = [scriptedReviewer([{ path: 'a.txt', claim: 'It is wrong.', probe }]), scriptedReviewer()];
  let tried: string | undefined;
  const script: Script = (request) => {
    if (stageOf(request) === 'find') return (tried ? later : first)(request);
    if (request.turns === 0) return { calls: [{ name: 'try_probe', arguments: { command: probe.command } }] };
    tried = request.results[0];
    return first(request);
  };
  const agent = '[ $NIGHTJAR_ATTEMPT-$NIGHTJAR_ROUND = 2-2 ] && echo right > a.txt || echo wrong > a.txt';
  const { repo } = await reviewed(script, { tasks: ['a'], agent, settings: { limits: { repairs: 1 } } });
  await repo.night();

  expect(tried).toBe('OBSERVED: wrong\n[exit 0]');
  expect(repo.log).toMatchObject([
    { reason: 'review', rounds: 2 },
    { outcome: 'merged', rounds: 2 },
  ]);
});
