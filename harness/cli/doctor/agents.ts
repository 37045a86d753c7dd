import { acpProgramIn, launchOf } from '../../../workers/agents/acp/programs.ts';
import { toolCallsInText } from '../../../workers/agents/built-in/text-tool-calls.ts';
import { programNamed, programs, providerOfAgent } from '../../../workers/agents/programs/programs.ts';
import { oneLine } from '../../../workers/lib/text.ts';
import type { ToolSchema } from '../../../workers/models/adapter.ts';
import { leastUsefulWindow, openConversation } from '../../../workers/models/conversation.ts';
import { headersProblem } from '../../../workers/models/headers.ts';
import { Meter } from '../../../workers/models/meter.ts';
import { hasPrice, windowOf } from '../../../workers/models/prices.ts';
import { Retries } from '../../../workers/models/retries.ts';
import { keyOf } from '../../../workers/protocol/keys.ts';
import { type ProviderName, providers } from '../../../workers/protocol/providers.ts';
import type { AgentSpec, CommandAgentSpec, ModelAgentSpec, ProgramAgentSpec } from '../../../workers/protocol/specs.ts';
import { runBudget } from '../../run/cost-limits.ts';
import type { Settings } from '../../settings/settings.ts';
import type { DoctorContext } from './context.ts';
import { type Diagnosis, ok, problem, Skipped, warning } from './diagnosis.ts';
import { howToProvide, shortCommandTime } from './sandbox.ts';
import { answerTime, longestQuote, retryTime, trialVariables, whyNoAnswer } from './trial-prompt.ts';

/** A reply may fill a fifth of the window. This leaves room to think before a tool call, and costs little. */
const trialWindow = 20_000;
/** In words. It overflows the 4,096 tokens that Ollama allows by default. */
const paddingLength = 6000;
/** A command that is still going after this long has started. */
const startTime = 5000;

const trialTool: ToolSchema = {
  name: 'read',
  description: 'Read a file.',
  parameters: { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] },
};

export function checkAgent(context: DoctorContext, spec: AgentSpec): Promise<Diagnosis> {
  switch (spec.kind) {
    case 'model':
      return checkModel(context, spec);
    case 'program':
      return checkProgram(context, spec);
    case 'command':
      return checkCommand(context, spec);
    case 'acp':
      return checkAcp(context, spec);
  }
}

/** What must be set before the agent can be sent a prompt. */
function lackingFor(spec: AgentSpec): string | undefined {
  if (spec.base_url?.includes('${')) return 'the variables in base_url';
  if (!spec.base_url && spec.key_env && !keyOf(spec)) return 'its key';
  return headersProblem(spec) && 'the variables in headers';
}

/** `started` says that the program starts. */
async function checkAnswer(context: DoctorContext, spec: AgentSpec, started: string): Promise<Diagnosis> {
  const lacking = lackingFor(spec);
  if (lacking) throw new Skipped(`${started} A prompt needs ${lacking}.`);
  const why = await whyNoAnswer(context, spec);
  return why ? problem(`${started} But it does not answer a prompt. ${why}`) : ok(`${started} It answered a prompt.`);
}

async function checkModel({ project, options }: DoctorContext, spec: ModelAgentSpec): Promise<Diagnosis> {
  const lacking = lackingFor(spec);
  if (lacking) throw new Skipped(`It needs ${lacking}.`);
  const window = Math.min(await windowOf(spec), trialWindow);
  const opening = { spec: { ...spec, context: window }, system: 'Be brief.', tools: [trialTool] };
  const meter = new Meter({}, { account: runBudget(project.settings.limits).open() });
  const conversation = await openConversation(opening, {
    idleTime: answerTime,
    retries: new Retries(retryTime),
    meter,
  });
  // A model with no listed price may be a local one, whose server cuts a long prompt without a word.
  const mayCut = spec.base_url && window >= leastUsefulWindow && !(await hasPrice({ ...spec, price: undefined }));
  const padding = mayCut ? `Ignore this line: ${'word '.repeat(paddingLength)}\n` : '';
  const text = `${padding}Call the read tool on trial.txt, then say OK.`;
  const first = await conversation.send({ results: [], text }, options.signal);

  // Some servers take a first request, and then refuse one that has a tool call in its history.
  const results = first.calls.map(({ id }) => ({ id, text: 'OK', failed: false }));
  const last = results.length > 0 ? await conversation.send({ results }, options.signal) : first;
  if (last.stop === 'too_long') {
    const found = last.window ? `takes only ${last.window} tokens` : 'finds a short prompt too long';
    return problem(
      last.truncation ??
        `${spec.model} ${found}. Give its server a larger window, and set \`context\` to the same number.`,
    );
  }
  if (last.stop === 'blocked') return problem(`The provider blocked a harmless prompt: ${last.text}`);
  if (results.length === 0 && toolCallsInText(first.text, [trialTool.name]).length === 0)
    return warning(
      `${spec.model} answered, but called no tool when asked to. The built-in agent needs a model that does.`,
    );
  return ok(`${spec.model} answered, and called a tool.`);
}

