// Which findings are worth a second call. This costs nothing.
import { posix } from 'node:path';
import type { Finding, RefutedClaim } from '../../protocol/review.ts';
import type { Claim } from './answers.ts';

/** What fills a field that the model had nothing for. "None" and "null" are values. */
const blank = /^(|n\/a|unknown|tbd|\?+|\.{3}|…)$/i;

/** A claim with a scenario, about a file of the work. */
interface KeptClaim {
  claim: Claim;
  finding: Finding;
  blob: string;
}

interface Filtered {
  /** The serious ones first. */
  kept: KeptClaim[];
  dropped: { claim: Claim; why: string }[];
}

/** Those whose file has not changed since. `blobs` holds the id of each file of the work, by path. */
export function stillRefuted(refuted: RefutedClaim[], blobs: Map<string, string>): RefutedClaim[] {
  return refuted.filter(({ path, blob }) => blobs.get(path) === blob);
}

/** `root` is the workspace as the reviewer's tools see it. */
export function filterClaims(
  claims: Claim[],
  blobs: Map<string, string>,
  refuted: RefutedClaim[],
  root: string,
): Filtered {
  const known = new Map(refuted.map((each) => [keyOf(each), 'it was refuted before']));
  const filtered: Filtered = { kept: [], dropped: [] };
  for (const given of claims.toSorted((a, b) => Number(b.serious) - Number(a.serious))) {
    const claim = { ...given, path: posix.relative(root, posix.resolve(root, given.path)) };
    const blob = blobs.get(claim.path);
    const scenario = scenarioOf(claim);
    const repeat = known.get(keyOf(claim));
    if (!scenario) filtered.dropped.push({ claim, why: 'it has no concrete scenario' });
    else if (!blob) filtered.dropped.push({ claim, why: 'there is no such file' });
    else if (repeat) filtered.dropped.push({ claim, why: repeat });
    else {
      known.set(keyOf(claim), 'it was said twice');
      filtered.kept.push({
        claim,
        blob,
        finding: { path: claim.path, line: claim.line, claim: claim.claim, scenario },
      });
    }
  }
  return filtered;
}

function scenarioOf({ scenario }: Claim): string | undefined {
  if (!scenario) return undefined;
  const { input, expected, actual } = scenario;
  if (expected === actual || [input, expected, actual].some((part) => blank.test(part))) return undefined;
  return `${input}: expected ${expected}, but got ${actual}`;
}

function keyOf({ path, claim }: { path: string; claim: string }): string {
  return `${path}\0${claim.toLowerCase().replace(/`|\.$/g, '')}`;
}
