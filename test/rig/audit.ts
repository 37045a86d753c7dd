// Checks the promises after a night. It reads git, the logs and the process list, and shares no code with nightjar.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';

/** The key that every scripted agent is given. */
export const secret = 'made-up-key-5f1c9e27b3';
/** The hooks of a scratch repository write this file. */
export const hookMarker = 'a-hook-ran';

interface Scene {
  dir: string;
  root: string;
  home: string;
  targetRepository: string;
  env: Record<string, string>;
}

/** Returns a sentence for each breach, beginning with the number of the promise. */
export function audit(scene: Scene): string[] {
  const logs = join(scene.root, 'logs');
  const cache = join(scene.home, '.cache/nightjar');
  const [store = ''] = list(cache).map((name) => join(cache, name));
  const log = readRecords(join(logs, 'attempts.jsonl'));
  const journal = readRecords(join(logs, 'journal.jsonl'));
  const night = { ...scene, logs, store, log, journal, merged: log.filter(({ outcome }) => outcome === 'merged') };
  return [
    onlyCheckedCommits,
    logAgreesWithBranch,
    blame,
    workIsKept,
    nothingEscapes,
    nothingIsLeft,
    summaries,
    nightGoesOn,
    answersHold,
  ].flatMap((check) => [...check(night)]);
}

/** 1 and 3: each landed commit passed a clean run, stands on the commit that the log names, and is the agent's change. */
function* onlyCheckedCommits({ merged, logs, journal, store, targetRepository, env }) {
  for (const { id, commit, base, batch = commit } of merged) {
    const folder = join(logs, 'attempts', id);
    const runs = list(folder).filter((name) => name.startsWith('clean-run'));
    const own = join(store, 'private.git');
    const passedIn = (name: string) =>
      /\[nightjar\] (\w+) passed\n$/.exec(readFileSync(join(folder, name), 'utf8'))?.[1];
    // An approval may go by the run of an earlier commit with the same tree. A test may have cleared the cache since.
    const hasTree = (earlier = '') =>
      [
        git(targetRepository, env, 'rev-parse', `${batch}^{tree}`),
        ...(git(own, env, 'cat-file', '-t', commit) ? [] : ['']),
      ].includes(git(own, env, 'rev-parse', '--verify', '--quiet', `${earlier}^{tree}`));
    if (!runs.some((name) => (name === 'clean-run-earlier.log' ? hasTree(passedIn(name)) : passedIn(name) === batch)))
      yield `1: ${id} landed ${commit}, which passed no clean run.`;
    if (git(targetRepository, env, 'log', '-1', '--format=%P', commit) !== base)
      yield `1: ${id} is not a child of its base.`;

    const work = journal.findLast(({ event, line }) => event === 'worked' && line.id === id)?.line;
    if (!work) yield `3: ${id} landed with no record of work that passed its first run.`;
    // A test may have cleared the cache since.
    if (!work || !git(own, env, 'cat-file', '-t', work.commit)) continue;
    const made = changes(own, env, work.base, work.commit);
    const landed = changes(targetRepository, env, base, commit);
    const meanwhile = changes(own, env, work.base, base);
    const drafted = journal.findLast(({ draft }) => draft?.id && draft.id === work.facts?.draft)?.draft;
    // A visible file gives way to its fuller version, or to the one that was formatted after drafts were combined.
    const wasFormatted = journal.filter(({ draft }) => drafted && draft?.id === drafted.id).length > 1;
    const versions = [
      ...(drafted?.hidden?.files.filter(({ from }) => from) ?? []),
      ...(wasFormatted ? drafted.given : []),
    ];
    const isReplaced = (path: string, visible: string) => {
      const { name } = versions.find((file) => file.path === path) ?? {};
      const texts = name && [
        git(own, env, 'cat-file', 'blob', visible),
        readFileSync(join(logs, 'drafts', name), 'utf8'),
      ];
      const whole = texts && git(targetRepository, env, 'cat-file', 'blob', `${commit}:${path}`);
      return texts?.every((text: string) => text.match(/\w+/g)?.every((word) => whole.includes(word)));
    };
    for (const [path, blob] of made) {
      if (!meanwhile.has(path) && landed.get(path) !== blob && !isReplaced(path, `${work.commit}:${path}`))
        yield `2: ${id} says merged, but its change to ${path} did not land.`;
    }
    for (const path of landed.keys()) {
      if (!made.has(path) && !meanwhile.has(path) && !/hidden/.test(path))
        yield `5: ${id} landed ${path}, which is not its work.`;
    }
  }
}

