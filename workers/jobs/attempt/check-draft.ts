// Checks the test writer's work: what it lists, that its test fails for the right reason, and that it harms no other.

import { isDeepStrictEqual } from 'node:util';
import { addedCode } from '../../checks/drafts/added-code.ts';
import type { Flaw } from '../../checks/drafts/flaws.ts';
import { failsAlike, flawOf, harmTo, showsAll } from '../../checks/drafts/flaws.ts';
import type { Manifest } from '../../checks/drafts/manifest.ts';
import { readManifest } from '../../checks/drafts/manifest.ts';
import { flawInText } from '../../checks/drafts/soundness.ts';
import { titleOf } from '../../checks/drafts/syntax.ts';
import { isKnownFlaky } from '../../checks/flaky.ts';
import { failingInPlaceOf, runsByName } from '../../checks/hidden-tests.ts';
import { missingNames } from '../../checks/missing-names.ts';
import { fileRole } from '../../checks/test-files.ts';
import { isFile, textsOf } from '../../git/blobs.ts';
import { readablePath } from '../../git/paths.ts';
import type { TreeEntry } from '../../git/trees.ts';
import { changesBetween, commitTree, overlay } from '../../git/trees.ts';
import { manifestFile, writtenPaths } from '../../protocol/drafts.ts';
import type { TriedTest, WorkCheck } from '../../protocol/jobs.ts';
import { withReusedCheckout } from '../reused-checkout.ts';
import { tryTest, unfitIfDiskFilled } from '../try-test.ts';
import { lintDraft } from './check-lint.ts';
import { mistakeInPlan } from './check-plan.ts';
import type { FirstRun, Subject } from './context.ts';

type DraftCheck = Extract<WorkCheck, { check: 'draft' }>;
type Files = Map<string, TreeEntry>;
/** The draft's files, each at the path where it lands. A hidden one takes the place of a visible one there. */
type Placed = Record<'visible' | 'hidden', TreeEntry[]>;

export async function checkDraft(subject: Subject, check: DraftCheck): Promise<FirstRun> {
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
  const mistake = await mistakeInPlan(subject, 'plan' in manifest ? manifest.plan : manifest);
  if (mistake) return refuse({ flaw: 'bad_manifest', excerpt: mistake });
  if ('plan' in manifest)
    return files.size > 0
      ? refuse({ flaw: 'unlisted', names: [...files.keys()] })
      : { draft: { ...manifest.plan, given: [], cases: [], failing_lines: '' } };

  const listed = writtenPaths(manifest);
  const isWritten = (path: string, at: number): boolean => {
    const file = files.get(path);
    return file !== undefined && isFile(file) && listed.indexOf(path) === at;
  };
  const notWritten = listed.filter((path, at) => !isWritten(path, at));
  if (notWritten.length > 0) return refuse({ flaw: 'not_written', names: notWritten });
  const unlisted = [...files.keys()].filter((path) => !listed.includes(path));
  if (unlisted.length > 0) return refuse({ flaw: 'unlisted', names: unlisted });

  const unpaired = (manifest.hidden?.files ?? []).filter(
    ({ from, to }, at, all) =>
      from !== to && (!manifest.given.includes(to) || all.findIndex((each) => each.to === to) < at),
  );
  if (unpaired.length > 0) return refuse({ flaw: 'no_visible_version', names: unpaired.map(({ from }) => from) });

  const placed = placedFiles(manifest, files);
  const commands = [manifest.test, manifest.hidden?.test ?? ''];
  const notes = [manifest.test, manifest.notes, ...(manifest.steps ?? []).flatMap(Object.values)].join('\n');
  const inText = { ...placed, base: job.start.commit, spec: check.words, commands, notes };
  const found = (await flawInText(git, inText)) ?? (await runDraft(subject, manifest, placed, check));
  return 'flaw' in found ? refuse(found) : { draft: { ...manifest, ...found } };
}

function placedFiles({ given, hidden }: Manifest, files: Files): Placed {
  const at = (from: string, to: string): TreeEntry[] => {
    const [written, path] = [files.get(from), files.get(to)?.path];
    return written && path ? [{ ...written, path }] : [];
  };
  return {
    visible: given.flatMap((path) => at(path, path)),
    hidden: hidden?.files.flatMap(({ from, to }) => at(from, to)) ?? [],
  };
}

