import { stringify } from 'yaml';
import { groupBy } from '../../workers/lib/collections.ts';
import { askAdviser, type CheckAdvice, type TaskAdvice } from '../check/ask-adviser.ts';
import { type CheckResult, checkTasks } from '../check/check.ts';
import { type Finding, finding } from '../check/finding.ts';
import { openProject } from '../project/project.ts';
import { counted, formatSpend } from '../report/format.ts';
import { keyLines } from '../report/key-lines.ts';
import { withRun } from '../schedule/run.ts';
import { placeOf } from '../tasks/task.ts';
import { missedCi } from './init/missed-ci.ts';
import { lockProject } from './lock-project.ts';
import type { Options } from './options.ts';
import { indented, print, printJson, warn } from './output.ts';
import { warnOfEvent } from './read-project.ts';
import { stopOnSignal } from './signals.ts';

const remarkNames = {
  ambiguous: 'the spec is ambiguous',
  mismatch: 'test and spec disagree',
  too_big: 'the task is too big',
};

export async function main(only: string[], options: Options): Promise<number> {
  const project = await openProject(options.C, 'required');
  const { advise } = project.settings.roles;
  const held = await lockProject(project);
  if (!held) return 1;

  const stop = stopOnSignal('The check was stopped.');
  const { signal } = stop;
  try {
    // Advice needs no lock, and should not keep a run from starting.
    const checked = await withRun(held, { purpose: 'check', stop, tell: warnOfEvent }, async (context) => ({
      result: await checkTasks(context, only, signal),
    })).finally(held.release);
    const missed = only.length === 0 && (await missedCi(project, project.targetRef));
    if (missed) checked.findings.push(finding('warning', { reason: 'ci_step_missed', detail: missed }));
    const { tasks, tried, findings, failures, hosts = null, order } = checked;
    if (!options.json) printFindings(checked);
    const advice =
      advise && tasks.length > 0 ? await askAdviser(project, advise, checked, { signal, say: warn }) : null;
    const ok = findings.every(({ level }) => level !== 'problem');
    if (options.json) printJson({ ok, tried, findings, failures, hosts, advice, order });
    else {
      if (advice) printAdvice(advice);
      printClosing(checked);
    }
    return ok ? 0 : 1;
  } catch (error) {
    if (!signal.aborted) throw error;
    warn('The check was stopped before it had finished.');
    return 1;
  }
}

function printFindings({ findings, failures, statuses }: CheckResult): void {
  const remarks = [
    ...findings.map((each) => ({ ...each, detail: each.detail.replace(/^(?! {2})/gm, `${each.level}: `) })),
    ...failures,
  ];
  for (const [id, own] of groupBy(remarks, ({ task }) => task)) {
    const status = statuses.find((each) => each.id === id);
    print(status ? `\n${id}  (${placeOf(status)})` : '\nAll tasks');
    for (const { detail, failing_lines } of own) {
      print(detail.replace(/^/gm, '  '));
      const excerpt = keyLines(failing_lines ?? undefined);
      if (excerpt) print(excerpt.replace(/^/gm, '  | '));
    }
  }
}

function printAdvice({ agent, tasks, ...spend }: CheckAdvice): void {
  print(`\nAdvice from ${agent}${spend.cost === null ? '' : ` (cost ${formatSpend(spend)})`}`);
  // An outage is said once, however many tasks it left without advice.
  for (const [text, alike] of groupBy(tasks, inWords)) {
    print(`  ${alike.map(({ task }) => task).join(', ')}\n${indented(text)}`);
  }
}

function inWords({ remarks, steps, problem }: TaskAdvice): string {
  const lines = [
    ...(remarks ?? []).map(({ kind, text }) => `${remarkNames[kind]}: ${text}`),
    remarks?.length === 0 && 'No remarks.',
    problem && (remarks ? problem : `No advice. ${problem}`),
    steps &&
      `Suggested steps. Their tests have not been run. Read them, then add this to the task:\n${indented(stringify({ steps }, { lineWidth: 0 }).trimEnd())}`,
  ];
  return lines.filter(Boolean).join('\n');
}

function printClosing({ tried, findings, hosts, order }: CheckResult): void {
  if (hosts)
    print(
      hosts.length > 0
        ? `\nSetup uses these hosts, so agents may reach them too: ${hosts.join(', ')}`
        : '\nSetup uses no host.',
    );
  const count = (level: Finding['level']): string =>
    counted(findings.filter((each) => each.level === level).length, level);
  print(`\n${counted(tried.length, 'task')} checked: ${count('problem')}, ${count('warning')}.`);
  if (order.length === 0) print('No task would start in the next run.');
  else print(`\nOrder of the next run, if each task passes\n${order.map((id, at) => `  ${at + 1}. ${id}`).join('\n')}`);
}
