import { addedLines } from '../test-edits.ts';
import { nodesIn, type Syntax, syntaxOf } from './syntax.ts';

/** One file of a draft. Only what the draft adds to it is the writer's doing. */
export interface AddedCode {
  path: string;
  text: string;
  /** Its new lines, but for comments. */
  added: string[];
  /** All its nodes, and those that begin on a new line. None in an unknown language. */
  nodes: Syntax[];
  addedNodes: Syntax[];
}

export async function addedCode(path: string, earlier: string, text: string): Promise<AddedCode> {
  const lines = addedLines(earlier, text);
  const root = await syntaxOf(path, text);
  const nodes = root ? nodesIn(root) : [];
  const added = text.split('\n').filter((line, at) => lines.has(at) && !/^\s*(?:\/\/|#(?!\[)|\/?\*)/.test(line));
  return { path, text, added, nodes, addedNodes: nodes.filter(({ first }) => lines.has(first)) };
}
