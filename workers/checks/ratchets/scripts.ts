// What a ratchet measures with may not change. Putting it back for one measurement would not do: the edit would land,
// and disable the ratchet for every later change.
import type { Git } from '../../git/git.ts';
import type { Failure } from '../../protocol/outcomes.ts';
import type { RatchetSpec } from '../../protocol/ratchets.ts';
import { type ChangeToScripts, calledScripts } from '../base-tests/called-scripts.ts';

/** Fails a change to a script that a ratchet's command runs, unless the task may change it. */
export async function guardRatchetScripts(
  git: Git,
  ratchets: RatchetSpec[],
  change: ChangeToScripts,
): Promise<Failure | undefined> {
  for (const { name, command } of ratchets.filter((ratchet) => 'command' in ratchet)) {
    const [script] = (await calledScripts(git, command, change)).altered;
    if (script) return { reason: 'tampered', problem: { kind: 'ratchet_script', ratchet: name, script } };
  }
  return undefined;
}
