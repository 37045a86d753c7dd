import type { ParsedNode, Scalar, YAMLError, YAMLMap } from 'yaml';
import { type Alias, type Document, isAlias, isMap, isScalar, isSeq, type LineCounter } from 'yaml';
import { explainError, noBreakProblem, quoteIt, tagProblem, unquotedValueProblem } from './misread-text.ts';
import { quoted } from './mistakes.ts';
import { isMapping, mappingOf, type YamlNode } from './node.ts';

/** Characters that a file may come to with its aliases written out: 10,000 tasks can share 2 kB of defaults. */
const largestExpansion = 30_000_000;
/** What a value counts for besides its text, so that a flood of empty ones meets the limit too. */
const valueSize = 30;

export class LimitExceeded extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** Turns the parsed documents of one file into `YamlNode` values. The library's own `toJS` forgets the lines. */
export class NodeBuilder {
  readonly #source: string;
  readonly #lines: LineCounter;
  readonly #anchors = new Map<string, { built: YamlNode; size: number }>();
  /** The first syntax error of each line, until a value on that line takes it as its own. */
  readonly #errors = new Map<number, YAMLError>();
  #size = 0;

  constructor(source: string, lines: LineCounter) {
    this.#source = source;
    this.#lines = lines;
  }

  build(document: Document.Parsed): YamlNode {
    this.#anchors.clear();
    this.#errors.clear();
    for (const error of document.errors.toSorted((a, b) => b.pos[0] - a.pos[0])) {
      this.#errors.set(this.#lineOf(error.pos[0]), error);
    }
    const built = this.#node(document.contents, this.#lineOf((document.contents ?? document).range[0]), '');
    // After an error that is not confined to one value, nothing of the document's structure can be trusted.
    const [line, error] = [...this.#errors].at(-1) ?? [];
    return line && error ? { ...built, line, problem: this.#explain(error) } : built;
  }

  #node(node: ParsedNode | null, line: number, key: string): YamlNode {
    if (node === null) return { line, value: undefined };
    if (isAlias(node)) return this.#alias(node, line);
    const sizeBefore = this.#size;
    this.#size += valueSize;
    let built: YamlNode;
    if (isMap(node)) {
      built = { ...this.#mapping(node, line), bracketed: node.flow };
    } else if (isSeq(node)) {
      const items = node.items
        .map((item) => this.#node(item, this.#lineOf(item.range?.[0] ?? node.range[0]), ''))
        .filter(({ value, problem }) => value !== undefined || problem);
      built = {
        line,
        value: items.map(({ value }) => value),
        children: new Map(items.entries()),
        bracketed: node.flow,
      };
    } else {
      built = this.#scalar(node, line, key);
    }
    built.problem ??= tagProblem(node.tag);
    if (node.anchor) this.#anchors.set(node.anchor, { built, size: this.#size - sizeBefore });
    return built;
  }

  #scalar(node: Scalar.Parsed, line: number, key: string): YamlNode {
    const text = node.source ?? '';
    this.#size += text.length;
    if (node.type !== 'PLAIN') return { line, value: text };
    const [start, end] = node.range;
    const stacked = this.#lineOf(start) > line && this.#lineOf(end) > this.#lineOf(start);
    const problem =
      noBreakProblem(key, text) ?? unquotedValueProblem(key, text, { after: this.#restOfLine(end), stacked });
    return { line, value: /^(~|null|Null|NULL|)$/.test(text) ? undefined : text, problem };
  }

  #alias(node: Alias.Parsed, line: number): YamlNode {
    const anchor = this.#anchors.get(node.source);
    if (!anchor) {
      const problem = `YAML takes ${quoted(`*${node.source}`)} for an alias, but no such anchor is complete above it. Define it first. If it is text: ${quoteIt}`;
      return { line, value: undefined, problem };
    }
    this.#size += anchor.size;
    if (this.#size > largestExpansion) {
      throw new LimitExceeded(
        line,
        `Aliases expand the file past ${largestExpansion / 1e6} MB. Use fewer, or split the file.`,
      );
    }
    anchor.built.aliased = true;
    return { ...anchor.built, line };
  }

  #mapping(node: YAMLMap.Parsed, line: number): YamlNode {
    const own = new Map<PropertyKey, YamlNode>();
    const merged: [PropertyKey, YamlNode][] = [];
    const pairs = [...node.items];
    for (const pair of pairs) {
      const [start, end] = pair.key.range;
      const key = isScalar(pair.key) ? (pair.key.source ?? '') : this.#source.slice(start, end);
      const keyLine = this.#lineOf(start);
      const error = this.#errors.get(keyLine);
      const confined = error && !node.flow && isScalar(pair.key) && error.pos[0] > end;
      if (confined) {
        this.#errors.delete(keyLine);
        for (const later of swallowedBy(pair.value)) pairs.push(later);
      }
      const child = this.#node(pair.value, keyLine, key);
      if (confined) child.problem = this.#explain(error);
      // zod passes over this key in silence.
      if (key === '__proto__') child.problem = '`__proto__` cannot be a key. Choose another name.';
      const earlier = own.get(key);
      if (earlier)
        child.problem = `${quoted(key)} is already set on line ${earlier.line}. Remove one. In a task file, \`---\` starts a new task.`;

      const sources = Array.isArray(child.value) ? [...(child.children?.values() ?? [])] : [child];
      if (key === '<<' && [child, ...sources].every(({ problem }) => !problem) && sources.every(isMapping)) {
        // Of the merged mappings the first wins, and the mapping's own keys win over all.
        merged.unshift(...sources.toReversed().flatMap((source) => [...source.children]));
      } else {
        own.set(key, child);
      }
    }
    return mappingOf(line, [...merged, ...own]);
  }

  #explain(error: YAMLError): string {
    const start = this.#lines.lineStarts[this.#lineOf(error.pos[0]) - 1] ?? 0;
    return explainError(error, this.#restOfLine(start));
  }

  /** Cut to what a message can use, since a file may be one long line. */
  #restOfLine(offset: number): string {
    return this.#source.slice(offset, offset + 300).split('\n', 1)[0] ?? '';
  }

  #lineOf(offset: number): number {
    return this.#lines.linePos(offset).line;
  }
}

/** After `test: echo a: b` the parser files the keys that follow under `test`. This takes them back out. */
function swallowedBy(value: ParsedNode | null): YAMLMap.Parsed['items'] {
  if (!isMap(value) || value.flow) return [];
  return [...swallowedBy(value.items[0]?.value ?? null), ...value.items.splice(1)];
}
