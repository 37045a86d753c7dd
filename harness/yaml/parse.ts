import { Composer, type Document, Lexer, LineCounter, Parser } from 'yaml';
import type { YamlNode } from './node.ts';
import { LimitExceeded, NodeBuilder } from './node-builder.ts';

/** Room for 10,000 tasks in one file, and still parsed in seconds. */
export const largestFile = 5_000_000;
/** Real files nest five deep; the parser's stack gives out at some thousands. */
const deepestNesting = 32;

/** The documents of a file, without the empty ones. One that cannot be read is a value with a `problem`. */
export function parseYaml(bytes: Uint8Array): YamlNode[] {
  let source: string;
  try {
    source = new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    return [unreadable('The file is not UTF-8 text. Save it as UTF-8.')];
  }
  const lines = new LineCounter();
  const builder = new NodeBuilder(source, lines);
  try {
    const built = Array.from(documents(source, lines), (document) => builder.build(document));
    return built.filter(({ value, problem }) => value !== undefined || problem);
  } catch (error) {
    if (error instanceof LimitExceeded) return [unreadable(error.message, error.line)];
    throw error;
  }
}

export function unreadable(problem: string, line = 1): YamlNode {
  return { line, value: undefined, problem };
}

/** Feeds the parser token by token, so as to stop at the first one that is nested too deeply. */
function documents(source: string, lines: LineCounter): Iterable<Document.Parsed> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  function* tokens(): ReturnType<Parser['end']> {
    for (const lexeme of new Lexer().lex(source)) {
      yield* parser.next(lexeme);
      // The stack also holds the document and the current scalar.
      if (parser.stack.length > deepestNesting + 2) {
        const message = `Values are nested more than ${deepestNesting} deep. Flatten them, or quote what is meant as text.`;
        throw new LimitExceeded(lines.linePos(parser.offset).line, message);
      }
    }
    yield* parser.end();
  }
  // The failsafe schema keeps `007`, `1.10` and `true` as typed. The library's check for repeated keys is quadratic.
  return new Composer({ schema: 'failsafe', uniqueKeys: false }).compose(tokens(), true, source.length);
}
