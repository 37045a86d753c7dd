// The clean run lints a change with the settings that it brings. So one that alters them is first tried with the base's.

import { withBaseLintSettings } from '../../workers/checks/base-tests/lint-settings.ts';
import type { LintChanges } from '../../workers/checks/guards/concerns.ts';
import { apartFrom } from '../../workers/checks/lint/blame.ts';
import { holdRatchets } from '../../workers/checks/ratchets/hold.ts';
import { commitTree, type Work } from '../../workers/git/trees.ts';
import type { Commit } from '../../workers/protocol/jobs.ts';
import type { CheckRunner } from '../land/check-runner.ts';
import type { RunContext } from '../run/context.ts';
import { placedPaths } from '../tasks/task-schema.ts';

/** Undefined if the project has no command that such settings could bear on. */
export async function lintChangesIn(
  context: RunContext,
  checkRunner: CheckRunner,
  work: Work,
): Promise<LintChanges | undefined> {
  const { stores, settings } = context.project;
  const { task } = checkRunner;
  const ratchets = (settings.ratchets ?? []).flatMap((ratchet) => ('command' in ratchet ? ratchet.command : []));
  const commands = [...(settings.lint ?? []), ...(settings.format ? [settings.format] : []), ...ratchets];
  if (commands.length === 0) return undefined;
  const change = { from: work.base, to: work.commit, mayChange: task.may_change, placed: placedPaths(task) };
  const { scripts, restored, tree } = await withBaseLintSettings(stores, commands, change);
  if (restored.length === 0) return { weakened: scripts, altered: [] };

  const base = { commit: work.base, tree: await stores.private.text(['rev-parse', `${work.base}^{tree}`]) };
  const commit = await commitTree(stores.private, tree, work.base, "The change, with the base's lint settings");
  const passes =
    (await passesLint(context, checkRunner, base, commit)) && (await holdsRatchets(context, checkRunner, base, commit));
  return passes ? { weakened: scripts, altered: restored } : { weakened: [...scripts, ...restored], altered: [] };
}

/** The formatter counts as one more command, which fails only if it would rewrite a file of the change. */
async function passesLint(
  { project, baseline }: RunContext,
  checkRunner: CheckRunner,
  base: Commit,
  commit: string,
): Promise<boolean> {
  const { format } = project.settings;
  const linters = baseline.lint.commands ?? [];
  const lint = format ? [...linters, format] : linters;
  if (lint.length === 0) return true;
  const result = await checkRunner.verify('base-settings', { commit, base: base.commit, lint, withoutSuite: true });
  const failures = (result.lint ?? []).filter(
    ({ command = '', end }) => linters.includes(command) || end.kind === 'rewrote',
  );
  if (result.failure || failures.length === 0) return !result.failure;
  return apartFrom(failures, await baseline.lint.failingOn(base, checkRunner)).length === 0;
}

async function holdsRatchets(
  { project, baseline }: RunContext,
  checkRunner: CheckRunner,
  base: Commit,
  commit: string,
): Promise<boolean> {
  const ratchets = project.settings.ratchets?.filter((ratchet) => 'command' in ratchet) ?? [];
  if (ratchets.length === 0) return true;
  const measure = async (at: string) =>
    (await checkRunner.send('base-settings', { does: 'measure', commit: at, base: base.commit, ratchets })).readings ??
    {};
  const { problem } = await holdRatchets(project.stores, {
    ratchets,
    parent: { commit: base.commit, readings: (await baseline.readingsOn(base, checkRunner)) ?? {} },
    change: { commit, readings: await measure(commit) },
    placed: placedPaths(checkRunner.task),
    measure,
  });
  return !problem;
}
