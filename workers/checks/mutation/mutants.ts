// Small wrong versions of a source file. They go by the text alone, so some do not compile, and those are passed over.

import { structuredPatch } from 'diff';
import { groupBy, takeTurns } from '../../lib/collections.ts';
import { languageOf } from '../../lib/source-files.ts';
import type { Place } from '../../protocol/drafts.ts';
import { isNamedIn } from '../missing-names.ts';

export interface Mutant extends Place {
  /** The whole file, with the fault. */
  text(): string;
  /** The line as it then reads. */
  shown: string;
}

const opposites: Record<string, string> = {
  ...{ '===': '!==', '!==': '===', '==': '!=', '!=': '==', '<=': '>', '>=': '<', '<': '>=', '>': '<=' },
  ...{ '&&': '||', '||': '&&', and: 'or', or: 'and', '+': '-', '-': '+', '*': '/', '/': '*' },
  ...{ true: 'false', false: 'true', True: 'False', False: 'True' },
};
/** Between spaces, so that `List<T>` and `-1` are left alone. */
const operator = /(?<= )(?:[=!]==?|[<>]=?|&&|\|\||and|or|[-+*/])(?= )|\b(?:[tT]rue|[fF]alse)\b/g;
const wholeNumber = /(?<![\w.$])\d+(?![\w.])/g;
const condition =
  /(?<=\b(?:if|elif) \()(?:[^()]|\((?:[^()]|\([^()]*\))*\))+(?=\))|(?<=^\s*(?:if|elif) )[^(;][^;]*(?=:$| (?:\{|do|then)$)/g;
const returned = /(?<=\breturn |=> )[^{;\s](?:[^;{}()[\]]|\([^()]*\)|\[[^[\]]*\])*(?<![-+*/&|?:,])(?=;|\s*\}|,?$)/g;
const textOrComment = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|(?:\/\/|(?<!\S)#|\/\*).*/g;
/** Comments, imports, and lines with no word in them. */
const inert = /^\s*(?:\/\/|#|\/?\*|--|import\b|from \S+ import|use\b|package\b|"""|\W*$)|= require\(/;
/** Beyond this a line is data or generated. */
const longestLine = 300;

/** For each line of `source`, or only those numbered in `only`, one mutant for each kind of fault that fits. */
export function plantedFaults(file: string, source: string, only?: ReadonlySet<number>): Mutant[] {
  const lines = source.split('\n');
  const { nothing, not = '!' } = languageOf(file) ?? {};
  const faults: [RegExp, (text: string) => string | undefined][] = [
    [operator, (text) => opposites[text]],
    [returned, (text) => (text.trim() === nothing ? undefined : nothing)],
    [condition, (text) => `${not}(${text})`],
    [wholeNumber, (text) => String(Number(text) + 1)],
  ];
  // Docstrings and block comments, with their line breaks kept.
  const code = withoutMarkup(file, source)
    .replace(/"""[\s\S]*?"""|^\s*\/\*[\s\S]*?\*\//gm, blanked)
    .split('\n');
  return lines.flatMap((line, at) => {
    if ((only && !only.has(at + 1)) || line.length > longestLine || inert.test(code[at] ?? '')) return [];
    const masked = (code[at] ?? '')
      .replace(textOrComment, (text) => (/^["'`]/.test(text) ? '_' : ' ').repeat(text.length))
      .trimEnd();
    return faults.flatMap(([pattern, mutate]) => {
      const [match] = masked.matchAll(pattern);
      const end = match ? match.index + match[0].length : 0;
      const mutated = match && mutate(line.slice(match.index, end));
      if (!match || !mutated) return [];
      const changed = `${line.slice(0, match.index)}${mutated}${line.slice(end)}`;
      return { file, line: at + 1, shown: changed.trim(), text: () => lines.with(at, changed).join('\n') };
    });
  });
}

function blanked(text: string): string {
  return text.replace(/[^\n]/g, ' ');
}

/** Every character stays in its place. */
function withoutMarkup(file: string, source: string): string {
  const parts = languageOf(file)?.code;
  if (!parts) return source;
  let code = '';
  for (const { 0: text, index } of source.matchAll(parts)) code += blanked(source.slice(code.length, index)) + text;
  return code + blanked(source.slice(code.length));
}

/** Each hunk of a file's change undone, and then faults in its new lines. */
export function mutantsOfChange(file: string, before: string, after: string): Mutant[] {
  const lines = after.split('\n');
  const { hunks } = structuredPatch(file, file, before, after, '', '', { context: 0 });
  const added = new Set(
    hunks.flatMap(({ newStart, newLines }) => Array.from({ length: newLines }, (_, at) => newStart + at)),
  );
  const undone = hunks.flatMap(({ newStart, newLines, lines: rows }): Mutant[] => {
    const side = (sign: string): string[] => rows.filter((row) => row.startsWith(sign)).map((row) => row.slice(1));
    const meaning = (sign: string): string =>
      side(sign)
        .filter((row) => !inert.test(row))
        .join('')
        .replace(/\s/g, '');
    if (meaning('-') === meaning('+')) return [];
    const text = (): string => lines.toSpliced(newStart - 1, newLines, ...side('-')).join('\n');
    const line =
      newStart +
      Math.max(
        0,
        side('+').findIndex((row) => !inert.test(row)),
      );
    return [{ file, line, shown: '(undone)', text }];
  });
  return [...undone, ...takeTurns(groupBy(plantedFaults(file, after, added), ({ line }) => line).values())];
}

const definition =
  /\b(?:function|def|func|fn|class)\*? +(?:\([^)]*\) *)?([\w$]+)|([\w$]+) *[=:] *(?:async )?(?:function\b|(?:\([^)]*\)|\w+) *=>)|^\s*(?:\w+ +)*(?!if|for|while|switch|catch)([\w$]+)\([^;]*\{$/;

/** Faults in a whole file, taking its functions in turn. Those that `words` name come first. */
export function mutantsOfFile(file: string, source: string, words: string): { named: Mutant[]; others: Mutant[] } {
  let current = '';
  const owners = source.split('\n').map((line) => {
    current = definition.exec(line.slice(0, longestLine))?.slice(1).find(Boolean) ?? current;
    return current;
  });
  const groups = [...groupBy(plantedFaults(file, source), ({ line }) => owners[line - 1] ?? '')];
  const those = (named: boolean): Mutant[] =>
    takeTurns(
      groups.filter(([name]) => (name !== '' && isNamedIn(words, name)) === named).map(([, mutants]) => mutants),
    );
  return { named: those(true), others: those(false) };
}
