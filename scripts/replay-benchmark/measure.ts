import type { ScriptedReply } from '../../harness/demo/scripted-model/script.ts';
import { builtInAgent } from '../../workers/agents/built-in/agent.ts';
import { workingTools } from '../../workers/agents/built-in/tools/tool-sets.ts';
import { startScriptedModel } from '../scripted-model/server.ts';
import { files, prompt } from './project.ts';
import { type Savings, withSavings } from './savings.ts';
import { scratchContext } from './scratch.ts';
import { type Bill, billOf } from './tokens.ts';

/** So large that no run has to start a second conversation, which the fixed script could not follow. */
const window = 10_000_000;

/** Drives the real agent through `replies`, and counts what reached the model. `results` is what its tools said. */
export async function measure(replies: ScriptedReply[], savings: Savings): Promise<Bill & { results: string[] }> {
  const model = await startScriptedModel(({ turns }) => replies[turns] ?? {});
  const context = await scratchContext({ files });
  try {
    const { sandbox, signal, limits } = context;
    const run = (script: string): ReturnType<typeof sandbox.run> =>
      sandbox.run({ script, timeLimit: limits.check_time, signal });
    await run('git init -q');
    const wire = { provider: 'anthropic', api: 'messages', base_url: model.url, key_env: 'NIGHTJAR_NO_KEY' } as const;
    const spec = { kind: 'model', name: 'replay', model: 'replay', context: window, ...wire } as const;
    // With a `setup`, so that every tool's schema is counted.
    const withSetup = { ...context, runSetup: () => run('true') };
    const agent = builtInAgent(spec, withSetup, withSavings(workingTools(withSetup), savings));
    const end = await agent.work({ number: 1, prompt, timeLeft: limits.agent_time });
    if (model.requests.length !== replies.length) throw new Error(`The replay ended early: ${JSON.stringify(end)}`);
    return { ...billOf(model.requests.map(({ body }) => body)), results: model.requests.at(-1)?.results ?? [] };
  } finally {
    await Promise.all([context.close(), model.close()]);
  }
}
