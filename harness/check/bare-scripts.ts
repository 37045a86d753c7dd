import { existsSync, readFileSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import type { Task } from '../tasks/task.ts';
import { filesOf, testsOf } from '../tasks/task-schema.ts';
import { type Finding, finding } from './finding.ts';

const throughRunner = /\s--test(?=\s|$)|\b(?:vitest|jest|mocha)\b|\b(?:npm|pnpm|yarn)\b.*\stest\s/;
const script = /\.[cm]?[jt]sx?$/;
const asserts = /['"](?:node:)?assert(?:\/strict)?['"]/;
const declaresTests = /['"]node:test['"]|(?<![\w.])(?:test|it|describe|suite)(?:\.\w+)*\s*\(/;

/** Such a file fails before the change as any other does. Only once it passes would the night find that it ran no test. */
export function bareScripts(root: string, tasks: readonly Task[]): Finding[] {
  return tasks.flatMap((task) => {
    const files = filesOf(task);
    const bare = testsOf(task)
      .filter((command) => throughRunner.test(command))
      .flatMap((command) => files.filter(({ to }) => script.test(to) && command.includes(posix.basename(to))))
      .filter(({ from }) => isBare(resolve(root, from)));
    return [...new Set(bare)].map(({ to }) => {
      const detail = `${to} declares no test case, so a runner counts it as no test and even a right change fails. Put its assertions in test(), or run it as \`node ${to}\`.`;
      return finding('warning', { reason: 'bare_script', detail }, task);
    });
  });
}

function isBare(file: string): boolean {
  // With `remote`, a given file may not have been pulled yet.
  const source = existsSync(file) ? readFileSync(file, 'utf8') : '';
  return asserts.test(source) && !declaresTests.test(source);
}