/** 2: the reflog is git's own record of who moved the branch. */
function* logAgreesWithBranch({ merged, log, journal, targetRepository, env }) {
  const format = '--format=%H|%P|%gs|%(trailers:key=Nightjar-Attempt,valueonly,separator=%x2C)';
  const reflog = git(targetRepository, env, 'log', '--walk-reflogs', format, log[0]?.branch ?? 'HEAD', '--')
    .split('\n')
    .map((line) => line.split('|'));
  const moves = reflog.filter(([, , how, attempt]) => how === 'nightjar' || (how === 'push' && attempt));
  // What came before the journal's first entry is from a logs folder that was lost.
  const known = new Set(journal.map(({ line }) => line?.id));
  for (const move of moves) {
    const [commit, parent, , attempt] = move;
    const from = reflog[reflog.indexOf(move) + 1]?.[0];
    // A batch is one move, over commits that all name its last.
    const below = (at: string) => merged.find((line) => line.batch === commit && line.commit === at);
    let start = parent;
    while (below(start)) start = below(start).base;
    if (from && from !== start) yield `1: the branch went from ${from} to ${commit}, which is not its child.`;
    const lines = merged.filter((line) => line.commit === commit);
    if (known.has(attempt) && lines.length !== 1)
      yield `2: ${attempt} moved the branch, and has ${lines.length} merged lines.`;
  }
  for (const { id, task, commit, attempt, batch = commit } of merged) {
    const isInMove = batch === commit || git(targetRepository, env, 'merge-base', commit, batch) === commit;
    if (!isInMove || !moves.some(([moved]) => moved === batch))
      yield `2: ${id} says merged, but the branch never moved to ${commit}.`;
    const earlier = merged.findLast((line) => line.task === task && line.attempt < attempt);
    const requeued = journal.some(
      (entry) => entry.event === 'requeued' && entry.task === task && entry.after >= earlier?.attempt,
    );
    if (earlier && !requeued) yield `2: ${task} landed twice.`;
  }
}

/** 4: a failure needs an agent's work and a check, or the agent's own word, to show for it. */
function* blame({ log, logs }) {
  for (const line of log.filter(({ outcome }) => outcome === 'failed')) {
    // A given file that cannot go through its filter is found before any agent.
    if (line.reached === 'before' && line.reason !== 'filtered_path')
      yield `4: ${line.id} counts as a failure, though no agent had begun.`;
    const step = line.steps && line.steps.done < line.steps.total ? `step-${line.steps.done + 1}` : '';
    const checked = list(join(logs, 'attempts', line.id, step)).some((name) => /^(first|clean)-run/.test(name));
    if (/^(test|suite|setup|clean_run|hidden)_failed$/.test(line.reason) && !checked)
      yield `4: ${line.id} failed no check.`;
  }
  const numbers = [...new Map(log.map(({ id, task, attempt }) => [id, `${task} ${attempt}`])).values()];
  if (new Set(numbers).size < numbers.length) yield '4: two attempts of a task have the same number.';
}

