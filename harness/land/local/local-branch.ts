import { failureCodes } from '../../../workers/git/git.ts';
import { firstFew } from '../../../workers/lib/text.ts';
import { Fault } from '../../../workers/protocol/faults.ts';
import type { Project } from '../../project/project.ts';
import { syncRef } from '../../project/repository.ts';
import type { AdvanceResult } from '../destination.ts';
import { CheckoutUpdate } from './checkout-update.ts';
import { heldLanding, lockIndex, unlockIndex } from './index-lock.ts';
import {
  detachedOperationOn,
  gitDirs,
  isPlainlyAt,
  isPlainlyOn,
  operationIn,
  type Worktree,
  worktreesOn,
} from './worktrees.ts';

const pathsNamed = 5;

/** Moves the local branch from `from` to `to`, and the checkout that has it along with it. */
export async function advanceLocal(project: Project, from: string, to: string): Promise<AdvanceResult> {
  const { branch } = project;
  const [worktree, second] = await worktreesOn(project, branch);
  const operation = detachedOperationOn(project, branch);
  if (operation) return inTheWay(`a ${operation} of ${branch} is under way`);
  if (second) return inTheWay(`${branch} is checked out twice`);
  if (!worktree) return moveRef(project, from, to);

  if (!(await lockIndex(worktree.gitDir, from, to))) return inTheWay(`another git holds ${worktree.gitDir}/index.lock`);
  const update = new CheckoutUpdate(project, worktree);
  let advance: AdvanceResult;
  try {
    advance = (await obstacle(project, worktree, update, from, to)) ?? (await moveRef(project, from, to));
  } catch (error) {
    release(worktree, update);
    throw error;
  }
  try {
    if (advance.kind === 'landed') update.apply();
    release(worktree, update);
  } catch {
    // It has landed all the same. The lock stays, as after a kill, until `finishLanding` has done the rest.
  }
  return advance;
}

/** After a crash: brings the checkout up to a landing that took place. What the user has touched since is left alone. */
export async function finishLanding(project: Project): Promise<void> {
  const landing = gitDirs(project).map(heldLanding).find(Boolean);
  if (!landing) return;
  const [worktree] = await worktreesOn(project, project.branch);
  if (worktree) {
    const update = new CheckoutUpdate(project, worktree);
    if (update.isUnfinished && (await project.git.resolve(`refs/heads/${project.branch}`)) === landing.to) {
      // While the user's git has the lock, this is left for the next command.
      if (!(await lockIndex(worktree.gitDir, landing.from, landing.to))) return;
      await update.prepare(landing.from, landing.to, landing.began);
      update.apply();
    }
    update.discard();
  }
  for (const gitDir of gitDirs(project).filter(heldLanding)) unlockIndex(gitDir);
}

async function obstacle(
  project: Project,
  worktree: Worktree,
  update: CheckoutUpdate,
  from: string,
  to: string,
): Promise<AdvanceResult | undefined> {
  const operation = await operationIn(project, worktree);
  if (operation) return inTheWay(`a ${operation} is under way in ${worktree.root}`);
  // Until the lock was ours the user could commit, or switch to another branch.
  if (!(await isStillAt(project, worktree, from))) return { kind: 'moved' };
  const theirs = await update.prepare(from, to);
  if (theirs.length === 0) return undefined;
  return inTheWay(`you have uncommitted changes to ${firstFew(theirs, pathsNamed)}`);
}

async function isStillAt(
  { git, commonDir, branch }: Project,
  { root, gitDir }: Worktree,
  commit: string,
): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  if (isPlainlyOn(gitDir, branch) && isPlainlyAt(commonDir, ref, commit)) return true;
  const head = await git
    .with({ cwd: root })
    .call((client) => client.revparse(['HEAD', '--symbolic-full-name', 'HEAD']));
  return head === `${commit}\n${ref}`;
}

/** This is the moment of landing. */
async function moveRef({ git, branch, commonDir }: Project, from: string, to: string): Promise<AdvanceResult> {
  const ref = `refs/heads/${branch}`;
  const { code, stderr } = await git.run(['update-ref', '-m', 'nightjar', ref, to, from], { allow: failureCodes });
  if (code === 0) {
    syncRef({ commonDir }, ref);
    return { kind: 'landed' };
  }
  if ((await git.resolve(ref)) !== from) return { kind: 'moved' };
  throw new Fault('internal', `git would not move ${branch}: ${stderr.split('\n')[0]}`, { excerpt: stderr });
}

function release(worktree: Worktree, update: CheckoutUpdate): void {
  update.discard();
  unlockIndex(worktree.gitDir);
}

function inTheWay(why: string): AdvanceResult {
  return { kind: 'in_the_way', why };
}
