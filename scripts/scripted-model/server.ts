// The demo's scripted model, taught the other APIs, for the tests and the benchmarks.
import type { Script } from '../../harness/demo/scripted-model/script.ts';
import { type Options, type ScriptedModel, serveScript } from '../../harness/demo/scripted-model/server.ts';
import { chat } from './chat.ts';
import { responses } from './responses.ts';

export type { ScriptedModel };

export function startScriptedModel(script: Script, { key, formats }: Options = {}): Promise<ScriptedModel> {
  return serveScript(script, { key, formats: { chat, responses, ...formats } });
}