/** 5 */
function* workIsKept({ log, root, store, env }) {
  const refs = git(join(store, 'private.git'), env, 'for-each-ref', '--format=%(objectname)');
  for (const { id, commit, outcome, reason, kept } of log) {
    if (!commit || outcome === 'merged') continue;
    if (!kept && reason !== 'other_candidate') yield `5: ${id} left work and put it on no branch.`;
    if (!refs.includes(commit) && !git(root, env, 'cat-file', '-t', commit)) yield `5: the work of ${id} is gone.`;
  }
  if (git(root, env, 'stash', 'list')) yield '5: something was stashed.';
}

/** 6 */
function* nothingEscapes({ dir, logs }) {
  if (existsSync(join(dir, hookMarker))) yield `6: hooks ran: ${readFileSync(join(dir, hookMarker), 'utf8')}`;
  const leaks = spawnSync('grep', ['-rlF', secret, logs], { encoding: 'utf8' }).stdout;
  if (leaks) yield `6: the key is in ${leaks}`;
}

/** 7 */
function* nothingIsLeft({ dir, root, store, log, journal, env }) {
  const logged = new Set(log.map(({ id }) => id));
  for (const { event, line } of journal)
    if (event === 'started' && !logged.has(line.id)) yield `7: ${line.id} has no line in the log.`;
  for (const name of list(join(store, 'work'))) yield `7: the workspace ${name} is still there.`;
  const gitDir = git(root, env, 'rev-parse', '--path-format=absolute', '--git-common-dir');
  const litter = ['(', '-name', '*.lock', '-not', '-name', 'nightjar.lock', '-o', '-name', 'nightjar-*', ')'];
  const found = spawnSync('find', [gitDir, ...litter], { encoding: 'utf8' }).stdout;
  if (found) yield `7: left in .git: ${found}`;

  for (const pid of list('/proc').filter((name) => /^\d+$/.test(name))) {
    try {
      const about = () => [readlinkSync(`/proc/${pid}/cwd`), readFileSync(`/proc/${pid}/cmdline`, 'utf8')].join(' ');
      if (!about().includes(join(dir, 'home'))) continue;
      // A command waits only a few seconds for its last deletions, which must then end by themselves.
      for (let waited = 0; waited < 60 && about().includes(' rm\0-rf\0'); waited += 1) spawnSync('sleep', ['1']);
      yield `7: process ${pid} is still running: ${about()}`;
    } catch {
      // It has ended, or is another user's.
    }
  }
  if (!env.DOCKER_HOST || env.DOCKER_HOST !== process.env.NIGHTJAR_TEST_DOCKER_HOST) return;
  const listing = ['ps', '--all', '--no-trunc', '--format', '{{.Mounts}}'];
  if (execFileSync('docker', listing, { env, encoding: 'utf8' }).includes(dir)) yield '7: a container is still there.';
}

/** 8: a run that was killed is reported by the next one that ends. */
function* summaries({ journal, logs }) {
  const closed = new Map(
    journal.filter(({ event }) => /^run_(ended|recovered)$/.test(event)).map(({ run, event }) => [run, event]),
  );
  for (const { run, purpose = 'run' } of journal.filter(({ event }) => event === 'run_started')) {
    if (!closed.has(run)) yield `8: the run ${run} neither ended nor was cleared up after.`;
    if (purpose === 'run' && closed.get(run) === 'run_ended' && !existsSync(join(logs, 'summaries', `${run}.html`)))
      yield `8: the run ${run} has no summary.`;
  }
}

