// Made-up agents on made-up tasks, drawn and logged by the scheduler's own code.
import { createHash } from 'node:crypto';
import type { AttemptLine } from '../../harness/log/attempt-line.ts';
import { adaptiveWeights } from '../../harness/schedule/adaptive-weights.ts';
import { decide } from '../../harness/schedule/decide.ts';
import type { AgentSettings, Settings } from '../../harness/settings/settings.ts';

export interface World {
  /** The share of tasks that each agent merges. The agents are called a, b, c and so on. */
  rates: number[];
  tasks: number;
  draw: Settings['draw'];
  /** The tasks get easier: every rate starts this much lower, and ends this much higher. Negative for harder. */
  drift?: number;
}

/** So many tasks are drawn before the log has any of their results. */
const workers = 10;

/** The log of one try at each task. */
export function simulate({ rates, tasks, draw, drift = 0 }: World, seed: number): AttemptLine[] {
  const dice = createHash('shake256', { outputLength: tasks * 8 })
    .update(String(seed))
    .digest();
  const roll = (index: number): number => dice.readUInt32BE(index * 4) / 2 ** 32;
  const names = rates.map((_, index) => String.fromCharCode(97 + index));
  const settings = { draw, agents: names.map(agentCalled) };
  const log: AttemptLine[] = [];
  const idle = { now: 0, busy: [], pauses: new Map(), workers, adaptive: draw === 'adaptive' };
  let { agents } = settings;
  for (let task = 0; task < tasks; task += 1) {
    if (task % workers === 0) agents = adaptiveWeights({ settings, logs: { attempts: { read: () => log } } });
    const ready = [{ id: `${task}`, priority: 0, failures: 0, needsAgent: true, overtaken: false, faulted: 0 }];
    const decision = decide({ ...idle, draw: roll(2 * task), ready, agents });
    if (decision.do !== 'start' || !decision.assignment) throw new Error('No agent was drawn.');
    const { agent, assigned, probability } = decision.assignment;
    const rate = (rates[names.indexOf(agent.spec.name)] ?? 0) + drift * ((2 * task) / tasks - 1);
    log.push(lineOf(task, roll(2 * task + 1) < rate, { agent: agent.spec.name, assigned, probability }));
  }
  return log;
}

function agentCalled(name: string): AgentSettings {
  return { spec: { kind: 'command', name, command: 'true' }, weight: 1 };
}

function lineOf(
  task: number,
  merged: boolean,
  drawn: Pick<AttemptLine, 'agent' | 'assigned' | 'probability'>,
): AttemptLine {
  return {
    v: 1,
    id: `${task}`,
    run: '',
    task: `${task}`,
    revision: '',
    attempt: 1,
    outcome: merged ? 'merged' : 'failed',
    reason: merged ? 'passed' : 'test_failed',
    detail: '',
    model: null,
    started: new Date(task * 60_000).toISOString(),
    seconds: 60,
    phases: {},
    rounds: 1,
    branch: 'main',
    base: '',
    commit: '',
    tests: null,
    tokens: null,
    cost: null,
    ...drawn,
  };
}
