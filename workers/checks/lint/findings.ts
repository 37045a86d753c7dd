// Reads what a lint command printed.

import { clip, plainText } from '../../lib/text.ts';
import { missingNames } from '../missing-names.ts';

interface Checker {
  /** Findings in a test that a change to the code under test can remove. Names that were not found are such too. */
  needsCode: RegExp;
  /** Any of its findings, if it prints each on one line and goes on after the first. */
  finding?: RegExp;
}

const checkers: Record<string, Checker> = {
  // The other codes are for syntax and for what is unused.
  typescript: { needsCode: /\bTS(?:2\d{3}|7\d{3}|18\d{3}|1192|1360)\b/, finding: /\berror TS\d+:/ },
  eslint: {
    needsCode:
      /\b(?:no-unsafe-[a-z-]+|no-unresolved|no-missing-(?:import|require)|import(?:-x)?[/(](?:named|namespace|default|extensions)|await-thenable|restrict-(?:plus-operands|template-expressions)|no-unnecessary-condition|no-redundant-type-constituents)\b/,
    finding: /^\s+\d+:\d+\s+error\s/,
  },
  biome: { needsCode: /\bnoUnresolvedImports\b/ },
  knip: { needsCode: /^Unresolved imports\b|\bnot-to-unresolvable\b/ },
  bundlers: { needsCode: /\b(?:Could not|Can't) resolve\b|\bis not exported by\b|\bNo matching export\b/ },
  mypy: {
    needsCode:
      /\[(?!(?:no-untyped-def|syntax|type-arg|no-redef|var-annotated|unused-ignore)\])[a-z-]+\]$(?<=: error: .*)/,
    finding: /\.pyi?:\d+(?::\d+)?: error: /,
  },
  pyright: { needsCode: / - error: |^error\[(?:unresolved|unknown|invalid|missing|too-many)-/ },
  pylint: { needsCode: /: (?:E0401|E0611|E11\d\d)\b/, finding: /\.py:\d+:\d+: [CRWEF]\d{4}\b/ },
  go: {
    needsCode:
      /^vet: |\((?:typecheck|compile)\)$|\bcannot use .* as |\bassignment mismatch\b|\bno non-test Go files\b|\bno required module provides\b|\bis not in (?:std|GOROOT)\b/,
  },
  rust: { needsCode: /\berror\[E\d{4}\]/ },
  jvm: {
    needsCode:
      /\bcannot (?:find symbol|be applied to)\b|\bincompatible types\b|\bno suitable \w+ found\b|\bpackage \S+ does not exist\b|\bUnresolved reference\b|^e: /,
  },
  others: { needsCode: /\berror CS\d{4}\b|\b(?:Call to an|Access to an) undefined\b|\btoo (?:many|few) arguments\b/ },
};

/**
 * Whether all that a lint command holds against a test may be for want of the right code, as with a type check and a
 * function that is not there yet. What no row knows counts as the test's own fault, as a matter of style is.
 */
export function mayNeedCode(output: string): boolean {
  const rows = Object.values(checkers);
  const needs = (line: string): boolean =>
    rows.some(({ needsCode }) => needsCode.test(line)) || missingNames(line).length > 0;
  const lines = linesOf(output);
  return lines.some(needs) && lines.every((line) => needs(line) || !rows.some(({ finding }) => finding?.test(line)));
}

/** In lines, but for `width`. */
const shown = { most: 60, closing: 10, beforeError: 8, width: 300 };
const warning = /^\s+\d+:\d+\s+warning\s/;
const error = /\berror\b|^\s*[×✖] /i;

/** Enough to act on. Unlike a test runner, a linter lists its findings first and sums up last. */
export function lintExcerpt(output: string): string {
  const all = linesOf(output).filter(Boolean);
  if (all.length <= shown.most) return all.join('\n');
  const lines = all.some((line) => /^\s+\d+:\d+\s+error\s/.test(line))
    ? all.filter((line) => !warning.test(line))
    : all;
  const first = lines.slice(0, -shown.closing).findIndex((line) => error.test(line));
  const rest = lines.slice(Math.max(0, first - shown.beforeError));
  if (rest.length <= shown.most) return rest.join('\n');
  return [...rest.slice(0, shown.most - shown.closing), '…', ...rest.slice(-shown.closing)].join('\n');
}

function linesOf(output: string): string[] {
  return plainText(output)
    .split('\n')
    .map((line) => clip(line, shown.width).trimEnd());
}
