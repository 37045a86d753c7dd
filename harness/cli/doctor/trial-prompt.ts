// An agent program may start well and still fail at its first prompt, so it is sent one, just as in a run.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createAgent } from '../../../workers/agents/create.ts';
import { gatewayOfAgents } from '../../../workers/jobs/job-gateway.ts';
import { PausableClock } from '../../../workers/lib/clock.ts';
import { oneLine } from '../../../workers/lib/text.ts';
import { Meter } from '../../../workers/models/meter.ts';
import { describeLimit } from '../../../workers/protocol/outcome-text.ts';
import type { AgentSpec } from '../../../workers/protocol/specs.ts';
import { runBudget } from '../../run/cost-limits.ts';
import type { DoctorContext } from './context.ts';

/** A local server may first have to load its model. */
export const answerTime = 120_000;
/** The user is waiting, so an outage is reported after a few seconds. */
export const retryTime = 20_000;
/** Enough for a shell's or a program's complaint. */
export const longestQuote = 300;

export const trialVariables = { NIGHTJAR_TASK: 'doctor', NIGHTJAR_ATTEMPT: '1', NIGHTJAR_ROLE: 'implement' };
const prompt = 'This is a trial of the connection. Use no tool, change nothing, and say OK.\n';

/** Why the agent did not answer, if it did not. Throws a Fault of its provider. */
export async function whyNoAnswer(context: DoctorContext, spec: AgentSpec): Promise<string | undefined> {
  const { project, options, redact } = context;
  const { settings, stores } = project;
  const name = `agent-${spec.name}`;
  const evidence = join(stores.workDir, `${name}-evidence`);
  mkdirSync(evidence, { recursive: true });
  const gateway = await gatewayOfAgents(settings, [spec], { used: [], blocked: [] });
  const { sandbox, hostWorkspace } = await context.openSandbox(name, gateway);
  try {
    const limits = { ...settings.limits, agent_time: answerTime, provider_wait: retryTime };
    const meter = new Meter(limits, { account: runBudget(limits).open() });
    const place = { variables: trialVariables, sandbox, gateway, hostWorkspace, evidence, redact };
    const agent = await createAgent(spec, {
      ...place,
      limits,
      meter,
      clock: new PausableClock(),
      signal: options.signal,
    });
    const end = await agent.work({ number: 1, prompt, timeLeft: answerTime });
    if (end.kind === 'crashed') return oneLine(`${end.message} ${end.excerpt.split('\n').at(-1)}`, longestQuote);
    if (end.kind === 'gave_up') return `It gave up: ${oneLine(end.reason, longestQuote)}`;
    if (end.kind === 'finished') return end.words ? undefined : 'It ended without a word.';
    return describeLimit(end.reached);
  } finally {
    await sandbox.close();
  }
}
