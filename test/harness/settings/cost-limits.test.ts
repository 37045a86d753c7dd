import { afterEach, expect, test, vi } from 'vitest';
import { checkCostLimits } from '../../../harness/run/cost-limits.ts';
import { readSettings } from '../../../harness/settings/read-settings.ts';
import { unseenPaidKey } from '../../../workers/agents/unseen-spending.ts';
import { folderWith } from '../tasks/reading.ts';

afterEach(() => vi.unstubAllEnvs());

function settingsOf(agent: string, more = '') {
  const text = `suite: npm test\nagents: { mine: { ${agent} } }\n${more}\n`;
  return readSettings(folderWith({ 'nightjar.yaml': text }), { values: {} });
}

test.each([
  ['command: x, key_env: ANTHROPIC_API_KEY', 'messages'],
  ['acp: x, key_env: OPENAI_API_KEY', 'responses'],
  ['command: x, key_env: OPENAI_API_KEY, api: chat', 'chat'],
  ['command: x, key_env: OPENAI_API_KEY, api: none', undefined],
  ['acp: gemini --acp, key_env: GEMINI_API_KEY', 'gemini'],
  ['command: x, key_env: OTHER_KEY', undefined],
])('{ %s } has the api %s', (agent, api) => {
  expect(settingsOf(agent).agents[0].spec.api).toBe(api);
});

test.each([
  ['command: x', '', undefined],
  ['command: x', 'STRIPE_API_KEY', undefined],
  ['command: x, key_env: PLAN', '', undefined],
  ['command: x, key_env: OPENAI_API_KEY', '', undefined],
  ['command: x, key_env: OPENAI_API_KEY, api: none', '', 'OPENAI_API_KEY'],
  ['acp: x, key_env: MY_API_KEY', '', 'MY_API_KEY'],
  ['command: x, key_env: BILLED', '', 'BILLED'],
  ['command: x, key_env: PLAN', 'OPENROUTER_API_KEY', 'OPENROUTER_API_KEY'],
])('{ %s } with [%s] under sandbox.env is charged by the minute for %s', (agent, env, key) => {
  vi.stubEnv('PLAN', 'sk-ant-oat01-made-up');
  vi.stubEnv('BILLED', 'sk-made-up');
  const { agents, sandbox } = settingsOf(agent, `sandbox: { env: [${env}] }`);
  expect(unseenPaidKey(agents[0].spec, sandbox)).toBe(key);
});

const written = 'limits: { run_cost: 5 }';
const unlisted = 'provider: openai, model: unlisted, base_url: "http://localhost:1"';

test.each([
  ['command: x', written, 'runs'],
  ['command: x, key_env: SOME_KEY', '', 'runs'],
  ['command: x, key_env: SOME_KEY', written, 'is refused'],
  ['command: x, key_env: SOME_KEY', 'limits: { attempt_cost: 1 }', 'is refused'],
  ['command: x', `${written}\nsandbox: { env: [ANTHROPIC_API_KEY] }`, 'is refused'],
  ['command: x, key_env: ANTHROPIC_API_KEY', written, 'runs'],
  ['acp: gemini --acp, key_env: GEMINI_API_KEY', written, 'runs'],
  ['command: x, key_env: MY_API_KEY', '', 'is warned of'],
  ['command: x, key_env: MY_API_KEY', 'limits: { run_cost: none }', 'runs'],
  [unlisted, written, 'runs'],
  [`${unlisted}, key_env: SOME_KEY`, '', 'is warned of'],
  [`${unlisted}, key_env: SOME_KEY`, written, 'is refused'],
  [`${unlisted}, key_env: SOME_KEY, price: { input: 1, output: 1 }`, written, 'runs'],
])('{ %s } with %j %s', async (agent, more, expected) => {
  vi.stubEnv('SOME_KEY', 'made-up');
  const result = await checkCostLimits(settingsOf(agent, more), []).then(
    (warnings) => (warnings.length > 0 ? 'is warned of' : 'runs'),
    (error) => (error.message.startsWith('A cost limit is set') ? 'is refused' : error),
  );
  expect(result).toBe(expected);
});

test.each(['0', '-1', 'off', '$5'])('run_cost: %s is refused, and `none` is named', (value) => {
  expect(() => settingsOf('command: x', `limits: { run_cost: ${value} }`)).toThrow(/more than 0, or `none`/);
});
