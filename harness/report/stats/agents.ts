import { chanceOfGap, corrected, type Rate, rateOf } from './rates.ts';
import { grouped, succeeded, type Try } from './tries.ts';

export interface Comparison {
  /** Highest rate first. */
  ranking: (Rate & { agent: string })[];
  /** The pairs that the data can tell apart. `p` is corrected for the number of pairs. */
  differences: { better: string; worse: string; p: number }[];
  /** First tries that were pinned, fell back to another agent, or were shared between agents. */
  left_out: number;
  conclusion: string;
}

/** How often equal agents may be called different, however many there are. */
const falseAlarms = 0.05;

/** Only a random draw gives each agent tasks that are alike, and only on a first try: retries are the hard ones. */
export function compareAgents(tries: readonly Try[]): Comparison {
  const firsts = tries.filter(({ kind }) => kind === 'first');
  const trials = firsts.flatMap((each) => trialOf(each) ?? []);
  const ranking = [...grouped(trials, ({ agent }) => agent)]
    .map(([agent, own]) => ({ agent, ...rateOf(own.map(({ success }) => success)) }))
    .sort((a, b) => (b.rate ?? 0) - (a.rate ?? 0) || b.tries - a.tries);
  const pairs = ranking.flatMap((a, index) =>
    ranking.slice(index + 1).map((b) => ({ better: a.agent, worse: b.agent, p: chanceOfGap(a, b) })),
  );
  const differences = corrected(pairs).filter(({ p }) => p < falseAlarms);
  const conclusion = conclude(ranking.length, pairs.length, differences);
  return { ranking, differences, left_out: firsts.length - trials.length, conclusion };
}

function trialOf({ lines, verdict }: Try): { agent: string; success: boolean } | undefined {
  // An attempt that was cut off before it left any work has no part in the result.
  const parts = lines.filter((line) => line === verdict || line.commit !== null || line.escalated_from);
  const handover = parts.findIndex((line) => line.escalated_from);
  const authors = (handover < 0 ? parts : parts.slice(0, handover + 1)).map((line) => line.escalated_from ?? line);
  const [drawn] = authors;
  if (!drawn?.agent || drawn.assigned !== 'random' || authors.some(({ agent }) => agent !== drawn.agent))
    return undefined;
  return { agent: drawn.agent, success: handover < 0 && succeeded(verdict) };
}

function conclude(agents: number, pairs: number, differences: Comparison['differences']): string {
  if (agents === 0) return 'No first try was assigned at random, so there is nothing to compare.';
  if (agents === 1) return 'Only one agent has been drawn, so there is nothing to compare it with.';
  if (differences.length === 0) return 'The data cannot tell these agents apart: gaps like these could well be chance.';
  const list = new Intl.ListFormat('en-GB');
  const found = [...grouped(differences, ({ better }) => better)].map(
    ([better, own]) => `${better} merges more often than ${list.format(own.map(({ worse }) => worse))}.`,
  );
  return [...found, ...(differences.length < pairs ? ['The data cannot tell any other pair apart.'] : [])].join(' ');
}
