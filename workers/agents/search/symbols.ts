// The functions, classes and types that a file defines, by tree-sitter.
import type { Node, Tree } from '@vscode/tree-sitter-wasm';
import { languageOf } from '../../lib/source-files.ts';
import { parserFor } from '../../lib/tree-sitter.ts';

export interface Definition {
  /** With the names of the definitions around it, as in `Parser.parse`. */
  name: string;
  /** Line indexes, both included. Comments and decorators just above belong to it. */
  first: number;
  last: number;
}

/** Node types that define something, in any of the grammars. */
const defining = new Set([
  ...['function', 'generator_function', 'method', 'constructor', 'class', 'abstract_class', 'interface', 'enum']
    .concat(['struct', 'record', 'trait', 'type_alias'])
    .map((kind) => `${kind}_declaration`),
  ...['function', 'method', 'class', 'macro'].map((kind) => `${kind}_definition`),
  ...['function', 'struct', 'enum', 'trait', 'impl', 'mod', 'type', 'const'].map((kind) => `${kind}_item`),
  ...['method', 'singleton_method', 'class', 'module', 'type_spec'],
]);
/** C and C++ use these for a mention too. Only one with a body is a definition. */
const specifiers = new Set(['class_specifier', 'struct_specifier', 'enum_specifier']);
/** These give a name to a value. They count when it is a function, or a variable at the top of the file. */
const bindings = new Set(['variable_declarator', 'assignment_expression', 'pair', 'public_field_definition']);
const functions = new Set(['arrow_function', 'function_expression', 'generator_function']);

const preamble = /^\s*(\/\/|\/\*|\*[\s/]|\*$|#[\s[]|#$|@)/;

/** A larger file is generated, and parsing it would hold up everything else in the process. */
const maxLength = 500_000;

/** Null for an unknown language. The caller must delete the tree. */
export async function parse(path: string, text: string): Promise<Tree | null> {
  const grammar = languageOf(path)?.grammar;
  return grammar && text.length <= maxLength ? (await parserFor(grammar)).parse(text) : null;
}

/** In order of their start, so an inner one follows the one around it. None for an unknown language. */
export async function definitionsIn(path: string, text: string): Promise<Definition[]> {
  const tree = await parse(path, text);
  if (!tree) return [];
  const lines = text.split('\n');
  const definitions: Definition[] = [];
  const around: { name: string; end: number }[] = [];
  for (const node of tree.rootNode.descendantsOfType([...defining, ...specifiers, ...bindings])) {
    const own = node?.parent && defines(node) && nameOf(node);
    if (!node || !own) continue;
    while ((around.at(-1)?.end ?? Infinity) <= node.startIndex) around.pop();
    const name = around.length ? `${around.at(-1)?.name}.${own}` : own;
    let first = node.startPosition.row;
    while (preamble.test(lines[first - 1] ?? '')) first--;
    const { row, column } = node.endPosition;
    definitions.push({ name, first, last: column === 0 ? row - 1 : row });
    around.push({ name, end: node.endIndex });
  }
  // The tree lives in WebAssembly memory, which nothing collects.
  tree.delete();
  return definitions;
}

function defines(node: Node): boolean {
  if (specifiers.has(node.type)) return node.childForFieldName('body') !== null;
  if (!bindings.has(node.type)) return node.isNamed;
  const value = node.childForFieldName('value') ?? node.childForFieldName('right');
  if (functions.has(value?.type ?? '')) return true;
  const variable = node.type === 'variable_declarator' && node.childForFieldName('name')?.type === 'identifier';
  return variable && ['program', 'export_statement'].includes(node.parent?.parent?.type ?? '');
}

function nameOf(node: Node): string | undefined {
  const field = (...names: string[]): Node | null =>
    names.map((name) => node.childForFieldName(name)).find(Boolean) ?? null;
  // C wraps a function's name in declarators. A Rust `impl` is known by its type.
  let name = field('name', 'declarator', 'left', 'key', 'type');
  while (name?.type.endsWith('_declarator')) name = name.childForFieldName('declarator') ?? name.lastNamedChild;
  const receiver = field('receiver')?.descendantsOfType('type_identifier')[0]?.text;
  const own = name?.text.replaceAll('::', '.').replace(/<.*|['"]/gs, '');
  return receiver ? `${receiver}.${own}` : own;
}