async function checkProgram(context: DoctorContext, spec: ProgramAgentSpec): Promise<Diagnosis> {
  const { cli } = spec;
  const { status, output } = await context.run({ script: `${cli} --version`, timeLimit: shortCommandTime });
  const said = oneLine(output.trim().split('\n').at(-1) ?? '', longestQuote);
  if (status !== 0)
    return problem(`${cli} does not start in the sandbox (${said || status}). ${howToProvide(context)}`);
  const { title, oldestVersion, package: name } = programNamed(cli);
  const version = /\d+\.\d+\.\d+/.exec(said)?.[0];
  if (version && oldestVersion && version.localeCompare(oldestVersion, 'en', { numeric: true }) < 0) {
    return problem(
      `${title} ${version} is too old: nightjar needs ${oldestVersion} or later to read its tokens and faults. ` +
        `Update ${name}; with Docker, in the image.`,
    );
  }
  return checkAnswer(context, spec, `${cli} starts in the sandbox: ${said}.`);
}

async function checkAcp(context: DoctorContext, spec: CommandAgentSpec): Promise<Diagnosis> {
  const { withAcpProgram } = await import('../../../workers/agents/acp/connection.ts');
  const known = acpProgramIn(spec.command);
  const trial = {
    ...launchOf(spec, []),
    online: true,
    timeLimit: shortCommandTime,
    signal: context.options.signal,
  };
  const end = await withAcpProgram(
    context,
    trial,
    () => {},
    async (_agent, greeting) => greeting,
  );
  if ('exit' in end) {
    const said = oneLine(end.exit.output.trim().split('\n').at(-1) ?? '', longestQuote) || end.exit.status;
    const remedy = known
      ? `Install ${known.package}, and start it as \`${known.command}\`.`
      : 'Check the flag that makes it speak ACP.';
    return problem(`It does not answer over ACP in the sandbox (${said}). ${remedy} ${howToProvide(context)}`);
  }
  if ('breach' in end) return problem(`It breaks the protocol: it ${end.breach}.`);
  const { agentInfo, agentCapabilities: can } = end.result;
  const answers = `${agentInfo ? `${agentInfo.name} ${agentInfo.version}` : 'It'} answers over ACP in the sandbox.`;
  return checkAnswer(
    context,
    spec,
    can?.loadSession || can?.sessionCapabilities?.resume
      ? answers
      : `${answers} It cannot load a session, so each repair round starts a new one.`,
  );
}

/** It gets no key, and so can spend nothing. Only the shell's own exit codes say that it did not start. */
async function checkCommand(context: DoctorContext, { command }: CommandAgentSpec): Promise<Diagnosis> {
  const { setup, limits } = context.project.settings;
  const start = async (): Promise<string | undefined> => {
    const { status, output } = await context.run({
      script: command,
      input: 'This is a trial. Change nothing, and stop.\n',
      env: { ...trialVariables, NIGHTJAR_ROUND: '1' },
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
  const badHeader = headersProblem(spec);
  if (badHeader) return problem(badHeader);
  const provider = providerOfAgent(spec);
  if (!provider || !spec.key_env) {
    if (!spec.key_env)
      return ok(`It is given no key.${provider ? ' If its server needs one, name it in key_env.' : ''}`);
    return valueIn(spec.key_env)
      ? ok(`It is given ${spec.key_env}.`)
      : problem(`${spec.key_env} is not set. Export it.`);
  }
  const credential = valueIn(spec.key_env);
  if (!credential && spec.base_url) return ok(`${spec.key_env} is not set, so the server at base_url gets no key.`);

  const unused = usualVariables(provider).filter(
    (name) => valueIn(name) && !agents.some((agent) => agent.spec.key_env === name),
  );
  const warnings = unused.map((name) => `${name} is set, but no agent uses it. If it should pay, name it in key_env.`);
  if (!credential) return problem([`${spec.key_env} is not set. Export it.`, ...warnings].join('\n'));

  const account =
    subscriptionOf(spec, credential) ?? `that key's ${providers[provider].title} API account, by the token`;
  const bill = spec.base_url
    ? `${spec.key_env} goes to ${URL.parse(spec.base_url)?.host ?? 'the server at base_url'}.`
    : `It uses ${spec.key_env}, and so bills ${account}.`;
  return warnings.length > 0 ? warning([bill, ...warnings].join('\n')) : ok(bill);
}

/** Throws if the login cannot work. */
function subscriptionOf(spec: AgentSpec, credential: string): string | undefined {
  if (spec.kind !== 'program') return undefined;
  const { title, isLogin } = programNamed(spec.cli).subscription;
  return isLogin(spec, credential) ? `your ${title} subscription` : undefined;
}
