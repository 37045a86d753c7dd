// `share_state` for a command that is not a run.
import { Refusal } from '../../workers/lib/errors.ts';
import type { Project } from '../project/project.ts';
import { isAlive } from '../share/holder.ts';
import { SharedState, whyNotShared } from '../share/shared-state.ts';
import { warn } from './output.ts';

/** A person is waiting. */
const timeLimit = 60_000;

/** `here`: a run of this clone has the queue, or had it when it was killed. `elsewhere` is also for when nobody knows. */
export type Held = 'no' | 'here' | 'elsewhere';

/** Brings this clone up to date. Answers that are saved through the returned project go to the remote at once. */
export async function withSharedState(project: Project): Promise<{ project: Project; held: Held }> {
  const shared = SharedState.of(project);
  if (!shared) return { project, held: 'no' };
  const share = (): Promise<void> =>
    shared.exchange('none', timeLimit).then(
      () => undefined,
      (error: unknown) =>
        warn(
          `This is saved only in this clone, so a run elsewhere does not know of it. ${whyNotShared(error)}\n` +
            '`nightjar status` tries again.',
        ),
    );
  try {
    const holding = await shared.exchange('none', timeLimit);
    const held = holding?.isHere ? 'here' : holding && isAlive(holding, Date.now()) ? 'elsewhere' : 'no';
    return { project: { ...project, share }, held };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    warn(`This clone and ${shared.remote} may not have the same state. ${whyNotShared(error)}`);
    return { project: { ...project, share }, held: 'elsewhere' };
  }
}
