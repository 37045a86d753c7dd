import { groupBy } from '../../../workers/lib/collections.ts';
import { succeeded } from '../../log/attempt-line.ts';
import { countsOf, effectiveCounts, fisherExact, holmCorrected, type Rate, rateOf } from './rates.ts';
import type { Try } from './tries.ts';

export interface Comparison {
  /** Highest rate first. `tries` and `successes` are as counted; `rate` and `interval` are weighted. */
  ranking: (Rate & { agent: string })[];
  /** Whether the weights of the draw changed, so that a rate need not be its successes over its tries. */
  weighted: boolean;
  /** The pairs that the data can tell apart. `p` is corrected for the number of pairs. */
  differences: { better: string; worse: string; p: number }[];
  /** First tries that were pinned, fell back to another agent, were shared between agents, or had candidates. */
  left_out: number;
  conclusion: string;
}

/** A first try by an agent that was drawn at random. */
export interface Draw {
  agent: string;
  success: boolean;
  started: string;
  /** Of that draw, if it was adaptive. */
  probability?: number;
}

/** How often equal agents may be called different, however many there are. */
const significanceLevel = 0.05;

/** Only a random draw gives each agent tasks that are alike, and only on a first try: retries are the hard ones. */
export function compareAgents(tries: readonly Try[]): Comparison {
  const firsts = tries.filter(({ kind }) => kind === 'first');
  const draws = firsts.flatMap((each) => drawOf(each) ?? []);
  const byWeight = draws.filter(({ probability }) => probability === undefined).length;
  const samples = [...groupBy(draws, ({ agent }) => agent)]
    .map(([agent, own]) => ({ agent, own, fair: weightedRate(own, byWeight) }))
    .sort((a, b) => (b.fair.rate ?? 0) - (a.fair.rate ?? 0) || b.own.length - a.own.length);
  const pairs = samples.flatMap((a, index) =>
    samples.slice(index + 1).map((b) => ({ better: a.agent, worse: b.agent, p: fisherExact(a.fair, b.fair) })),
  );
  const ranking = samples.map(({ agent, own, fair }) => ({
    agent,
    ...fair,
    ...countsOf(own.map(({ success }) => success)),
  }));
  const differences = holmCorrected(pairs).filter(({ p }) => p < significanceLevel);
  const conclusion = conclude(ranking.length, pairs.length, differences);
  const weighted = byWeight < draws.length;
  return { ranking, weighted, differences, left_out: firsts.length - draws.length, conclusion };
}

/**
 * A try that an agent had one chance in ten of getting stands for ten. Every agent is thus judged on all weeks
 * alike, whichever was in favour when the tasks were easy. `byWeight` counts all agents' tries with no logged chance.
 */
function weightedRate(own: Draw[], byWeight: number): Rate {
  const share = own.filter(({ probability }) => probability === undefined).length / byWeight;
  return rateOf(effectiveCounts(own.map(({ success, probability = share }) => ({ success, weight: 1 / probability }))));
}

export function drawOf({ lines, result }: Try): Draw | undefined {
  // Candidates are no independent draws, and only their winner is put through the clean run.
  if (lines.some((line) => line.candidate)) return undefined;
  // An attempt that was cut off before it left any work has no part in the result.
  const parts = lines.filter((line) => line === result || line.commit !== null || line.escalated_from);
  const handover = parts.findIndex((line) => line.escalated_from);
  const authors = (handover < 0 ? parts : parts.slice(0, handover + 1)).map((line) => line.escalated_from ?? line);
  const [drawn] = authors;
  if (!drawn?.agent || drawn.assigned !== 'random' || authors.some(({ agent }) => agent !== drawn.agent))
    return undefined;
  const { started, probability } = parts[0] ?? result;
  return { agent: drawn.agent, success: handover < 0 && succeeded(result), started, probability };
}

function conclude(agents: number, pairs: number, differences: Comparison['differences']): string {
  if (agents === 0) return 'No first attempt was assigned at random, so there is nothing to compare.';
  if (agents === 1) return 'Only one agent has been picked at random, so there is nothing to compare.';
  if (differences.length === 0) return 'The data cannot tell these agents apart: the differences could be chance.';
  const list = new Intl.ListFormat('en-GB');
  const found = [...groupBy(differences, ({ better }) => better)].map(
    ([better, own]) => `${better} merges more often than ${list.format(own.map(({ worse }) => worse))}.`,
  );
  return [...found, ...(differences.length < pairs ? ['The data cannot tell any other pair apart.'] : [])].join(' ');
}
