// `format`: the project's formatter tidies what the agent wrote, and nothing else.

import { join } from 'node:path';
import { readManifest } from '../../checks/drafts/manifest.ts';
import { isFile } from '../../git/blobs.ts';
import { rawPath } from '../../git/paths.ts';
import { changesBetween, overlay, type TreeEntry, unresolvedFiles } from '../../git/trees.ts';
import { manifestFile } from '../../protocol/drafts.ts';
import { describeEnd } from '../../protocol/outcome-text.ts';
import type { AttemptContext, FirstRun } from './context.ts';

/** In milliseconds. Lint and the agent can do without a formatter, so one that hangs is not waited for long. */
const longest = 300_000;

/** Formats the workspace's latest snapshot. If the formatter fails, the work stays as it is. */
export async function formatWork(
  context: AttemptContext,
  earlier: readonly FirstRun[],
): Promise<FirstRun['formatter']> {
  const { worker, job, checkout, workspace, signal } = context;
  const { stores } = worker;
  const { work } = workspace;
  const last = earlier.at(-1)?.formatter;
  if (job.format === undefined || !work) return undefined;
  if (last?.hung) return last;

  // A formatter may turn conflict markers into something that no longer looks like them.
  const marked = job.carried ? await unresolvedFiles(stores.private, job.start.commit, work) : [];
  const written = (await changesBetween(stores.private, job.start.commit, work))
    .filter(({ path, after }) => isFile(after) && !marked.map(rawPath).includes(path))
    .map(({ path, after }) => ({ path, ...after }));
  const moved = await placedElsewhere(context, written);
  const inPlace = written.filter(({ path }) => path !== manifestFile && !moved.some(({ from }) => from === path));
  const passes = [inPlace.map((entry) => ({ ...entry, from: entry.path })), moved].filter(({ length }) => length > 0);

  const timeLimit = Math.min(job.limits.check_time, longest);
  const command = { script: job.format, timeLimit, signal, log: join(checkout.evidence, 'format.log') };
  const formatted: TreeEntry[] = [];
  let failed: FirstRun['formatter'];
  for (const files of passes) {
    const before = files === moved ? await overlay(stores, work, moved) : work;
    if (files === moved) await workspace.apply(before);
    const { status } = await checkout.sandbox.run(command);
    if (status !== 0) {
      const hung = typeof status !== 'number';
      const how = hung ? 'did not end in time' : describeEnd({ kind: 'exit', code: status });
      failed = { hung, remark: `The command under \`format\` ${how}, so none of its edits were kept. See format.log.` };
      await workspace.undoCheckOutput();
      break;
    }
    const after = await workspace.keepEditsTo(files.map(({ path }) => path));
    for (const change of await changesBetween(stores.private, before, after)) {
      const file = files.find(({ path }) => path === change.path);
      if (file && isFile(change.after)) formatted.push({ path: file.from, mode: file.mode, id: change.after.id });
    }
  }
  if (formatted.length === 0 && moved.length === 0 && failed) return failed;
  await workspace.apply(await overlay(stores, `${work}^{tree}`, failed ? [] : formatted));
  await workspace.snapshot();
  return failed;
}

/** A draft's hidden files that land under another name, each at that name: a formatter goes by a file's place. */
async function placedElsewhere(
  { worker, job }: AttemptContext,
  written: TreeEntry[],
): Promise<(TreeEntry & { from: string })[]> {
  const entry = job.checks.some(({ check }) => check === 'draft') && written.find(({ path }) => path === manifestFile);
  const manifest = entry && readManifest(await worker.stores.private.text(['cat-file', 'blob', entry.id]));
  const hidden = manifest && 'hidden' in manifest ? (manifest.hidden?.files ?? []) : [];
  return hidden.flatMap(({ from, to }) => {
    const file = from !== to && isPlainPath(to) && written.find(({ path }) => path === rawPath(from));
    return file ? { ...file, from: file.path, path: rawPath(to) } : [];
  });
}

/** The manifest has yet to be checked, and git refuses any other. */
function isPlainPath(path: string): boolean {
  return path.split('/').every((part) => !/^(?:\.{0,2}|\.git)$/i.test(part));
}
