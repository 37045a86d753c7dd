// Splits shell text into commands that can each run alone.
import { posix } from 'node:path';
import type { Node } from '@vscode/tree-sitter-wasm';
import { shellQuote } from '../../workers/lib/shell.ts';
import { parserFor } from '../../workers/lib/tree-sitter.ts';
import { Unreadable } from './config.ts';
import { type Script, unknownValue } from './steps.ts';

type Env = Record<string, string>;

export interface Statement {
  /** Without the variables before it, and without what only steers its output. */
  text: string;
  folder: string;
  env: Env;
  /** The simple commands of a pipeline, a loop or a test. */
  parts?: string[];
  optional?: boolean;
}

const longestScript = 50_000;
const sequences = new Set(['program', 'list', 'compound_statement', 'subshell']);
const plainValue = /^[\w@%+=:,./ -]{0,500}$/;

export const quoted = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellQuote(word));
export const unquoted = (word: string): string => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2');
export const wordsOf = (text: string): string[] => text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];

/** A folder outside the repository is as good as unknown. */
export function folderAt(folder: string, path: string): string {
  const joined = posix.join(folder, path).replace(/\/$/, '');
  return /^[/~-]|\$/.test(path) || joined.startsWith('..') ? unknownValue : joined.replace(/^\.$/, '');
}

/** Fills in the variables whose values a shell would not read as more than words. */
function filled(text: string, env: Env): string {
  return text.replace(/'[^'"]*'|\\.|\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})/g, (whole, bare, braced, fallback) => {
    const name = bare ?? braced;
    const value = name && Object.hasOwn(env, name) ? env[name] : fallback;
    return value !== undefined && plainValue.test(value) ? value : whole;
  });
}

export async function statementsIn({ text, folder, env = {} }: Script): Promise<Statement[]> {
  const tree = text.length <= longestScript && (await parserFor('bash')).parse(text);
  if (!tree) throw new Unreadable();
  const found: Statement[] = [];
  const childrenOf = (node: Node): Node[] => node.namedChildren.filter((child) => child !== null);
  let place = { folder, env };
  // A shell variable is filled in like the others, but commands do not inherit it.
  let locals: Env = {};
  const fill = (text: string): string => filled(text, { ...place.env, ...locals });
  const assigned = (nodes: Node[]): Env =>
    Object.fromEntries(
      nodes
        .filter(({ type }) => type === 'variable_assignment')
        .map((node) => [node.firstChild?.text, unquoted(fill(node.childForFieldName('value')?.text ?? ''))]),
    );
  const joined = (nodes: Node[]): string => wordsOf(fill(nodes.map(({ text }) => text).join(' '))).join(' ');
  const callOf = (node: Node): string => joined(childrenOf(node).filter(({ type }) => type !== 'variable_assignment'));

  function visit(node: Node, optional: boolean, depth: number): void {
    if (depth > 200) throw new Unreadable();
    const children = childrenOf(node);
    const [first, second] = children;
    const enter = (child?: Node, mayFail = optional): void => child && visit(child, mayFail, depth + 1);
    const computes = node.descendantsOfType(['command_substitution', 'process_substitution']).length > 0;
    const exported = /^echo ["']?(\w+)=([^"'\n]*)["']? *>> *"?\$\{?GITHUB_ENV/.exec(node.text);

    if (node.type === 'comment' || node.type === 'function_definition') return;
    if (node.type === 'list' && node.child(1)?.type === '||') {
      enter(first, optional || /^(?:true|:|exit 0|echo [^;&]*)$/.test(second?.text ?? ''));
      if (/^(?:test|\[+|command|which|type) /.test(first?.text ?? '')) enter(second);
    } else if (sequences.has(node.type)) {
      const before = place;
      for (const child of children) enter(child, optional || child.nextSibling?.type === '&');
      if (node.type === 'subshell') place = before;
    } else if (exported) {
      place = { ...place, env: { ...place.env, [exported[1] ?? '']: fill(exported[2] ?? '') } };
    } else if (/^echo [^\n]*>> *"?\$\{?GITHUB_\w+\}?"?$/.test(node.text)) {
      return;
    } else if (node.type === 'redirected_statement' && second?.type === 'file_redirect' && second.text[0] !== '<') {
      enter(first);
    } else if (node.type === 'pipeline' && children.length === 2 && /^tee\b/.test(second?.text ?? '')) {
      enter(first);
    } else if (node.type === 'declaration_command' && !computes) {
      place = { ...place, env: { ...place.env, ...assigned(children) } };
    } else if (node.type === 'variable_assignment' && !computes) {
      locals = { ...locals, ...assigned([node]) };
    } else if (node.type === 'command' && /^(?:cd|pushd|popd)$/.test(first?.text ?? '')) {
      const path = unquoted(fill(second?.text ?? '-'));
      place = { ...place, folder: path === '-' ? folder : folderAt(place.folder, path) };
    } else if (node.type === 'command' && !/^(?:test|diff|echo|\[) .*[$<]\(/.test(node.text)) {
      found.push({ text: callOf(node), folder: place.folder, env: { ...place.env, ...assigned(children) }, optional });
    } else {
      const parts = node.descendantsOfType('command').flatMap((part) => (part ? callOf(part) : []));
      found.push({ text: fill(node.text), ...place, parts, optional });
    }
  }

  try {
    if (tree.rootNode.hasError) return [{ text: text.trim(), folder, env, parts: [unknownValue] }];
    visit(tree.rootNode, false, 0);
    return found;
  } finally {
    tree.delete();
  }
}