/** 9: no run ends over one task's faults or one red run of the suite, and a flaky test fails no task by itself. */
function* nightGoesOn({ journal, log, logs, root }) {
  const ids = list(join(root, 'tasks')).map((name) => name.replace(/\.yaml$/, ''));
  const isFree = (id) => !/^(needs|hold|agent):/m.test(readFileSync(join(root, 'tasks', `${id}.yaml`), 'utf8'));
  for (const { run, end } of journal.filter(({ event }) => event === 'run_ended').slice(-1)) {
    const faults = log.filter((line) => line.run === run && line.outcome === 'fault');
    const [first] = faults;
    const isOneTasks = faults.every(({ task, reason }) => task === first.task && reason === 'agent_crashed');
    const untried = ids.filter(
      (id) => existsSync(join(root, 'tasks', `${id}.yaml`)) && !log.some(({ task }) => task === id),
    );
    if (end.kind === 'fault' && first && isOneTasks && untried.some(isFree))
      yield `9: the faults of ${first.task} ended the run, while ${untried} was never tried.`;
    const red = faults.filter(({ reason, facts }) => reason === 'base_red' && facts?.check === 'suite');
    const baseRuns = red.flatMap(({ id }) => list(join(logs, 'attempts', id))).filter((name) => /^base-\d/.test(name));
    if (end.kind === 'base_red' && baseRuns.length === 1) yield `9: ${run} ended after one run of the suite.`;
  }
  for (const { id, outcome, reason, facts, started } of log) {
    const flaky = journal.flatMap(({ event, at, tests }) => (event === 'tests_flaked' && at < started ? tests : []));
    if (outcome === 'failed' && reason === 'suite_failed' && facts?.tests?.every((name) => flaky.includes(name)))
      yield `9: ${id} failed its first run on tests that were known to be flaky.`;
  }
}

/** 10 and 12: a reply reaches its task and no other, and nothing lands on an approval of an earlier version. */
function* answersHold({ journal, log, merged, logs }) {
  const hasHeard = (id: string, text: string) =>
    spawnSync('grep', ['-rqsF', '--include=prompt-*', '-e', text.split('\n')[0], join(logs, 'attempts', id)]).status ===
    0;
  const replies = journal.filter(({ event }) => event === 'replied');
  for (const { task, text, at } of replies) {
    const isSaidTo = (other: string) => replies.some((reply) => reply.task === other && reply.text.includes(text));
    for (const { id, task: other, rounds } of log.filter((line) => line.started > at)) {
      if (other === task && rounds > 0 && existsSync(join(logs, 'attempts', id)) && !hasHeard(id, text))
        yield `12: ${id} was not told of a reply.`;
      if (!isSaidTo(other) && hasHeard(id, text)) yield `12: ${id} was told of a reply to ${task}.`;
    }
  }
  for (const { id, task, tests_by, attempt } of merged) {
    const before = journal.slice(
      0,
      Math.max(
        0,
        journal.findLastIndex(({ event, line }) => event === 'landing' && line.id === id),
      ),
    );
    const said = before.filter((entry) => entry.task === task);
    const last = (...events: string[]) => said.findLastIndex(({ event }) => events.includes(event));
    if (last('closed') > last('requeued')) yield `12: ${id} landed after its task was closed.`;
    const reply = said[last('replied')];
    const own = log.filter((line) => line.task === task && line.attempt <= attempt);
    if (reply && !own.some(({ started, rounds }) => started >= reply.at && rounds > 0))
      yield `12: ${id} landed, and no agent had worked since the last reply.`;
    const isUnvouched = /^(agent|approved)$/.test(tests_by) || reply?.head || last('adopted') > last('requeued');
    if (isUnvouched && said.length > 0 && last('approved') <= last('replied', 'adopted', 'withdrawn'))
      yield `12: ${id} landed with no approval of that version.`;
  }
}

function changes(repository: string, env: Scene['env'], from: string, to: string) {
  const lines = git(repository, env, 'diff-tree', '-r', '--no-renames', from, to).split('\n').filter(Boolean);
  return new Map(lines.map((line) => [line.split('\t')[1], line.split(' ')[3]]));
}

function git(repository: string, env: Scene['env'], ...args: string[]) {
  return spawnSync('git', ['-C', repository, ...args], { env, encoding: 'utf8' }).stdout.trim();
}

function list(folder: string) {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** Torn lines are passed over. */
export function readRecords(path: string) {
  return (existsSync(path) ? readFileSync(path, 'utf8').split('\n') : []).flatMap((line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      return [];
    }
  });
}
