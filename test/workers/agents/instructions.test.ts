import { expect, test } from 'vitest';
import { instructionsPrompt } from '../../../workers/agents/instructions.ts';
import { claude } from '../../../workers/agents/programs/claude.ts';
import { codex } from '../../../workers/agents/programs/codex.ts';

function told(files: Record<string, string | undefined>, loads: string[][] | undefined) {
  const instructions = Object.entries(files).map(([path, text]) => ({ path, text }));
  const prompt = instructionsPrompt({ instructions, redact: (text) => text }, loads);
  return prompt.match(/^(?:# \S+$|- .*|\[Cut)/gm) ?? [];
}

const both = { 'AGENTS.md': 'One.', 'CLAUDE.md': 'Two.' };
const nested = { 'web/AGENTS.md': undefined };

test.for([
  ['only CLAUDE.md, for an agent that loads nothing', { 'CLAUDE.md': 'Two.' }, [], ['# CLAUDE.md']],
  ['several', { ...both, ...nested }, [], ['# AGENTS.md', '- CLAUDE.md', '- web/AGENTS.md']],
  ['a copy or a link', { 'AGENTS.md': 'One.', 'CLAUDE.md': 'One.\n' }, [], ['# AGENTS.md']],
  ['one that only imports the other', { 'AGENTS.md': '@CLAUDE.md\n', 'CLAUDE.md': 'Two.' }, [], ['# CLAUDE.md']],
  ['an empty one', { 'AGENTS.md': '\n' }, [], []],
  ['a long one', { 'AGENTS.md': 'x'.repeat(30_000) }, [], ['# AGENTS.md', '[Cut']],
  ['both, for Claude Code', both, claude.loads, ['- AGENTS.md']],
  ['one that Claude Code imports', { ...both, 'CLAUDE.md': 'See @AGENTS.md too.' }, claude.loads, []],
  ['both, for Codex', both, codex.loads, ['- CLAUDE.md']],
  ['only CLAUDE.md, for Codex', { 'CLAUDE.md': 'Two.' }, codex.loads, ['# CLAUDE.md']],
  ['any, for an unknown program', { ...both, ...nested }, undefined, ['- AGENTS.md', '- CLAUDE.md', '- web/AGENTS.md']],
])('what is given in full (#) and what is named (-): %s', ([, files, loads, expected]) =>
  expect(told(files, loads)).toEqual(expected),
);
