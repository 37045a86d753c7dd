import { createRequire } from 'node:module';
import type * as Xml from 'fast-xml-parser';
import { isTestFile } from '../test-runners/test-runner.ts';
import { fullName } from './names.ts';
import type { RunCounter } from './tally.ts';

/** A document is parsed whole, in several times this much memory. */
export const maxDocumentSize = 16_000_000;

/** No DOCTYPE may come first, so a document cannot define entities. */
export const junitStart = /^\uFEFF?(?:<\?[^>]*>\s*|<!--[^>]*-->\s*)*<testsuites?[\s>/]/;

type Element = Partial<Record<'testsuites' | 'testsuite' | 'testcase' | 'failure' | 'error' | 'skipped', Element[]>> &
  Partial<Record<'@_name' | '@_classname' | '@_message', string>>;

function parse(text: string): Element | undefined {
  const { XMLParser, XMLValidator }: typeof Xml = createRequire(import.meta.url)('fast-xml-parser');
  // The parser alone accepts a document that was cut short.
  if (XMLValidator.validate(text) !== true) return undefined;
  const parser = new XMLParser({
    ignoreAttributes: false,
    isArray: (_name, _path, _leaf, isAttribute) => !isAttribute,
    stopNodes: ['*.system-out', '*.system-err'],
  });
  try {
    return parser.parse(text);
  } catch {
    // Well formed, but past the parser's limits on nesting or entities.
    return undefined;
  }
}

/** What JUnit, Surefire and Gradle call a class that could not be set up, or whose process died. */
const classFailure = /^(?:initializationError|executionError|classMethod|failed to execute tests|)$/;

function noteCases(element: Element, counter: RunCounter, suites: (string | undefined)[] = []): void {
  for (const test of element.testcase ?? []) {
    const name = test['@_name'] ?? '';
    const problem = (test.failure ?? test.error)?.[0];
    const owner = test['@_classname'];
    const ofClass = problem !== undefined && (classFailure.test(name) || (name === owner && name.includes('.')));
    // What node:test, Vitest and pytest make of a file that ran no test.
    const isPlaceholder = ofClass || isTestFile(name) || problem?.['@_message'] === 'collection failure';
    // node:test gives every test the same class.
    const groups = owner === 'test' ? suites : [owner];
    const status = test.skipped ? 'skipped' : problem === undefined ? 'passed' : 'failed';
    if (!isPlaceholder) counter.note(status, fullName(...groups, name));
    else if (status === 'failed') counter.error();
  }
  for (const all of element.testsuites ?? []) noteCases(all, counter, suites);
  for (const suite of element.testsuite ?? []) noteCases(suite, counter, [...suites, suite['@_name']]);
}

/** Adds a document as one run. Its cases are counted, since producers disagree on what the totals mean. */
export function readJUnit(text: string, counter: RunCounter): void {
  const root = parse(text);
  if (root) noteCases(root, counter);
  counter.close({ finished: root !== undefined });
}
