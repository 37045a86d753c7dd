// Which part of a spec a failed hidden case is about. Only the spec's own words come out, so no input of a case can.

const mostParts = 3;
const common = new Set(
  'the and not for with that should must test when then also are its has into from give return'.split(' '),
);

function wordsIn(text: string): Set<string> {
  const words =
    text
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
      .toLowerCase()
      .match(/[\p{L}\d]{3,}/gu) ?? [];
  const stems = words.map((word) => word.replace(/(?<=...)(?:ing|ed|s)$/, ''));
  return new Set(stems.filter((stem) => !common.has(stem)).map((stem) => stem.replace(/(?<=...)e$/, '')));
}

/** The texts that share most with `words`. A word counts for less the more of them have it. None, if none stands out. */
function closest(texts: string[], words: Set<string>): string[] {
  const all = texts.map(wordsIn);
  const weight = (word: string): number => 1 / all.filter((own) => own.has(word)).length;
  const scores = all.map((own) => [...own].reduce((sum, word) => sum + (words.has(word) ? weight(word) : 0), 0));
  const best = Math.max(0, ...scores);
  const found = texts.filter((_, at) => best > 0 && scores[at] === best);
  return found.length < texts.length || found.length === 1 ? found : [];
}

/** `failed` are the names of tests. A name may be no more than an input, and then the draft's `cases` say what it is for. */
export function partsOfSpec(spec: string, failed: string[], cases: string[]): string[] {
  const clauses = spec
    .split(/(?<=[.!?;,])\s+(?![^(\n]*\))|\s+(?=(?:and|but)\s)|\n\s*(?:[-*]|\d+\.)\s|\n\s*\n/)
    .map((clause) =>
      clause
        .replace(/\s+/g, ' ')
        .replace(/^ ?(?:and|but) |[.;, ]+$/g, '')
        .trim(),
    )
    .filter(Boolean);
  const parts = failed.flatMap((name) => {
    const words = wordsIn(name.replace(/^\S+\.\w+(?: > |::)/, ''));
    const direct = closest(clauses, words);
    return direct.length > 0 ? direct : closest(clauses, wordsIn(closest(cases, words).join(' ')));
  });
  return [...new Set(parts)].slice(0, mostParts);
}
