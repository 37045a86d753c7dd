// Checks the test writer's work: what it lists, that its test fails for the right reason, and that it harms no other.

import { isDeepStrictEqual } from 'node:util';
import type { Flaw } from '../../checks/drafts/flaws.ts';
import { failsAlike, flawOf, harmTo } from '../../checks/drafts/flaws.ts';
import type { Manifest } from '../../checks/drafts/manifest.ts';
import { readManifest } from '../../checks/drafts/manifest.ts';
import { isKnownFlaky } from '../../checks/flaky.ts';
import { runsByName } from '../../checks/hidden-tests.ts';
import { missingNames } from '../../checks/missing-names.ts';
import { fileRole } from '../../checks/test-files.ts';
import { isFile } from '../../git/blobs.ts';
import { readablePath } from '../../git/paths.ts';
import type { TreeEntry } from '../../git/trees.ts';
import { changesBetween, commitTree, overlay } from '../../git/trees.ts';
import { manifestFile } from '../../protocol/drafts.ts';
import type { FlakyTests, TriedTest } from '../../protocol/jobs.ts';
import { withReusedCheckout } from '../reused-checkout.ts';
import { tryTest, unfitIfDiskFilled } from '../try-test.ts';
import type { FirstRun, Subject } from './context.ts';

type Files = Map<string, TreeEntry>;

export async function checkDraft(subject: Subject, flaky: FlakyTests): Promise<FirstRun> {
  const { worker, job, checkout, work } = subject;
  const git = worker.stores.private;
  const changes = await changesBetween(git, job.start.commit, work);
  const files: Files = new Map(changes.map(({ path, after }) => [readablePath(path), { path, ...after }]));
  const refuse = ({ flaw, names = [], hidden, excerpt }: Flaw): FirstRun => ({
    failure: { reason: 'no_good_test', problem: { kind: 'bad_draft', flaw, names, hidden, excerpt } },
  });

  const entry = files.get(manifestFile);
  if (!entry || !isFile(entry)) return refuse({ flaw: 'no_manifest' });
  files.delete(manifestFile);
  const manifest = readManifest(checkout.redact(await git.text(['cat-file', 'blob', entry.id])));
  if ('mistake' in manifest) return refuse({ flaw: 'bad_manifest', excerpt: manifest.mistake });
  if ('questions' in manifest) return { ending: { reason: 'questions', ...manifest } };

  const listed = [...manifest.given, ...(manifest.hidden?.files ?? [])];
  const isWritten = (path: string, at: number): boolean => {
    const file = files.get(path);
    return file !== undefined && isFile(file) && listed.indexOf(path) === at;
  };
  const notWritten = listed.filter((path, at) => !isWritten(path, at));
  if (notWritten.length > 0) return refuse({ flaw: 'not_written', names: notWritten });
  const unlisted = [...files.keys()].filter((path) => !listed.includes(path));
  if (unlisted.length > 0) return refuse({ flaw: 'unlisted', names: unlisted });

  const found = await runDraft(subject, manifest, files, flaky);
  return 'flaw' in found ? refuse(found) : { draft: { ...manifest, ...found } };
}

/** In a checkout of its own, since the writer's may have anything in it. */
async function runDraft(
  { worker, job, signal, round }: Subject,
  { test, given, hidden }: Manifest,
  files: Files,
  flaky: FlakyTests,
): Promise<Flaw | { failing_lines: string }> {
  const { stores } = worker;
  const commitWith = async (paths: string[]): Promise<string> => {
    const tree = await overlay(
      stores,
      job.start.tree,
      paths.flatMap((path) => files.get(path) ?? []),
    );
    return commitTree(stores.private, tree, job.base, 'A draft');
  };
  const judge = async (tried: TriedTest): Promise<Flaw | undefined> => {
    const inProject: string[] = [];
    for (const name of tried.missingNames ?? [])
      if (await stores.private.succeeds(['grep', '-qwF', '-e', name, job.start.commit])) inProject.push(name);
    return flawOf(tried, { spec: job.task.spec, inProject, hasNames: job.baseTests !== undefined });
  };
  const label = `first-run-${round}`;
  const visible = await commitWith(given);

  return withReusedCheckout(
    worker,
    { ...job, id: `${job.id}-draft`, commit: visible, label },
    signal,
    async (checkout, broken) => {
      // Setup may compile the tests.
      if (broken) {
        const tried = { failure: broken, didNotLoad: true, missingNames: missingNames(broken.excerpt) };
        return (await judge(tried)) ?? { failing_lines: broken.excerpt };
      }
      const checks = checkout.checks(label, signal);
      const run = (command: string, mustFail: boolean): Promise<TriedTest> =>
        tryTest(checks, command, mustFail).catch(unfitIfDiskFilled);
      const first = await run(test, true);
      const flaw = await judge(first);
      if (flaw) return flaw;
      await checkout.switchTo(visible);
      const second = await run(test, false);
      if (!failsAlike(first, second)) return { flaw: 'unsteady', excerpt: second.failure?.excerpt };

      await checkout.switchTo(await commitWith([...files.keys()]));
      const unseen = hidden ? await run(hidden.test, false) : {};
      const hiddenFlaw = await judge(unseen);
      if (hiddenFlaw) return { ...hiddenFlaw, hidden: true };
      const harm =
        test !== job.suite && harmTo(await checks.inOrder({ suite: job.suite }), [first, unseen], job.baseTests, flaky);
      if (harm) return harm;

      // Where no test can be counted yet, the clean run decides.
      const isCounted = unseen.report && !unseen.didNotLoad && unseen.report.errors === 0;
      for (const path of hidden && isCounted ? hidden.files : []) {
        if (
          !fileRole.testCase(path) ||
          (await stores.private.resolve(`${job.start.commit}:${path}`)) ||
          runsByName(hidden?.test, path)
        )
          continue;
        await checkout.switchTo(await commitWith([...files.keys()].filter((other) => other !== path)));
        const without = await run(hidden?.test ?? '', false);
        if (isDeepStrictEqual(without.report, unseen.report)) return { flaw: 'not_run', names: [path] };
      }

      // Without the draft's own cases, nothing may fail for its changes to shared helpers.
      const shared: string[] = [];
      for (const path of files.keys())
        if (
          !fileRole.testCase(path) &&
          !test.includes(path) &&
          (await stores.private.resolve(`${job.start.commit}:${path}`))
        )
          shared.push(path);
      if (shared.length > 0) {
        await checkout.switchTo(await commitWith(shared));
        const { failure } = await checks.inOrder({ suite: job.suite });
        if (failure && !isKnownFlaky(failure, flaky))
          return { flaw: 'harms_suite', names: failure.tests, excerpt: failure.excerpt };
      }
      return { failing_lines: first.failure?.excerpt ?? '' };
    },
  );
}
