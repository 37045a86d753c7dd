import { expect, test } from 'vitest';
import { costOf, hasPrice, windowOf } from '../../../workers/models/prices.ts';
import type { ModelAgentSpec } from '../../../workers/protocol/specs.ts';

const known: ModelAgentSpec = {
  kind: 'model',
  name: 'haiku',
  provider: 'anthropic',
  api: 'messages',
  model: 'claude-haiku-4-5',
  key_env: 'UNSET_KEY',
};
const unknown = { ...known, model: 'no-such-model' };
const tokens = { input: 1000, output: 100, cache_read: 10_000, cache_write: 2000 };

test('the table prices each kind of token', async () => {
  expect(await costOf(known, tokens)).toBeCloseTo((1000 * 1 + 100 * 5 + 10_000 * 0.1 + 2000 * 1.25) / 1e6, 9);
  expect(await hasPrice(known)).toBe(true);
});

test.each([
  ['claude-sonnet-5-6', 2, 10],
  ['claude-opus-5-6', 4, 20],
])('%s, which the table lacks, has its published prices and window', async (model, input, output) => {
  const cost = await costOf({ ...known, model }, { input: 1000, output: 100, cache_read: 0, cache_write: 0 });
  expect(cost).toBeCloseTo((1000 * input + 100 * output) / 1e6, 9);
  expect(await windowOf({ ...known, model })).toBe(1_000_000);
});

test.each([
  ['gpt-6.3-astra', 1, (1000 * 8 + 100 * 40 + 10_000 * 0.4 + 2000 * 10) / 1e6],
  ['gpt-6.3-astra', 30, (30 * (1000 * 16 + 100 * 60 + 10_000 * 0.8 + 2000 * 20)) / 1e6],
  ['gpt-6.2-sol', 1, (1000 * 2 + 100 * 10 + 10_000 * 0.1 + 2000 * 2.5) / 1e6],
])('%s has its published prices and window, for %i times the tokens', async (model, times, cost) => {
  const spec = { ...known, provider: 'openai', api: 'responses', model };
  const many = Object.fromEntries(Object.entries(tokens).map(([kind, count]) => [kind, count * times]));
  expect(await costOf(spec, many)).toBeCloseTo(cost, 9);
  expect(await windowOf(spec)).toBe(1_050_000);
});

test.each([
  ['https://openrouter.ai/api/v1', 'anthropic/claude-sonnet-5.6'],
  ['https://bedrock-runtime.us-east-1.amazonaws.com/anthropic', 'global.anthropic.claude-sonnet-5-6'],
  ['https://mine.services.ai.azure.com/anthropic', 'claude-sonnet-5-6'],
])('at %s, %s has a price', async (base_url, model) => {
  expect(await hasPrice({ ...known, base_url, model })).toBe(true);
});

test('an unknown model is never free', async () => {
  expect(await costOf(unknown, tokens)).toBeNull();
  expect(await hasPrice(unknown)).toBe(false);
});

test("the user's price wins, and cached tokens with none of their own cost as input", async () => {
  expect(await costOf({ ...known, price: { input: 2, output: 10 } }, tokens)).toBeCloseTo(0.027, 9);
  expect(await hasPrice({ ...unknown, price: { input: 0, output: 0 } })).toBe(true);
});

test("the window is the user's, else the table's, else the usual", async () => {
  const windows = await Promise.all([{ ...known, context: 9000 }, known, unknown].map(windowOf));
  expect(windows).toEqual([9000, 200_000, 128_000]);
});
