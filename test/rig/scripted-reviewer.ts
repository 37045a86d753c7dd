import type { Script, ScriptedRequest } from '../../harness/demo/scripted-model/script.ts';
import type { Claim, Probe } from '../../workers/checks/review/answers.ts';
import { refuterSystem, reviewerSystem } from '../../workers/checks/review/prompts.ts';

/** A finding, and what the second call makes of it. Unless told otherwise it is serious, concrete and stands. */
export interface ScriptedFinding extends Partial<Claim> {
  path: string;
  claim: string;
  /** Reported only while the diff holds this text, so that a repair makes the finding go away. */
  when?: string;
  refuted?: boolean;
  /** As in `{ command: 'echo "OBSERVED: $(sh add.sh 2 2)"', expected: '4', actual: '5' }`. */
  probe?: Probe;
}

export function stageOf({ system }: ScriptedRequest): 'find' | 'refute' | undefined {
  if (system === reviewerSystem) return 'find';
  return system === refuterSystem ? 'refute' : undefined;
}

/** Plays both stages of a review. With no findings it approves. Requests that are not a review's go to `agent`. */
export function scriptedReviewer(findings: ScriptedFinding[] = [], agent?: Script): Script {
  return (request) => {
    const stage = stageOf(request);
    const [prompt = ''] = request.texts;
    if (stage === 'find') {
      const diff = prompt.slice(prompt.indexOf('\n# The diff\n'));
      const made = findings.filter(({ when = '' }) => diff.includes(when)).map(claimOf);
      return { text: JSON.stringify({ findings: made }) };
    }
    if (stage === 'refute') {
      const { refuted = false, probe } =
        findings.find(({ claim }) => prompt.includes(`"claim":${JSON.stringify(claim)}`)) ?? {};
      return { text: JSON.stringify({ refuted, reason: 'So the script says.', probe }) };
    }
    if (!agent) throw new Error('The scripted reviewer was asked for something other than a review.');
    return agent(request);
  };
}

function claimOf({ when, refuted, probe, ...claim }: ScriptedFinding): Claim {
  const scenario = { input: 'the input', expected: probe?.expected ?? 'right', actual: probe?.actual ?? 'wrong' };
  return { line: 1, serious: true, scenario, ...claim };
}