/** In a checkout of its own, since the writer's may have anything in it. */
async function runDraft(
  subject: Subject,
  { test, hidden }: Manifest,
  placed: Placed,
  { words, flaky }: DraftCheck,
): Promise<Flaw | { failing_lines: string }> {
  const { worker, job, signal, round } = subject;
  const { stores } = worker;
  const commitWith = async (entries: TreeEntry[]): Promise<string> =>
    commitTree(stores.private, await overlay(stores, job.start.tree, entries), job.base, 'A draft');
  const all = [...placed.visible, ...placed.hidden];
  const whole = [...new Map(all.map((entry) => [entry.path, entry])).values()];
  const isNew = async (path: string): Promise<boolean> =>
    !(await stores.private.resolve(`${job.start.commit}:${path}`));
  // Many projects name a file of cases after its module alone, as in test/parse.js.
  const gainsCases = async (path: string, id: string): Promise<boolean> => {
    const earlier = `${job.start.commit}:${path}`;
    const texts = await textsOf(stores.private, [earlier, id]);
    const { addedNodes } = await addedCode(path, texts.get(earlier) ?? '', texts.get(id) ?? '');
    return addedNodes.some((node) => titleOf(node) !== undefined);
  };
  const judge = async (tried: TriedTest): Promise<Flaw | undefined> => {
    const inProject: string[] = [];
    for (const name of tried.missingNames ?? [])
      if (await stores.private.succeeds(['grep', '-qwF', '-e', name, job.start.commit])) inProject.push(name);
    return flawOf(tried, { spec: words, inProject, hasNames: job.baseTests !== undefined });
  };
  const label = `first-run-${round}`;
  const visible = await commitWith(placed.visible);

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

      await checkout.switchTo(await commitWith(whole));
      const unseen = hidden ? await run(hidden.test, false) : {};
      const hiddenFlaw = await judge(unseen);
      if (hiddenFlaw) return { ...hiddenFlaw, hidden: true };

      // Where no test can be counted yet, the clean run decides.
      const isCounted = unseen.report && !unseen.didNotLoad && unseen.report.errors === 0;
      for (const entry of hidden && isCounted ? placed.hidden : []) {
        const path = readablePath(entry.path);
        const isFuller = placed.visible.some((each) => each.path === entry.path);
        const isInDoubt = isFuller ? !unseen.failure : await isNew(path);
        if (!isInDoubt || !fileRole.testCase(path) || runsByName(hidden?.test, path)) continue;
        await checkout.switchTo(await commitWith(all.filter((other) => other !== entry)));
        const without = await run(hidden?.test ?? '', false);
        if (isDeepStrictEqual(without.report, unseen.report)) return { flaw: 'not_run', names: [path] };
        await checkout.switchTo(await commitWith(whole));
      }

      const suite = test === job.suite ? undefined : await checks.inOrder({ suite: job.suite });
      const harm = suite && harmTo(suite, [first, unseen], job.baseTests, flaky);
      if (harm) return harm;

      // A suite that only builds the project can find no test.
      const isTestSuite = job.baseTests !== undefined || /test|spec/.test(job.suite);
      if (suite && isTestSuite && !showsAll(suite, [first, unseen])) {
        const cases = whole.filter(({ path }) => fileRole.testCase(readablePath(path)));
        const names = (cases.length > 0 ? cases : whole).map(({ path }) => readablePath(path));
        if (!suite.failure) return { flaw: 'not_in_suite', names };
        // It may have failed on another of the files, or in a compiler.
        for (const entry of cases) {
          const path = readablePath(entry.path);
          const failing = (await isNew(path)) && (await failingInPlaceOf(stores, entry));
          if (!failing) continue;
          await checkout.switchTo(await commitWith([failing]));
          if (!(await checks.inOrder({ suite: job.suite })).failure) return { flaw: 'not_in_suite', names: [path] };
        }
      }

      // Without the draft's own cases, nothing may fail for its changes to shared helpers.
      const shared: TreeEntry[] = [];
      for (const entry of whole) {
        const path = readablePath(entry.path);
        if (fileRole.testCase(path) || test.includes(path) || (await isNew(path))) continue;
        if (!(await gainsCases(path, entry.id))) shared.push(entry);
      }
      // If that is all of it, as with a new row in a table, the cases are among them.
      if (shared.length > 0 && shared.length < whole.length) {
        await checkout.switchTo(await commitWith(shared));
        const { failure } = await checks.inOrder({ suite: job.suite });
        if (failure && !isKnownFlaky(failure, flaky))
          return { flaw: 'harms_suite', names: failure.tests, excerpt: failure.excerpt };
      }
      const versions = { visible, whole: hidden && (await commitWith(whole)) };
      return (await lintDraft(subject, checkout, versions)) ?? { failing_lines: first.failure?.excerpt ?? '' };
    },
  );
}
