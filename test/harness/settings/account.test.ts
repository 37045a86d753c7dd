import { afterEach, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { readSettings } from '../../../harness/settings/read-settings.ts';
import { keyToSend } from '../../../workers/protocol/keys.ts';
import { folderWith } from '../tasks/reading.ts';

afterEach(() => void vi.unstubAllEnvs());

function accountOf(agent: object, values: Record<string, string>) {
  const root = folderWith({ 'nightjar.yaml': stringify({ suite: 'make', agents: { one: agent } }) });
  const { base_url, key_env } = readSettings(root, { values }).agents[0].spec;
  return [base_url, key_env];
}

const [local, company] = ['http://localhost:8080/v1', 'https://llm.example.com/anthropic'];
const gpt = { provider: 'openai', model: 'm' };
const sonnet = { provider: 'anthropic', model: 'm' };
const atCompany = { ANTHROPIC_BASE_URL: company };

test.each([
  [gpt, {}, undefined, 'OPENAI_API_KEY'],
  [{ ...gpt, base_url: local }, {}, local, undefined],
  [{ cli: 'codex', base_url: local }, {}, local, undefined],
  [{ command: 'x', api: 'chat', base_url: local }, {}, local, undefined],
  [{ ...gpt, base_url: local, key_env: 'OPENAI_API_KEY' }, {}, local, 'OPENAI_API_KEY'],
  [{ ...gpt, base_url: local }, { OPENAI_BASE_URL: 'http://localhost:8080' }, local, 'OPENAI_API_KEY'],
  [{ ...gpt, base_url: local }, { OPENAI_BASE_URL: 'http://localhost:8081/v1' }, local, undefined],
  [{ ...gpt, base_url: 'https://api.openai.com/v1/' }, {}, 'https://api.openai.com/v1/', 'OPENAI_API_KEY'],
  [{ ...gpt, base_url: 'http://api.openai.com/v1' }, {}, 'http://api.openai.com/v1', undefined],
  [sonnet, atCompany, company, 'ANTHROPIC_API_KEY'],
  [{ acp: 'x', api: 'messages' }, atCompany, company, 'ANTHROPIC_API_KEY'],
  [{ cli: 'claude', key_env: 'ANTHROPIC_AUTH_TOKEN' }, atCompany, company, 'ANTHROPIC_AUTH_TOKEN'],
  [{ ...sonnet, key_env: 'MY_OWN_KEY' }, atCompany, undefined, 'MY_OWN_KEY'],
  [{ ...sonnet, base_url: 'https://api.anthropic.com' }, atCompany, 'https://api.anthropic.com', undefined],
  [sonnet, { ANTHROPIC_BASE_URL: 'https://api.anthropic.com/' }, undefined, 'ANTHROPIC_API_KEY'],
  [gpt, atCompany, undefined, 'OPENAI_API_KEY'],
])('%j in %j goes to %s with %s', (agent, values, url, key) => {
  expect(accountOf(agent, values)).toEqual([url, key]);
});

test('a variable that is no URL is refused, and not quoted', () => {
  expect(() => accountOf(sonnet, { ANTHROPIC_BASE_URL: 'llm.example.com/s3cret' })).toThrow(
    /^(?!.*s3cret).*ANTHROPIC_BASE_URL, which is not a web URL/,
  );
});

test("a worker does not send its company's key to the provider", () => {
  vi.stubEnv('ANTHROPIC_API_KEY', 'a-made-up-key');
  vi.stubEnv('ANTHROPIC_BASE_URL', company);
  expect(() => keyToSend({ name: 'one', key_env: 'ANTHROPIC_API_KEY' })).toThrow('give agent one that base_url');
});
