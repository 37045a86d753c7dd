import { groupBy } from '../../workers/lib/collections.ts';
import { Refusal } from '../../workers/lib/errors.ts';
import { oneLine } from '../../workers/lib/text.ts';
import type { Replay } from '../bench/bench.ts';
import { bench } from '../bench/bench.ts';
import type { PastCommit } from '../bench/past-commits.ts';
import { pastCommits, takeCommits } from '../bench/past-commits.ts';
import { openProject } from '../project/project.ts';
import { counted, formatCost, formatSeconds } from '../report/format.ts';
import type { Mean, Rate } from '../report/stats/rates.ts';
import { countsOf, meanOf, rateOf } from '../report/stats/rates.ts';
import { percent } from '../report/stats/sentences.ts';
import type { Settings } from '../settings/settings.ts';
import { confirm } from './confirm.ts';
import { commandsAt } from './init/past-commands.ts';
import type { Options } from './options.ts';
import { indented, print, printJson, warn } from './output.ts';
import { stopOnSignal } from './signals.ts';

type Flags = Options & { last: number; reference?: boolean; yes?: boolean };

export async function main(_args: string[], flags: Flags): Promise<number> {
  const project = await openProject(flags.C, 'optional');
  const isReference = flags.reference === true;
  const history = pastCommits(project, flags.last);
  const earlier = (count: number): Promise<PastCommit[]> => takeCommits(history, count);
  const commits = await earlier(flags.last);
  if (commits.length === 0)
    throw new Refusal(
      `No recent commit of ${project.branch} changes both tests and source code. If your tests have unusual names, list them under \`test_files\`.`,
    );
  if (!isReference && !flags.yes && !(await maySpend(project.settings, commits.length))) return 2;

  const stop = stopOnSignal('It was stopped.');
  const onReplay = (replay: Replay): void => (flags.json ? undefined : print(describeReplay(replay)));
  const { replays, drafts, stopped } = await bench(project, commits, {
    isReference,
    earlier,
    commandsAt: (commit) => commandsAt(project, commit),
    stop,
    say: warn,
    onReplay,
  });

  const tried = replays.filter(({ result }) => result !== 'skipped');
  const merged = tried.filter(({ result }) => result === 'merged').length;
  const held = tried.filter(({ result }) => result === 'held');
  const hasFailures = merged + held.length < tried.length;
  const agents = [...groupBy(tried, ({ agent }) => agent)].map(([agent, own]) => ({
    agent,
    ...rateOf(countsOf(own.map(({ result }) => result === 'merged'))),
    seconds: meanOf(own.map(({ seconds }) => seconds)),
    cost: own.some(({ cost }) => cost === null) ? null : meanOf(own.map(({ cost }) => cost ?? 0)),
    estimated: own.find(({ estimated }) => estimated)?.estimated,
  }));
  const drafted = drafts.length > 0 ? { ...rateOf(countsOf(drafts.map(({ good }) => good))), each: drafts } : null;

  if (flags.json)
    printJson({
      tried: tried.length,
      merged,
      held: held.length,
      tasks: replays,
      agents,
      drafts: drafted,
      stopped: stopped ?? null,
    });
  else {
    print(
      `\n${merged} of ${tried.length} merged, and ${replays.length - tried.length} skipped. In brackets: 95% intervals.`,
    );
    if (held.length > 0)
      print(
        `${held.length} passed but would wait for approval: ${held.map(({ commit }) => commit.slice(0, 7)).join(', ')}.`,
      );
    for (const { agent, seconds, cost, estimated, ...rate } of agents)
      print(
        `${agent}: ${describeRate(rate)}. For each task: ${describeMean(seconds, formatSeconds)}, cost ${estimated ? 'about ' : ''}${cost ? describeMean(cost, formatCost) : 'unknown'}.`,
      );
    if (drafted) print(`Drafted tests that fail before the real change and pass after it: ${describeRate(drafted)}.`);
    if (isReference && hasFailures)
      print(
        'These were the real changes, so each failure is a commit that fails its own tests, a mistake in nightjar.yaml or a wrong rejection.',
      );
    if (tried.length === 0 && !stopped)
      print('None of these commits is a fair task, for the reasons above. A larger --last looks further back.');
    if (stopped) warn(`It ended early. ${stopped}`);
  }
  return stopped || tried.length === 0 || (isReference && hasFailures) ? 1 : 0;
}

async function maySpend({ agents, limits }: Settings, commits: number): Promise<boolean> {
  if (typeof limits.run_cost === 'number' || limits.attempt_cost !== undefined) return true;
  const names = agents.filter(({ weight }) => weight > 0).map(({ spec }) => spec.name);
  if (
    await confirm(
      `This gives ${counted(commits, 'task')} to each of: ${names.join(', ')}. You have set no cost limit. Go on?`,
    )
  )
    return true;
  warn('Nothing was run. Set limits.run_cost, or add --yes. With --reference it costs nothing.');
  return false;
}

function describeReplay({ commit, subject, agent, result, reason, detail, logs, commands }: Replay): string {
  const head = `${commit.slice(0, 7)}  ${agent}  ${result === 'merged' ? result : `${result} (${reason})`}  ${oneLine(subject, 70)}`;
  const then =
    commands &&
    "Today's `setup` fails on its parent, so it ran with the `setup` and `suite` that `init` finds there, and no lint.";
  return [head, ...[then, detail, logs && `Logs: ${logs}`].flatMap((text) => (text ? indented(text) : []))].join('\n');
}

function describeRate({ successes, tries, rate, interval }: Rate): string {
  return `${successes} of ${tries}, ${percent(rate ?? 0)} (${interval?.map(percent).join(' to ')})`;
}

function describeMean({ mean, interval }: Mean, format: (value: number) => string): string {
  if (!interval) return format(mean);
  const [low, high] = interval;
  return `${format(mean)} (${low > 0 ? format(low) : 'up'} to ${format(high)})`;
}
