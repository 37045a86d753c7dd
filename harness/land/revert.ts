import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readablePath } from '../../workers/git/paths.ts';
import { commitTree, entriesOf } from '../../workers/git/trees.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { Fault } from '../../workers/protocol/faults.ts';
import { describeOutcome, describeProblem } from '../../workers/protocol/outcome-text.ts';
import { excerptOf } from '../../workers/protocol/outcomes.ts';
import { filtersOf } from '../project/filters/filters.ts';
import type { Project } from '../project/project.ts';
import { isNotReverted } from '../queue/git-history.ts';
import { inertWords } from '../queue/inert-text.ts';
import { taskBranch, timestamp } from '../queue/names.ts';
import type { FileMapping } from '../tasks/task.ts';
import { filesOf, plainTask } from '../tasks/task-schema.ts';
import { CheckRunner } from './check-runner.ts';
import { CleanRun } from './clean-run.ts';
import { type LandingContext, mergeQueueFor } from './context.ts';
import { landChange } from './land-change.ts';

export interface RevertResult {
  /** It has landed, or is proposed. */
  passed: boolean;
  message: string;
  excerpt?: string;
}

/** Takes a task's commit back the way that it came: through a clean run, and by the same way of landing. */
export async function revertTask(
  context: LandingContext,
  id: string,
  signal: AbortSignal,
  why?: string,
): Promise<RevertResult> {
  const { project, queue, baseline } = context;
  const { git, stores, logs, branch } = project;
  const landed = queue.history.landings.get(id)?.findLast(isNotReverted)?.commit;
  if (!landed) throw new Refusal(`No commit on ${branch} is that of ${id}, so there is nothing to revert.`);
  const sharing = [...queue.history.landings].filter(
    ([task, all]) => task !== id && all.some(({ commit }) => commit === landed),
  );
  if (sharing.length > 0)
    throw new Refusal(`${id} shares commit ${landed.slice(0, 7)} with ${sharing[0]?.[0]}. Take it back by hand.`);

  const name = `${taskBranch(id)}@revert`;
  if (await git.resolve(`refs/heads/${name}`))
    throw new Refusal(`A revert of ${id} already waits on ${name}. Merge or delete that branch.`);

  const written = queue.tasks().tasks.find((task) => task.id === id);
  const subject = await git.text(['log', '-1', '--no-show-signature', '--format=%s', landed]);
  // On one line, so that no part of it is read as a trailer.
  const reason = why ? `Why: ${inertWords(why.replace(/\s+/g, ' '))}\n\n` : '';
  const message = `Revert "${inertWords(subject)}"\n\n${reason}This reverts commit ${landed}.\n`;
  const work = { base: landed, commit: await commitTree(stores.private, `${landed}^`, landed, message) };
  // The tests that came with the change go with it.
  const task = plainTask(id, { spec: message, test: 'true', may_change: ['**'] });
  const checkRunner = new CheckRunner(context, {
    task,
    attemptId: `${timestamp(new Date())}-${id}-revert`,
    signal,
  });
  const mergeQueue = mergeQueueFor(context, written?.land ?? project.settings.land, {
    name,
    describe: () => message,
    signal,
  });
  // Taking back a change that lowered a ratchet raises it, and that is the user's to decide.
  const unheld = { ...project, settings: { ...project.settings, ratchets: undefined } };
  const cleanRun = new CleanRun({ ...context, project: unheld }, checkRunner, { work, hidden: [], message });
  const submission = { cleanRun, onCleanRun: () => {}, beforeLanding: () => project.share?.() };
  const result = await landChange(mergeQueue, baseline, submission).catch((error: unknown) => {
    if (!(error instanceof Fault)) throw error;
    return { kind: 'fault', fault: error.outcome } as const;
  });

  switch (result.kind) {
    case 'landed': {
      const { commit } = result.landing;
      if (written) await giveBack(project, filesOf(written), landed);
      logs.addToJournal({ event: 'reverted', task: id, commit });
      return { passed: true, message: `${id} was reverted by ${commit.slice(0, 7)}, and is now set aside.` };
    }
    case 'proposed':
      await git.run(['update-ref', '--create-reflog', `refs/heads/${name}`, result.landing.commit, '']);
      return { passed: true, message: `The revert passed, and waits for you on ${result.url ?? name}.` };
    case 'in_the_way':
      return { passed: false, message: `The revert passed, but ${result.why}.` };
    case 'empty':
      return { passed: false, message: `Nothing of its change is left on ${branch}.` };
    case 'conflict': {
      const text = `Later commits have changed ${result.paths.join(', ')}. Use \`git revert ${landed.slice(0, 7)}\`.`;
      return { passed: false, message: text };
    }
    case 'fault':
      return { passed: false, message: describeOutcome(result.fault), excerpt: excerptOf(result.fault) };
    case 'failed': {
      const { problem } = result.failure;
      return { passed: false, message: `Without ${id}, ${describeProblem(problem)}.`, excerpt: problem.excerpt };
    }
  }
}

/** The user's own tests came with the change and went with it. They return untracked, as they were before it landed. */
async function giveBack(project: Project, files: FileMapping[], landed: string): Promise<void> {
  const { git, root } = project;
  const gone = files.filter(({ from, to }) => from === to && !existsSync(join(root, from))).map(({ from }) => from);
  if (gone.length === 0) return;
  const paths = gone.map((path) => `:(literal)${path}`);
  await git.run(['restore', '--worktree', `--source=${landed}`, '--', ...paths], { allow: [1] });
  const entries = (await entriesOf(git, landed)).filter(({ path }) => gone.includes(readablePath(path)));
  await filtersOf(project).writeFiles(landed, entries, root);
}
