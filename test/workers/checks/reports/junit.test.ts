import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { readJUnitFiles } from '../../../../workers/checks/reports/junit-files.ts';
import { filesOf, needsRunner, reportOf, runners, runProject } from '../../../rig/runners.ts';

let root: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'nightjar-junit-'));
});
afterEach(() => rmSync(root, { recursive: true }));

function write(path: string, text: string): string {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
  return join(root, path);
}
const suite = (cases: string): string => `<?xml version="1.0"?>\n<testsuite tests="99">${cases}</testsuite>`;
const onePass = suite('<testcase classname="Sum" name="adds"/>');

test.for([
  ['pytest', '--junitxml=reports/out.xml'],
  ['Vitest', '--reporter=junit --outputFile=reports/out.xml'],
] as const)("%s's document is read from its file, and from the output", async ([name, flags], context) => {
  const runner = runners[name];
  needsRunner(context, runner);
  const expected = { passed: 1, failed: 1, skipped: 1, finished: true, allNamed: true };
  const since = Date.now();
  const files = filesOf(runner, { adds: 'pass', breaks: 'fail', divides: 'skip' });
  const { output } = await runProject(files, `${runner.script} ${flags} >/dev/null; cat reports/out.xml; echo done`, {
    inspect: async (project) => expect(await readJUnitFiles(project, since)).toMatchObject(expected),
  });
  expect(reportOf(output)).toMatchObject(expected);
});

test('the usual places are summed, and other XML is passed over', async () => {
  write('core/target/surefire-reports/TEST-Sum.xml', onePass);
  write('app/build/test-results/test/a.xml', suite('<testcase name="a"><error/></testcase>'));
  write('junit-unit.xml', suite('<testcase name="initializationError"><failure>no class</failure></testcase>'));
  write('reports/coverage.xml', '<coverage/>');
  write('reports/entities.xml', '<!DOCTYPE t [<!ENTITY a "b">]><testsuite><testcase name="&a;"/></testsuite>');
  write('node_modules/x/junit.xml', onePass);
  write('fixtures/sample.xml', onePass);
  const names = { passed: ['Sum > adds'], failed: ['a'] };
  expect(await readJUnitFiles(root, 0)).toMatchObject({ passed: 1, failed: 1, errors: 1, finished: true, names });
});

test('a file from before the run is not its report, whatever date it claims', async () => {
  const path = write('junit.xml', onePass);
  utimesSync(path, new Date('2099-01-01'), new Date('2099-01-01'));
  expect(await readJUnitFiles(root, statSync(path).ctimeMs + 1)).toBeUndefined();
});

test('links and pipes are not opened', async () => {
  const outside = write('outside/junit.xml', onePass);
  mkdirSync(join(root, 'workspace'));
  symlinkSync(outside, join(root, 'workspace/junit.xml'));
  symlinkSync(dirname(outside), join(root, 'workspace/reports'));
  execFileSync('mkfifo', [join(root, 'workspace/junit-pipe.xml')]);
  expect(await readJUnitFiles(join(root, 'workspace'), 0)).toBeUndefined();
});

test('a document that was cut short is an unfinished run', async () => {
  const cut = onePass.replace('</testsuite>', '');
  write('junit.xml', cut);
  for (const report of [await readJUnitFiles(root, 0), reportOf(cut)]) {
    expect(report).toMatchObject({ passed: 0, finished: false });
  }
});

test('thousands of escaped characters are ordinary, and a huge file leaves the whole unread', async () => {
  write('junit.xml', suite('<testcase name="a &lt; b"/>'.repeat(3000)));
  const report = await readJUnitFiles(root, 0);
  expect([report?.passed, report?.names.passed[0]]).toEqual([3000, 'a < b']);
  write('junit-huge.xml', suite(' '.repeat(17_000_000)));
  expect(await readJUnitFiles(root, 0)).toBeUndefined();
});
