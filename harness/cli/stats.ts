import { codeAsWords, counted, formatSeconds, formatTokens } from '../report/format.ts';
import { landedChanges } from '../report/inbox/changes.ts';
import { type ReadShare, readShareOf } from '../report/inbox/read-share.ts';
import { type Period, periodOf } from '../report/stats/period.ts';
import { trendRow } from '../report/stats/ratchets.ts';
import type { Rate } from '../report/stats/rates.ts';
import * as words from '../report/stats/sentences.ts';
import { type Stats, statsOf } from '../report/stats/stats.ts';
import type { Options } from './options.ts';
import { localMinute, print, printJson, printTable } from './output.ts';
import { readProject, warnOfUnreadable } from './read-project.ts';

/** A sentence, or a table. */
type Part = string | string[][];

export async function main(_args: string[], options: Options & { since?: string; until?: string }): Promise<number> {
  const period = periodOf(options, Date.now());
  const { project, statuses } = await readProject(options.C);
  const stats = statsOf(project.logs.attempts.read(), period, project.logs.journalEntries('spent'));
  const readShare = async (): Promise<ReadShare> =>
    readShareOf(project.git, project.targetRef, await landedChanges(project, statuses));

  if (options.json) {
    const [since, until] = [period.since, period.until].map((time) => (time === undefined ? null : new Date(time)));
    printJson({ since, until, ...stats, reading: await readShare() });
  } else {
    printStats(stats, period);
    // Last, since blaming many files takes a while.
    print(`\nHow much you have read\n  ${words.readShareInWords(await readShare())}`);
  }
  warnOfUnreadable(project.logs);
  return 0;
}

function printStats(stats: Stats, period: Period): void {
  const { total, tasks } = stats;
  const when = Object.entries(period)
    .map(([end, time]) => (time === undefined ? '' : ` ${end} ${localMinute(time)}`))
    .join('');
  const rebuilds = stats.rebuilds > 0 ? ` Proposals were rebuilt ${counted(stats.rebuilds, 'time')}.` : '';
  if (total.attempts === 0) {
    print(`There are no attempts${when}.${rebuilds}`);
    if (total.cost !== null) print(`\nCost\n  ${words.costInWords(stats)}`);
    return;
  }
  const ends = words
    .outcomesOf({ ...stats, rebuilds: 0 })
    .map(words.formatCount)
    .join(', ');
  print(`${counted(total.attempts, 'attempt')} on ${counted(tasks, 'task')}${when}: ${ends}.${rebuilds}`);
  for (const [heading, parts] of Object.entries(sectionsOf(stats))) {
    const filled = parts.filter((part) => part.length > 0);
    if (filled.length > 0) print(`\n${heading}`);
    for (const part of filled) {
      if (typeof part === 'string') print(`  ${part}`);
      else printTable(part.map((row) => ['', ...row]));
    }
  }
}

function sectionsOf(stats: Stats): Record<string, Part[]> {
  const { agents, phases, failures, faults, total } = stats;
  const allPhases = phases.reduce((sum, { seconds }) => sum + seconds, 0);
  const { user, agent, approved } = stats.tests_by;
  const authors = Object.entries({ you: user, 'an agent': agent, 'an agent, approved first': approved });
  const byAuthor = agent.tries + approved.tries > 0 ? authors.map(([name, rate]) => rateRow(name, rate)) : [];
  return {
    'Merge rate': [words.namedTries(stats).map(([name, rate]) => rateRow(name, rate))],
    'Pass rate, by who wrote the tests': [byAuthor],
    'Agents, compared on first attempts that were assigned at random': [
      agents.ranking.map((rate) => rateRow(rate.agent, rate)),
      agents.conclusion,
      words.weightingInWords(stats),
      agents.left_out > 0
        ? `Not compared: ${counted(agents.left_out, 'first attempt')} that did not go to one agent picked at random.`
        : '',
    ],
    Failures: [failures.map(({ reason, count }) => [codeAsWords(reason), String(count)])],
    'Caught by the clean run': [words.cleanRunInWords(stats)],
    Ratchets: [stats.ratchets.map(trendRow)],
    Time: [
      phases.map(({ phase, seconds, median }) => [
        codeAsWords(phase),
        formatSeconds(seconds),
        words.percent(seconds / (allPhases || 1)).padStart(4),
        `median ${formatSeconds(median)}`,
      ]),
    ],
    Cost: [words.costInWords(stats), total.tokens ? `Tokens, as far as reported: ${formatTokens(total.tokens)}.` : ''],
    'Faults (no task or agent is blamed for these)': [
      faults.map(({ reason, count, seconds }) => [
        codeAsWords(reason),
        String(count),
        `took ${formatSeconds(seconds)}`,
      ]),
    ],
  };
}

function rateRow(name: string, { tries, successes, rate, interval }: Rate): string[] {
  if (rate === null || !interval) return [name, '   -', 'none', ''];
  const range = interval.map(words.percent).join(' to ');
  return [name, words.percent(rate).padStart(4), `${successes} of ${tries}`, `(95% interval: ${range})`];
}
