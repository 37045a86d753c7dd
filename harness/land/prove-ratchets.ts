import { type Held, holdRatchets } from '../../workers/checks/ratchets/hold.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import { Halt } from '../../workers/protocol/outcomes.ts';
import type { Readings } from '../../workers/protocol/ratchets.ts';
import type { Project } from '../queue/project.ts';
import { placedPaths } from '../queue/task-schema.ts';
import type { Baseline } from './baseline.ts';
import type { Verifier } from './verifier.ts';

/** Holds the very commit that would land, which has been measured, to the numbers of its real parent. */
export async function proveRatchets(
  { project, baseline, verifier }: { project: Project; baseline: Baseline; verifier: Verifier },
  change: Commit & { readings: Readings },
  parent: Commit,
): Promise<Held> {
  const fault = await baseline.ratchetFault(parent, verifier);
  if (fault) throw new Halt(fault);
  const held = await holdRatchets(project.stores, {
    ratchets: project.settings.ratchets ?? [],
    parent: { commit: parent.commit, readings: (await baseline.readingsOn(parent, verifier)) ?? {} },
    change,
    placed: placedPaths(verifier.task),
    measure: async (commit, ratchets) =>
      (await verifier.verify('ratchets', { commit, base: parent.commit, ratchets })).readings ?? {},
  });
  if (!held.slip) baseline.noteMeasured(change.tree, change.readings);
  return held;
}
