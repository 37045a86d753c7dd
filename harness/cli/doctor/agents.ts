import { programNamed, programs } from '../../../workers/agents/programs/programs.ts';
import { oneLine } from '../../../workers/lib/text.ts';
import { openConversation } from '../../../workers/models/conversation.ts';
import { type ProviderName, providers } from '../../../workers/protocol/providers.ts';
import type { AgentSpec, CommandAgentSpec, ModelAgentSpec, ProgramAgentSpec } from '../../../workers/protocol/specs.ts';
import type { Settings } from '../../settings/settings.ts';
import type { DoctorContext } from './context.ts';
import { type Diagnosis, ok, problem, Skipped, warning } from './diagnosis.ts';
import { howToProvide, shortCommandTime } from './sandbox.ts';

/** A local server may first have to load its model. */
const answerTime = 120_000;
/** A reply may fill a fifth of the window. That makes 16 tokens, the least that every API allows. */
const tinyWindow = 80;
/** A command that is still going after this long has started. */
const startTime = 5000;
/** Enough for a shell's or a program's complaint. */
const longestQuote = 300;

export function checkAgent(context: DoctorContext, spec: AgentSpec): Promise<Diagnosis> {
  switch (spec.kind) {
    case 'model':
      return checkModel(context, spec);
    case 'program':
      return checkProgram(context, spec);
    case 'command':
      return checkCommand(context, spec);
  }
}

async function checkModel({ options }: DoctorContext, spec: ModelAgentSpec): Promise<Diagnosis> {
  if (spec.base_url?.includes('${')) throw new Skipped('It needs the variables in base_url.');
  if (!spec.base_url && !process.env[spec.key_env]?.trim()) throw new Skipped('It needs its key.');
  // A server that cannot take tools is of no use to the agent.
  const tools = [
    { name: 'unused', description: 'Never call this.', parameters: { type: 'object' as const, properties: {} } },
  ];
  const opening = { spec: { ...spec, context: tinyWindow }, system: 'Answer in one word.', tools };
  const conversation = await openConversation(opening, answerTime);
  const { stop } = await conversation.send({ results: [], text: 'Say OK.' }, options.signal);
  if (stop === 'too_long') return problem(`${spec.model} finds even one line too long. Give it a larger window.`);
  return ok(`${spec.model} answered.`);
}

async function checkProgram(context: DoctorContext, { cli }: ProgramAgentSpec): Promise<Diagnosis> {
  const { status, output } = await context.run({ script: `${cli} --version`, timeLimit: shortCommandTime });
  const said = oneLine(output.trim().split('\n').at(-1) ?? '', longestQuote);
  if (status === 0) return ok(`${cli} starts in the sandbox: ${said}`);
  return problem(`${cli} does not start in the sandbox (${said || status}). ${howToProvide(context)}`);
}

/** It gets no key, and so can spend nothing. Only the shell's own exit codes say that it did not start. */
async function checkCommand(context: DoctorContext, { command }: CommandAgentSpec): Promise<Diagnosis> {
  const { setup, limits } = context.project.settings;
  const start = async (): Promise<string | undefined> => {
    const { status, output } = await context.run({
      script: command,
      input: 'This is a trial. Change nothing, and stop.\n',
      env: { NIGHTJAR_TASK: 'doctor', NIGHTJAR_ATTEMPT: '1', NIGHTJAR_ROUND: '1' },
      timeLimit: startTime,
    });
    return status === 126 || status === 127 ? oneLine(output, longestQuote) || `exit ${status}` : undefined;
  };
  let failure = await start();
  if (failure) await context.needCheckout();
  if (failure && setup) {
    context.options.say('Running setup, which may install the agent.');
    await context.run({ script: setup, online: true, timeLimit: limits.check_time });
    failure = await start();
  }
  if (failure) return problem(`Its command does not start in the sandbox (${failure}). ${howToProvide(context)}`);
  return ok('Its command starts in the sandbox.');
}

/** The variables that people expect each provider's tools to pick up. */
function usualVariables(provider: ProviderName): string[] {
  const ofPrograms = Object.values(programs)
    .filter((program) => program.provider === provider)
    .flatMap(({ otherKeyVariables, subscription }) => [...otherKeyVariables, subscription.variable]);
  return [providers[provider].keyVariable, ...ofPrograms];
}

function valueIn(name: string): string {
  return process.env[name]?.trim() ?? '';
}

/** Which variable an agent will use, and so who pays. */
export function checkCredential(spec: AgentSpec, { agents }: Settings): Diagnosis {
  if (spec.kind === 'command') {
    if (!spec.key_env) return ok('It is given no key.');
    return valueIn(spec.key_env)
      ? ok(`It is given ${spec.key_env}.`)
      : problem(`${spec.key_env} is not set. Export it.`);
  }
  const { provider } = spec.kind === 'model' ? spec : programNamed(spec.cli);
  const credential = valueIn(spec.key_env);
  if (!credential && spec.base_url) return ok(`${spec.key_env} is not set, so the server at base_url gets no key.`);

  const unused = usualVariables(provider).filter(
    (name) => valueIn(name) && !agents.some((agent) => agent.spec.key_env === name),
  );
  const stray = unused.map((name) => `${name} is set, but no agent uses it. If it should pay, name it in key_env.`);
  if (!credential) return problem([`${spec.key_env} is not set. Export it.`, ...stray].join('\n'));

  const account =
    subscriptionOf(spec, credential) ?? `that key's ${providers[provider].title} API account, by the token`;
  const bill = spec.base_url
    ? `${spec.key_env} goes to the server at base_url.`
    : `It uses ${spec.key_env}, and so bills ${account}.`;
  return stray.length > 0 ? warning([bill, ...stray].join('\n')) : ok(bill);
}

/** Throws if the login cannot work. */
function subscriptionOf(spec: AgentSpec, credential: string): string | undefined {
  if (spec.kind !== 'program') return undefined;
  const { title, isLogin } = programNamed(spec.cli).subscription;
  return isLogin(spec, credential) ? `your ${title} subscription` : undefined;
}
