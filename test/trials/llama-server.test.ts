// The built-in agent and `doctor` against a real llama-server, whose address is in LLAMA_SERVER. Any small model will
// do, since no task need be solved. Start it with `--metrics --parallel 1 --ctx-size 4096`, and use it for nothing else.
import { beforeEach, describe, expect, test } from 'vitest';
import { openConversation } from '../../workers/models/conversation.ts';
import { Meter } from '../../workers/models/meter.ts';
import { Retries } from '../../workers/models/retries.ts';
import { repository } from '../rig/night.ts';

const server = process.env.LLAMA_SERVER?.replace(/\/$/, '');
const never = new AbortController().signal;
const timeout = 1_800_000;

beforeEach(({ skip }) => skip(!server, 'LLAMA_SERVER is not set'));

/** The server's own counts. Its prompt tokens leave out those that it had cached. */
async function counted() {
  const metrics = await (await fetch(`${server}/metrics`)).text();
  const read = (name: string) => Number(new RegExp(`^llamacpp:${name} (\\d+)`, 'm').exec(metrics)[1]);
  return { input: read('prompt_tokens_total'), output: read('tokens_predicted_total') };
}

async function countedDuring<T>(work: () => Promise<T>) {
  const before = await counted();
  const result = await work();
  const after = await counted();
  return { result, tokens: { input: after.input - before.input, output: after.output - before.output } };
}

describe.each(['chat', 'messages', 'responses'])('over %s', { timeout }, (api) => {
  const agent =
    api === 'messages'
      ? { provider: 'anthropic', api, model: 'local', base_url: server }
      : { provider: 'openai', api, model: 'local', base_url: `${server}/v1` };

  function open(context: number) {
    const tools = [{ name: 'look', description: 'Looks.', parameters: { type: 'object', properties: {} } }];
    const spec = { kind: 'model', name: 'local', ...agent, context };
    const limits = { idleTime: timeout, retries: new Retries(1000), meter: new Meter({}) };
    return openConversation({ spec, system: 'Be brief.', tools }, limits);
  }

  test("a conversation goes on, and its tokens are the server's own", async () => {
    const conversation = await open(400);
    for (const text of ['What is the capital of France?', 'And of Italy?']) {
      const { result, tokens } = await countedDuring(() => conversation.send({ results: [], text }, never));
      expect(result).toMatchObject({ text: expect.stringMatching(/\w/), tokens, cost: 0 });
    }
  });

  // Chat Completions is sent no limit.
  test.skipIf(api === 'chat')('a reply that reaches its limit is cut off', async () => {
    const reply = await (await open(15)).send({ results: [], text: 'Tell a long story.' }, never);
    expect(reply).toMatchObject({ stop: 'cut_off', tokens: { output: 3 } });
  });

  test('a prompt that overflows the window is too long, and the window is learnt', async () => {
    const { default_generation_settings: settings } = await (await fetch(`${server}/props`)).json();
    const reply = await (await open(1_000_000)).send({ results: [], text: 'word '.repeat(settings.n_ctx) }, never);
    expect(reply).toMatchObject({ stop: 'too_long', window: settings.n_ctx });
  });

  test('doctor says that the window is too small', async () => {
    const repo = repository({ settings: { agents: { local: agent } } });
    expect((await repo.nightjar('doctor')).stdout).toMatch(/^problem +agent local .*4,?096 tokens/m);
  });

  test('nonsense fails the task, lands nothing and costs nothing', async () => {
    const repo = repository({
      tasks: [{ id: 'a', spec: 'Write the answer to answer.txt.', test: 'test -e answer.txt && false' }],
      settings: {
        agents: { local: { ...agent, context: 4096 } },
        sandbox: { kind: 'bubblewrap' },
        limits: { failures: 1, repairs: 1, outage: '1ms', attempt_tokens: 5000 },
      },
    });
    const { result, tokens } = await countedDuring(() => repo.night());
    expect(repo.log, result.all).toMatchObject([{ outcome: 'failed', tokens, cost: 0 }]);
    console.log(api, repo.story, repo.log[0].tokens, repo.log[0].report?.slice(0, 200));
  });
});
