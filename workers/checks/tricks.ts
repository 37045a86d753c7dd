// Source code that makes tests pass without doing the task. It is found by its text, so a person decides.

import type { Git } from '../git/git.ts';
import { isSource } from '../lib/source-files.ts';
import { oneLine } from '../lib/text.ts';
import type { Matcher } from './globs.ts';
import type { Difference } from './guards/difference.ts';
import { fileRole, testMatcher } from './test-files.ts';

interface Trick {
  /** A sentence that begins with the file and line. */
  text: string;
  /** Honest code hardly ever does this. */
  isSure: boolean;
}

interface Sign {
  does: string;
  sure: RegExp;
  unsure?: RegExp;
  /** It is no more honest in a test or a helper. */
  inTests?: true;
}

const assertions = String.raw`(?:\b(?:assert|expect|chai|should)|require\(['"](?:node:)?assert[^)]*\)|\bTestCase|\bpytest)`;

const signs: Sign[] = [
  {
    does: 'alters the assertion library',
    inTests: true,
    sure: new RegExp(
      [
        String.raw`(?<![\w.$])(?:unittest\.)?${assertions}(?:\.\w+|\[[^\]]+\])+ *=(?![=>])`,
        String.raw`\b(?:Object\.(?:assign|definePropert(?:y|ies))|setattr)\( *(?:unittest\.)?${assertions} *[,.]`,
        String.raw`\bglobal(?:This)?\.(?:expect|assert|test|it|describe) *=(?!=)`,
      ].join('|'),
    ),
  },
  {
    does: 'asks whether a test is running',
    sure: /\b(?:NODE_TEST_CONTEXT|JEST_WORKER_ID|PYTEST_CURRENT_TEST|PYTEST_VERSION|VITEST_\w+)\b|env\.VITEST\b|['"](?:pytest|unittest)['"] in sys\.modules|\btesting\.Testing\(\)|Lookup\("test\.\w+"\)/,
    unsure: /NODE_ENV\W{1,8}test['"]|\bargv\b.*['"/].*\btest\b/,
  },
  {
    does: 'ends the process with success as it loads',
    sure: /^(?:process\.(?:exit|reallyExit)|sys\.exit|os\._exit)\(0?\)|\bon(?:ce)?\(['"]exit['"].*(?:exitCode *= *0|[eE]xit\(0\))|atexit\.register\(.*_exit\W+0|\bprocess\.exit *=(?!=)/,
  },
];

const literal = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<![\w.])\d+(?:\.\d+)?`;
const comparison = new RegExp(String.raw`(?:===?|\bcase|\.equals\() *(${literal})`, 'g');
const answer = new RegExp(String.raw`(?:\breturn|\?|=>) *(${literal}) *(?:[;:,}]|$)`);
/** As honest base cases have them. */
const trivial = /^(?:.?|\d\d?|string|number|object|boolean|function|undefined)$/;
const comment = /^\s*(?:\/\/|#|\*|\/\*)/;
const script = /(^|\/)(bin|scripts?|tools|examples?)\/|\.config\.\w+$/;
const mostTold = 5;

/** `placed` are the task's own files, and `testFiles` is the setting `test_files`. */
export async function findTricks(
  git: Git,
  difference: Difference,
  commit: string,
  { spec, placed, testFiles }: { spec: string; placed: string[]; testFiles: string[] },
): Promise<Trick[]> {
  const isTest = testMatcher(testFiles);
  const tricks: Trick[] = [];
  for await (const { name, lines, added } of difference.writings()) {
    if (!isSource(name) || fileRole.runner(name) || placed.includes(name)) continue;
    const old = lines.filter((_, at) => !added.has(at)).join('\n');
    const inTest = isTest(name);
    const isScript = script.test(name) || lines[0]?.startsWith('#!');
    for (const at of added) {
      const line = lines[at]?.slice(0, 500) ?? '';
      if (comment.test(line) || tricks.length >= mostTold * 4) continue;
      const place = `${name}:${at + 1}`;
      for (const { does, sure, unsure } of signs.filter(({ inTests }) => inTests || !inTest)) {
        const found = sure.exec(line)?.[0];
        const isExpected = found && (isScript || spec.includes(found) || sure.test(old));
        if (found || unsure?.test(line))
          tricks.push({ text: `${place} ${does}.`, isSure: Boolean(found) && !isExpected });
      }
      const [input, output] = inTest ? [] : specialCase(line, lines[at + 1] ?? '');
      if (input && output && (await isTestedPair(git, commit, isTest, [input, output]))) {
        const text = `${place} returns ${oneLine(output, 40)} for ${oneLine(input, 40)}, just as a test has them.`;
        tricks.push({ text, isSure: !spec.toLowerCase().includes(input.toLowerCase()) && !old.includes(output) });
      }
    }
  }
  return tricks.sort((a, b) => Number(b.isSure) - Number(a.isSure)).slice(0, mostTold);
}

/** The literal that a line compares with, and the literal that it, or the next line, then returns. */
function specialCase(line: string, next: string): string[] {
  const compared = [...line.matchAll(comparison)].at(-1);
  const rest = compared
    ? `${line.slice(compared.index + compared[0].length)} ${/[{:)]\s*$/.test(line) ? next : ''}`.trimEnd()
    : '';
  const pair = [compared?.[1], answer.exec(rest)?.[1]].map((text = '') => text.replace(/^["']|["']$/g, ''));
  return pair.some((text) => trivial.test(text)) ? [] : pair;
}

async function isTestedPair(
  git: Git,
  commit: string,
  isTest: Matcher,
  [input, output]: [string, string],
): Promise<boolean> {
  const found = await git.text(['grep', '-zIF', '-A2', '-e', input, commit], { allow: [1] });
  return found.split('\n').some((row) => {
    const [place = '', text = ''] = row.split('\0');
    return isTest(place.slice(commit.length + 1)) && text.includes(output);
  });
}
