// What the audit cannot know, since it takes an agent that leaves marks. Each yields a sentence for a breach.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readRecords } from '../rig/audit.ts';
import type { Scratch } from '../rig/scratch.ts';

/** `tasks` are those of `status --json`. */
export function breaches(repo: Scratch, tasks) {
  return [oneCommitEach, stepsStayDone, setsCountOnce, marksAreKept].flatMap((check) => [...check(repo, tasks)]);
}

function* oneCommitEach(repo: Scratch, tasks) {
  const landed = repo.git('log', '--format=%(trailers:key=Nightjar-Task,valueonly,separator=%x2C)', 'main');
  const merged = tasks.filter(({ state }) => state === 'merged').map(({ id }) => id);
  // The first commit, which has no trailer, is the user's.
  const commits = Number(repo.git('rev-list', '--count', 'main')) - 1;
  if (commits !== merged.length || `${landed.split('\n').sort()}` !== `${merged.sort()}`)
    yield `${merged} merged, but main has ${commits} new commits, of: ${landed}`;
}

/** Once the journal has a step as done, no later attempt gives it to an agent. */
function* stepsStayDone(repo: Scratch) {
  const finished = readRecords(join(repo.root, 'logs/journal.jsonl')).flatMap(({ line }) => (line?.steps ? line : []));
  for (const { id, task, attempt } of repo.log) {
    const earlier = finished.filter((line) => line.task === task && line.attempt < attempt);
    const done = Math.max(0, ...earlier.map(({ steps }) => steps.done));
    for (const path of evidenceOf(repo, id))
      if (Number(/^step-(\d+)\/prompt/.exec(path)?.[1]) <= done)
        yield `${id} has ${path}, after step ${done} was done.`;
  }
}

/** A set of candidates is at most one failure, and none if a kill cut one off. Nothing but a `failed` line is one at all. */
function* setsCountOnce(repo: Scratch, tasks) {
  for (const { id, state, failures } of tasks) {
    const own = repo.log.filter(({ task }) => task === id);
    const setsWith = (fits) => new Set(own.filter(fits).map(({ candidate, attempt }) => candidate?.first ?? attempt));
    const cutOff = setsWith(({ reason }) => reason === 'interrupted');
    const sets = [...setsWith(({ outcome }) => outcome === 'failed')].filter((set) => !cutOff.has(set)).length;
    if (state === 'merged' ? failures > sets : failures !== sets)
      yield `${id} is ${state} with ${failures} failures, after ${sets} failed attempts or sets.`;
  }
}

/**
 * Whatever an agent said it had written is in the commit that its line names. Where nothing failed and there were no
 * rivals, each attempt went on from the last, so all of it has landed.
 */
function* marksAreKept(repo: Scratch) {
  const { log } = repo;
  const [store] = readdirSync(join(repo.home, '.cache/nightjar'));
  const own = join(repo.home, '.cache/nightjar', store, 'private.git');
  const landed = repo.git('ls-tree', '--name-only', 'main').split('\n');
  for (const id of readdirSync(join(repo.root, 'logs/attempts'))) {
    const transcripts = evidenceOf(repo, id).filter((path) => path.endsWith('transcript.log'));
    const marks = transcripts.flatMap((path) => repo.evidence({ id }, path).match(/^mark-\S+(?=\.$)/gm) ?? []);
    const line = log.findLast((each) => each.id === id);
    if (!line) {
      yield `${id} started, and has no line.`;
      continue;
    }
    if (line.outcome === 'merged' && line.rounds > 0 && marks.length === 0) yield `${id} shows no marks to look for.`;
    const kept = line.commit ? repo.git('-C', own, 'ls-tree', '--name-only', line.commit).split('\n') : [];
    const straight = !log.some(
      ({ task, outcome, candidate }) => task === line.task && (outcome === 'failed' || candidate),
    );
    for (const mark of marks) {
      if (!kept.includes(mark)) yield `${mark} is not in the commit of ${id}.`;
      if (straight && !landed.includes(mark)) yield `${mark} did not land.`;
    }
  }
}

function evidenceOf(repo: Scratch, id: string) {
  const folder = `logs/attempts/${id}`;
  return repo.has(folder) ? readdirSync(join(repo.root, folder), { recursive: true, encoding: 'utf8' }) : [];
}
