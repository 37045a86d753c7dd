// That new code repeats old code is an opinion. Code can only check that it points at a change and at a real symbol.
import { posix } from 'node:path';
import { describeSymbol, type ExistingSymbol } from '../../agents/search/existing-symbols.ts';
import { isPresent } from '../../git/blobs.ts';
import { readablePath } from '../../git/paths.ts';
import { changesBetween } from '../../git/trees.ts';
import type { Finding } from '../../protocol/review.ts';
import type { Repeat } from './answers.ts';
import type { ReviewRequest } from './request.ts';

/** At most one for each symbol. `root` is the workspace as the reviewer's tools see it. */
export async function repeatFindings(
  { stores, from, to }: ReviewRequest,
  repeats: Repeat[],
  existing: ExistingSymbol[],
  root: string,
): Promise<Finding[]> {
  if (repeats.length === 0) return [];
  const changes = await changesBetween(stores.private, from, to);
  const changed = new Set(changes.filter(({ after }) => isPresent(after)).map(({ path }) => readablePath(path)));
  const findings = new Map<ExistingSymbol, Finding>();
  for (const repeat of repeats) {
    const path = posix.relative(root, posix.resolve(root, repeat.path));
    const symbol = existing.find((each) => [describeSymbol(each), each.name].includes(repeat.existing));
    if (!symbol || !changed.has(path) || findings.has(symbol)) continue;
    findings.set(symbol, {
      path,
      line: repeat.line,
      claim: `It may repeat ${describeSymbol(symbol)}.`,
      scenario: "That is the reviewer's opinion, which no command can check.",
    });
  }
  return [...findings.values()];
}
