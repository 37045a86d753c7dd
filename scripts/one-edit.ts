// Prints the table in docs/benchmarks.md: what each agent sends for the same task of one edit.

import type { ScriptedReply } from '../harness/demo/scripted-model/script.ts';
import { createAgent } from '../workers/agents/create.ts';
import { Gateway } from '../workers/gateway/gateway.ts';
import type { ModelAgentSpec, ProgramAgentSpec } from '../workers/protocol/specs.ts';
import { scratchContext } from './replay-benchmark/scratch.ts';
import { billOf } from './replay-benchmark/tokens.ts';
import { programFormats } from './scripted-model/programs.ts';
import { startScriptedModel } from './scripted-model/server.ts';

const file = 'sum.js';
const [wrong, right] = ['a - b', 'a + b'];
const source = (sum: string): string => `export function sum(a, b) {\n  return ${sum};\n}\n`;
const prompt = `# Task: sum\n\nsum() in ${file} subtracts. It should add.\n`;

const common = { name: 'measured', key_env: 'NIGHTJAR_NO_KEY' };
const sonnet = 'claude-sonnet-5-6';
const path = `/workspace/${file}`;
const patch = `*** Begin Patch\n*** Update File: ${file}\n@@\n-  return ${wrong};\n+  return ${right};\n*** End Patch`;

/** Each reads the file, then edits it, in its own way. */
const agents: Record<string, { spec: ModelAgentSpec | ProgramAgentSpec; calls: NonNullable<ScriptedReply['calls']> }> =
  {
    'built-in': {
      spec: { ...common, kind: 'model', provider: 'anthropic', api: 'messages', model: sonnet },
      calls: [
        { name: 'read', arguments: { path: file } },
        { name: 'edit', arguments: { path: file, old: wrong, new: right } },
      ],
    },
    'Claude Code': {
      spec: { ...common, kind: 'program', cli: 'claude', model: sonnet },
      calls: [
        { name: 'Read', arguments: { file_path: path } },
        { name: 'Edit', arguments: { file_path: path, old_string: wrong, new_string: right } },
      ],
    },
    Codex: {
      spec: { ...common, kind: 'program', cli: 'codex', model: null },
      calls: [
        { name: 'exec_command', arguments: { cmd: `cat ${file}` } },
        { name: 'exec_command', arguments: { cmd: `apply_patch <<'EOF'\n${patch}\nEOF` } },
      ],
    },
  };

console.log('| Agent | Model | Requests | First request | All input tokens |\n|---|---|--:|--:|--:|');
for (const [label, { spec, calls }] of Object.entries(agents)) {
  const script = ({ turns }: { turns: number }): ScriptedReply =>
    turns < calls.length ? { calls: calls.slice(turns, turns + 1) } : { text: 'Done.' };
  const model = await startScriptedModel(script, { formats: programFormats });
  const gateway = new Gateway({ hosts: { used: [], blocked: [] } });
  const context = await scratchContext({ files: { [file]: source(wrong) }, kind: 'bubblewrap', gateway });
  try {
    const { sandbox, signal, limits } = context;
    await sandbox.run({ script: 'git init -q', timeLimit: limits.check_time, signal });
    const agent = await createAgent({ ...spec, base_url: model.url }, context);
    const end = await agent.work({ number: 1, prompt, timeLeft: limits.agent_time });
    const { output } = await sandbox.run({ script: `cat ${file}`, timeLimit: limits.check_time, signal });
    if (output !== source(right)) throw new Error(`${label} did not make the edit: ${JSON.stringify(end)}`);
    const bodies = model.requests.map(({ body }) => body);
    const figures = [bodies.length, billOf(bodies.slice(0, 1)).input, billOf(bodies).input];
    const cells = [label, model.requests[0]?.model, ...figures.map((figure) => figure.toLocaleString('en-US'))];
    console.log(`| ${cells.join(' | ')} |`);
  } finally {
    await Promise.all([context.close(), model.close()]);
  }
}
