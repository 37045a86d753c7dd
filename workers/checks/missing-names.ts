// A test may fail because the code lacks a name that the task is to add, or because the test itself is broken.

import { plainText } from '../lib/text.ts';
import type { TestReport } from '../protocol/test-report.ts';
import { testMatcher } from './test-files.ts';

/** Each captures the name that a compiler or an interpreter could not find. */
const notFound: Record<string, RegExp[]> = {
  javascript: [
    /Cannot find (?:module|package|name) '([^']+)'/g,
    /(?:does not provide an export named|Named export|has no exported member(?: named)?) '([^']+)'/g,
    /Failed to (?:load url|resolve import) "?([^\s"]+)/g,
    /([\w$]+)\)? is not (?:a function|a constructor|defined)/g,
    /Property '([^']+)' does not exist/g,
  ],
  python: [
    /(?:No module named|cannot import name|has no attribute|unexpected keyword argument) '([^']+)'/g,
    /name '([^']+)' is not defined/g,
  ],
  go: [/(?:undefined:|has no field or method|unknown field|arguments in call to) ([\w.]+)/g],
  rust: [/(?:cannot find [a-z, ]+|unresolved import|no [a-z ]+ named|no field) `([^`]+)`/g],
  java: [/symbol: +(?:method|class|variable) (\w+)/g],
  ruby: [/(?:uninitialized constant |cannot load such file -- |undefined method [`'])([\w:/.-]+)/g],
  php: [/Call to undefined (?:function|method) ([\w:\\]+)/g, /Class "([^"]+)" not found/g],
  c: [/(?:undefined reference to|implicit declaration of function) [`'‘](\w+)/g, /['‘](\w+)['’] was not declared/g],
};

/** Without their folders, packages and file extensions. */
export function missingNames(output: string): string[] {
  const text = plainText(output);
  const names = Object.values(notFound)
    .flat()
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .map(([, name = '']) => /[\w$-]+$/.exec(name.replace(/(\/index)?\.([cm]?[jt]sx?|json|rb)$/, ''))?.[0]);
  return [...new Set(names)].filter((name) => name !== undefined);
}

/** As a whole word, in any case. */
export function isNamedIn(text: string, name: string): boolean {
  return new RegExp(`(?<![\\w$])${name.replaceAll('$', '\\$')}(?![\\w$])`, 'i').test(text);
}

/** Whether a test called the project's code, and that threw. Some runners, such as tape, then end with no report. */
export function crashedInSource(output: string): boolean {
  const isTest = testMatcher([]);
  const [innermost, ...callers] = [...plainText(output).matchAll(/^\s+at .*?([^\s()]+):\d+:\d+\)?$/gm)]
    .map(([, path = '']) => path.replace(/^(file:)?\/+/, ''))
    .filter((path) => !/^node:|node_modules\//.test(path));
  const isLoading = /\bSyntaxError\b|Cannot find (module|package)/.test(output);
  return !isLoading && innermost !== undefined && !isTest(innermost) && callers.some(isTest);
}

/** Whether a command that failed did so before a test could: a file did not load or compile. */
export function didNotLoad(report: TestReport | undefined, output: string): boolean {
  if (crashedInSource(output)) return false;
  if (report) return report.failed === 0 && (report.errors > 0 || report.passed === 0);
  return /\bSyntaxError\b|\bsyntax error\b/i.test(output) || missingNames(output).length > 0;
}
