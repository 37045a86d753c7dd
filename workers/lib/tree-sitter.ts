import { createRequire } from 'node:module';
import type { Parser } from '@vscode/tree-sitter-wasm';

type TreeSitter = typeof import('@vscode/tree-sitter-wasm');

const require = createRequire(import.meta.url);
const parsers = new Map<string, Promise<Parser>>();
let started: Promise<void> | undefined;

export function parserFor(grammar: string): Promise<Parser> {
  const parser = parsers.get(grammar) ?? load(grammar);
  parsers.set(grammar, parser);
  return parser;
}

async function load(grammar: string): Promise<Parser> {
  const { Parser, Language }: TreeSitter = require('@vscode/tree-sitter-wasm');
  started ??= Parser.init();
  await started;
  const language = await Language.load(require.resolve(`@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`));
  return new Parser().setLanguage(language);
}
