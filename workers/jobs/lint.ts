import type { Checks } from '../checks/checks.ts';
import { lintExcerpt, mayNeedCode } from '../checks/lint/findings.ts';
import { checkoutGit } from '../git/checkout.ts';
import { readablePath, zeroTerminated } from '../git/paths.ts';
import type { Stores } from '../git/stores.ts';
import { changesBetween } from '../git/trees.ts';
import type { CheckFailure } from '../protocol/problems.ts';

interface Place {
  /** The folder of a checkout that holds `commit`. */
  dir: string;
  checks: Checks;
  base: string;
  commit: string;
}

/**
 * Runs every command, and returns how those that failed did so. They share the checkout, as the steps of a CI job do,
 * but each finds the tracked files as they would land. One that rewrites a file of the change has found a fault in it.
 */
export async function runLint(
  stores: Stores,
  commands: string[],
  { dir, checks, base, commit }: Place,
): Promise<CheckFailure[]> {
  const git = checkoutGit(stores, dir);
  const modified = (): Promise<string[]> => git.fields(['ls-files', '-z', '--modified']);
  const bySetup = new Set(await modified());
  const failures: CheckFailure[] = [];
  for (const command of commands) {
    const ran = await checks.run('lint', command);
    const rewritten = (await modified()).filter((path) => !bySetup.has(path));
    let own: string[] = [];
    if (rewritten.length > 0) {
      await git.run(['checkout-index', '-f', '-u', '-z', '--stdin'], { input: zeroTerminated(rewritten) });
      const changed = new Set((await changesBetween(stores.private, base, commit)).map(({ path }) => path));
      own = rewritten.filter((path) => changed.has(path)).map(readablePath);
    }
    const common = { kind: 'check', check: 'lint', command } as const;
    const { end } = checks.failureOf('lint', command, ran) ?? {};
    if (end) failures.push({ ...common, end, excerpt: lintExcerpt(ran.output), mayNeedCode: mayNeedCode(ran.output) });
    else if (own.length > 0) {
      const excerpt = lintExcerpt(own.map((path) => `It rewrote ${path}`).join('\n'));
      checks.note(excerpt);
      failures.push({ ...common, end: { kind: 'rewrote' }, excerpt });
    }
  }
  return failures;
}
