// The real meter on both request paths, against a provider that keeps its own bill.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { messages } from '../../../harness/demo/scripted-model/messages.ts';
import { chat } from '../../../scripts/scripted-model/chat.ts';
import { responses } from '../../../scripts/scripted-model/responses.ts';
import { startScriptedModel } from '../../../scripts/scripted-model/server.ts';
import { ModelAccess } from '../../../workers/gateway/model-access.ts';
import { Budget } from '../../../workers/models/budget.ts';
import { openConversation } from '../../../workers/models/conversation.ts';
import { Meter } from '../../../workers/models/meter.ts';
import { Retries } from '../../../workers/models/retries.ts';
import { apis, madeUpKey } from '../../rig/scripted-model.ts';

const reply = fc.record({
  ends: fc.constantFrom('whole', 'whole', 'whole', 'no_counts', 'cut', 'early_end', 'error', 'overloaded'),
  characters: fc.integer({ min: 1, max: 6000 }),
  /** Tokens of reasoning, which are billed but not streamed. */
  unseen: fc.nat(1000),
  delay: fc.nat(3),
});
const night = fc.record({
  /** In replies of about the usual size. */
  limit: fc.double({ min: 0.5, max: 12, noNaN: true }),
  price: fc.record({ input: fc.integer({ min: 1, max: 10 }), output: fc.integer({ min: 1, max: 50 }) }),
  isPriceKnown: fc.boolean(),
  bytesPerToken: fc.double({ min: 3, max: 5, noNaN: true }),
  // With a whole reply now and then, so that the night comes to its limit.
  replies: fc.array(reply, { minLength: 1, maxLength: 8 }).map((some) => [...some, { ...some[0], ends: 'whole' }]),
  workers: fc.array(
    fc.record({ api: fc.constantFrom(...apis), atOnce: fc.nat(12), prompt: fc.integer({ min: 1, max: 6000 }) }),
    { minLength: 1, maxLength: 4 },
  ),
});

const maxOutput = 3000;
const bodies = {
  messages: (text) => ({ max_tokens: maxOutput, messages: [{ role: 'user', content: text }] }),
  responses: (text) => ({ max_output_tokens: maxOutput, input: [{ role: 'user', content: text }] }),
  chat: (text) => ({ max_tokens: maxOutput, messages: [{ role: 'user', content: text }] }),
};
const paths = { messages: '/v1/messages', responses: '/v1/responses', chat: '/v1/chat/completions' };

class AtOnce extends Retries {
  override async pauseAfter(): Promise<void> {}
}

/** With `atOnce: 0` it is the built-in agent. Any other sends so many requests at a time through the gateway. */
async function workUntilStopped({ api, atOnce, prompt }, agent, meter: Meter): Promise<void> {
  const spec = { ...agent, api, provider: api === 'messages' ? 'anthropic' : 'openai' };
  const [text, retries, { signal }] = ['word '.repeat(prompt / 5 + 1), new AtOnce(0), meter];
  if (atOnce === 0) {
    const limits = { meter, retries, idleTime: 60_000 };
    const conversation = await openConversation({ spec, system: 'Be brief.', tools: [] }, limits);
    while (!signal.aborted) await conversation.send({ results: [], text }, signal).catch(unlessStopped(signal));
    return;
  }
  const hooks = { onLife: () => {}, isTooSlow: () => false, stop: () => {} };
  const access = new ModelAccess({ spec, key: madeUpKey, meter, retries, ...hooks });
  const gateway = createServer(access.route).listen(0, '127.0.0.1');
  await once(gateway, 'listening');
  const url = `http://127.0.0.1:${gateway.address().port}${paths[api]}`;
  const body = JSON.stringify({ model: spec.model, stream: true, ...bodies[api](text) });
  const client = async () => {
    while (!signal.aborted) {
      const response = await fetch(url, { method: 'POST', body });
      const said = await response.text().catch(() => '');
      if (!response.ok && !signal.aborted) throw new Error(said);
    }
  };
  await Promise.all(Array.from({ length: atOnce }, client)).finally(() => gateway.close().closeAllConnections());
  await access.settled();
}

const unlessStopped = (signal: AbortSignal) => (error: unknown) => {
  if (!signal.aborted) throw error;
};

/** It takes any request, as a provider would that is less strict than the scripted one. */
function lenientFormats() {
  const read = ({ model }) => ({ model, system: '', tools: [], parts: [] });
  return { messages: { ...messages, read }, responses: { ...responses, read }, chat: { ...chat, read } };
}

test('whatever the streams, failures, prices and parallel requests, the bill is at most the limit and one reply', async () => {
  vi.stubEnv('SCRIPTED_KEY', madeUpKey);
  onTestFinished(() => void vi.unstubAllEnvs());
  const formats = lenientFormats();

  const property = fc.asyncProperty(
    night,
    async ({ price, isPriceKnown, bytesPerToken, replies, workers, ...rest }) => {
      const costOf = ({ input, output }) => (input * price.input + output * price.output) / 1e6;
      const limit = rest.limit * costOf({ input: 1000, output: 1500 });
      const bill: number[] = [];
      let count = 0;
      const provider = await startScriptedModel(
        async ({ body }) => {
          const { ends, characters, unseen, delay } = replies[count++ % replies.length];
          if (ends === 'overloaded') return { error: { status: 529 } };
          const input = Math.floor(JSON.stringify(body).length / bytesPerToken);
          // A server that gives no counts and hides its reasoning too could bill anything.
          const usage = { input, output: Math.floor(characters / bytesPerToken) + (ends === 'no_counts' ? 0 : unseen) };
          bill.push(costOf(usage));
          await sleep(delay);
          const text = 'x'.repeat(characters);
          if (ends === 'no_counts') return { text, usage: { input: 0, output: 0 } };
          return { text, usage, broken: ends === 'whole' ? undefined : ends };
        },
        { formats },
      );
      const agent = { name: 'a', model: 'unlisted', key_env: 'SCRIPTED_KEY', base_url: provider.url };
      const budget = new Budget({ limit });
      const meters = workers.map(() => new Meter({}, { account: budget.open() }));
      await Promise.all(
        workers.map((worker, at) => workUntilStopped(worker, { ...agent, ...(isPriceKnown && { price }) }, meters[at])),
      ).finally(provider.close);

      const billed = bill.reduce((sum, cost) => sum + cost, 0);
      const counted = meters.reduce((sum, { total }) => sum + (total.cost ?? 0), 0);
      expect(billed).toBeLessThanOrEqual(limit + Math.max(...bill) + 1e-9);
      // Nothing is refused short of the limit, and a figure that is not marked as an estimate is the provider's own.
      expect(counted).toBeGreaterThanOrEqual(limit - 1e-9);
      if (!meters.some(({ total }) => total.estimated)) expect(counted).toBeCloseTo(billed, 9);
    },
  );
  await fc.assert(property, { seed: 22, numRuns: 30, endOnFailure: true });
});
