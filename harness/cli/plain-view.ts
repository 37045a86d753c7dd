import type { Phase } from '../../workers/protocol/jobs.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { formatSeconds, formatSpend } from '../report/format.ts';
import type { RunEvent } from '../run/context.ts';
import { print } from './output.ts';

const phaseNames: Partial<Record<Phase, string>> = {
  agent: 'the agent is working',
  first_run: 'testing the change in the workspace',
  review: 'reviewing the change',
  clean_run: 'clean run, on a fresh checkout',
};

/** What the user sees of a run. */
export interface View {
  tell(event: RunEvent): void;
  close(): void;
}

/** For a file or a pipe: plain lines, each with its time. */
export function plainView(): View {
  /** Attempts whose work is being judged. If the agent is next, something was wrong with it. */
  const judged = new Set<string>();

  function inTurn(event: RunEvent): string | undefined {
    if (event.kind !== 'phase' && event.kind !== 'step') return describeEvent(event);
    const attempt = keyOf(event);
    const wasJudged = judged.delete(attempt);
    if (event.kind === 'step') return describeEvent(event);
    if (['first_run', 'review', 'clean_run'].includes(event.phase)) judged.add(attempt);
    return wasJudged && event.phase === 'agent'
      ? `${nameOf(event)}: the change did not pass; starting a repair round`
      : describeEvent(event);
  }

  function tell(event: RunEvent): void {
    const text = inTurn(event);
    if (text) print(`${clock()}  ${text}`);
  }

  return { tell, close: () => {} };
}

/** Candidates run side by side, so their lines carry their numbers. */
function nameOf({ task, attempt, candidate }: Pick<AttemptLine, 'task' | 'attempt' | 'candidate'>): string {
  return candidate ? `${task} #${attempt}` : task;
}

/** Tells one attempt from the others under way. */
export function keyOf({ task, attempt }: Pick<AttemptLine, 'task' | 'attempt'>): string {
  return `${task} ${attempt}`;
}

export function clock(): string {
  return new Date().toTimeString().slice(0, 8);
}

export function describeEvent(event: RunEvent): string | undefined {
  switch (event.kind) {
    case 'note':
      return event.text;
    case 'started':
      return `${event.task}: attempt ${event.attempt}, ${event.agent ? `with ${event.agent}` : 'to check earlier work'}`;
    case 'step':
      return `${event.task}: ${event.done < event.total ? `step ${event.done + 1} of ${event.total}` : 'all steps are done'}`;
    case 'phase':
      if (event.candidate && event.phase === 'clean_run')
        return `${nameOf(event)}: passed; the best of the candidates gets the clean run`;
      return phaseNames[event.phase] && `${nameOf(event)}: ${phaseNames[event.phase]}`;
    case 'spend':
    case 'waiting':
      return undefined;
    case 'ended': {
      const { outcome, reason, detail, commit, seconds, cost, flaky } = event.line;
      const task = nameOf(event.line);
      if (outcome !== 'merged') return `${task}: ${outcome} (${reason}). ${detail}`;
      const figures = [formatSeconds(seconds), cost !== null && formatSpend(event.line), flaky && 'flaky'];
      return `${task}: merged as ${commit?.slice(0, 7)} (${figures.filter(Boolean).join(', ')})`;
    }
  }
}
