import { expect, test } from 'vitest';
import { honest, repository, task, until } from '../rig/night.ts';

const lines = (count: number) => `seq ${count} > a.txt`;

/** Each agent waits until all have begun, so the night ends only if they run at once. */
function contest(agents: Record<string, string>, settings = {}) {
  const names = Object.keys(agents);
  const together = `cue $NAME; ${names.map((name) => `await ${name}`).join('; ')}`;
  return repository({
    files: { '.gitignore': 'ignored\n' },
    tasks: [task('a', { candidates: names.length })],
    settings: {
      agents: Object.fromEntries(
        names.map((name) => [name, { command: `NAME=${name}; ${together}; ${agents[name]}` }]),
      ),
      limits: { repairs: 0 },
      ...settings,
    },
  });
}

const endings = (repo) => repo.log.map(({ agent, reason }) => `${agent} ${reason}`).sort();

test('candidates run at once on different agents, and the smallest change that passes lands', async () => {
  const repo = contest({ long: lines(9), short: lines(2), wrong: 'touch b.txt' });
  const { all } = await repo.night();

  expect(endings(repo)).toEqual(['long other_candidate', 'short passed', 'wrong test_failed']);
  expect(repo.read('a.txt')).toBe('1\n2\n');
  const loser = repo.log.find(({ agent }) => agent === 'long');
  expect(loser.candidate).toEqual({ first: 1, of: 3, lines: 9 });
  expect(all).toContain(`a #${loser.attempt}: passed; the best of the candidates gets the clean run`);
  expect(repo.evidence(loser, 'change.diff')).toContain('+9');
  expect(repo.git('branch', '--list', 'nightjar/*')).toBe('');
  expect(await repo.states()).toEqual({ a: 'merged' });
});

test('ratchets count before size', async () => {
  const repo = contest(
    { tidy: `${lines(9)}; echo Done > notes`, short: lines(1) },
    { ratchets: { todos: 'grep TODO notes | wc -l' } },
  );
  repo.commit({ notes: 'TODO\n' });
  await repo.night();

  expect(endings(repo)).toEqual(['short other_candidate', 'tidy passed']);
});

test('if the best fails its clean run, the next lands', async () => {
  const suite = 'test ! -e needs-ignored -o -e ignored';
  const repo = contest({ honest: lines(9), local: `${lines(1)}; touch needs-ignored ignored` }, { suite });
  await repo.night();

  expect(endings(repo)).toEqual(['honest passed', 'local clean_run_failed']);
});

test('candidates that all fail are one failure', async () => {
  const repo = contest({ x: 'touch x', y: 'touch y', z: 'exit 0' });
  await repo.night();

  expect(repo.log.map(({ attempt, candidate }) => `${attempt} of ${candidate.first}`).sort()).toEqual([
    ...['1 of 1', '2 of 1', '3 of 1'],
    ...['4 of 4', '5 of 4', '6 of 4'],
  ]);
  const { tasks } = JSON.parse((await repo.nightjar('status', '--json')).stdout);
  expect(tasks).toMatchObject([{ state: 'set_aside', failures: 2 }]);
  expect(repo.git('branch', '--list', 'nightjar/a')).not.toBe('');
});

test('the winner is the proposal, though its rivals end after it', async () => {
  const repo = contest({ long: lines(9), short: lines(2) }, { land: 'branch' });
  await repo.night();
  await repo.night();

  expect(repo.story).toEqual(['a proposed/branch', 'a superseded/other_candidate']);
  expect(await repo.states()).toEqual({ a: 'proposed' });
  expect(repo.git('show', 'nightjar/a:a.txt')).toBe('1\n2');
});

test('an agent with room for one takes its candidates in turn', async () => {
  const command = 'mkdir $STAGE/busy && seq $((4 - NIGHTJAR_ATTEMPT)) > a.txt; rmdir $STAGE/busy';
  const repo = repository({
    tasks: [task('a', { candidates: 3 })],
    settings: { agents: { only: { command, concurrency: 1 } }, limits: { repairs: 0 } },
  });
  await repo.night();

  expect(repo.log.map(({ attempt, reason }) => `${attempt} ${reason}`)).toEqual([
    '3 passed',
    '2 other_candidate',
    '1 other_candidate',
  ]);
});

test('no further candidate gets its turn once the task is put on hold', async () => {
  const repo = repository({
    tasks: [task('a', { candidates: 3 })],
    settings: { agents: { only: { command: `cue busy; await held; ${honest}`, concurrency: 1 } } },
  });
  const run = repo.nightjar('run');
  await repo.await('busy');
  repo.tasks(task('a', { candidates: 3, hold: true }));
  repo.cue('held');
  await repo.morningAfter(run);

  expect(repo.cues('busy')).toHaveLength(1);
  expect(new Set(repo.story)).toEqual(new Set(['a superseded/task_changed']));
});

test('a candidate whose provider is down holds up no other', async () => {
  const repo = contest({ down: 'exit 75', up: honest }, { limits: { fault_wait: '1h' } });
  await repo.night();

  expect(endings(repo)).toEqual(['down provider', 'up passed']);
});

test('a kill just after the winner has landed leaves its rival beaten, and no branch', async () => {
  const repo = contest({ long: lines(9), short: lines(2) });
  await repo.night();
  const upTo = (file: string, words: string) => {
    const records = repo.read(file).split(/(?<=\n)/);
    return { [file]: records.slice(0, records.findIndex((each) => each.includes(words)) + 1).join('') };
  };
  repo.write({ ...upTo('logs/attempts.jsonl', '"merged"'), ...upTo('logs/journal.jsonl', '"landing"') });
  await repo.night();

  expect(endings(repo)).toEqual(['long other_candidate', 'short passed']);
  expect(repo.git('branch', '--list', 'nightjar/*')).toBe('');
});

test('a set is no failure if a kill cuts one of them off, and the work of each is kept', async () => {
  const slow = `[ $NIGHTJAR_ATTEMPT -gt 2 ] || { touch half; cue working; await never; }; ${honest}`;
  const repo = contest({ bad: 'touch b.txt', slow }, { limits: { failures: 1, repairs: 0 } });
  const run = repo.nightjar('run');
  await repo.await('working');
  await until(() => repo.log.length === 1);
  run.kill('SIGKILL');
  await run;

  expect(await repo.states()).toEqual({ a: 'queued' });
  expect(repo.log.map(({ kept }) => repo.git('diff', '--name-only', 'main', kept))).toEqual(['b.txt', 'half']);
  await repo.night();
  expect(endings(repo)).toEqual(['bad test_failed', 'bad test_failed', 'slow interrupted', 'slow passed']);
});

test('after a kill, work that had passed lands with no agent, whatever its rivals came to', async () => {
  const repo = contest(
    { good: honest, bad: 'touch b.txt', slow: 'await never' },
    { limits: { failures: 1, repairs: 0 } },
  );
  const run = repo.nightjar('run');
  await until(() => repo.log.length === 1 && repo.read('logs/journal.jsonl').includes('"worked"'));
  run.kill('SIGKILL');
  await run;
  await repo.night();

  expect(endings(repo)).toEqual(['bad test_failed', 'good interrupted', 'good passed', 'slow interrupted']);
  expect(repo.log.at(-1)).toMatchObject({ attempt: 4, rounds: 0 });
});
