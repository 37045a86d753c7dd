import { onTestFinished, vi } from 'vitest';
import type { Api, Script, ScriptedError, ScriptedReply } from '../../harness/demo/scripted-model/script.ts';
import { type ScriptedModel, startScriptedModel } from '../../scripts/scripted-model/server.ts';
import type { ModelAgentSpec } from '../../workers/protocol/specs.ts';

export const apis: Api[] = ['messages', 'responses', 'chat'];
export const madeUpKey = 'sk-made-up-for-the-tests';

/** One reply for each request in turn, and after the last a plain "Done." */
export function inOrder(...replies: ScriptedReply[]): Script {
  const left = [...replies];
  return () => left.shift() ?? { text: 'Done.' };
}

export const overloaded: ScriptedError = { status: 529, message: 'Overloaded' };

export function rateLimited(seconds: number): ScriptedError {
  return { status: 429, message: 'Too many requests.', headers: { 'retry-after': String(seconds) } };
}

/**
 * After every `after` replies, the next `length` requests get `error` and do not reach the script.
 * Nest it for several kinds of burst. A night must allow for them in `limits.provider_wait`.
 */
export function withBursts(script: Script, burst: { after: number; length: number; error: ScriptedError }): Script {
  let count = 0;
  return (request) => (count++ % (burst.after + burst.length) < burst.after ? script(request) : { error: burst.error });
}

export function call(name: string, args: Record<string, unknown> | string = {}): ScriptedReply {
  return { calls: [{ name, arguments: args }] };
}

/** A scripted model that lasts until the test ends, and an agent's spec that leads to it with the right key. */
export async function scriptedModel(api: Api, script: Script): Promise<ScriptedModel & { spec: ModelAgentSpec }> {
  const model = await startScriptedModel(script, { key: madeUpKey });
  vi.stubEnv('SCRIPTED_KEY', madeUpKey);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await model.close();
  });
  const provider = api === 'messages' ? 'anthropic' : 'openai';
  const named = { name: 'scripted', model: 'scripted-1', key_env: 'SCRIPTED_KEY' };
  return { ...model, spec: { kind: 'model', provider, api, base_url: model.url, ...named } };
}
