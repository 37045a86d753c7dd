// What the verbs of a sentence act on, as opposed to where. "Remove the URL from the docs" removes a URL.

export interface VerbObject {
  /** Its last word but for the kind: `docs` for "the old docs folder". */
  name: string;
  /** The word that says what kind of thing it is, such as `folder` or `script`. */
  kind?: string;
  /** Where the sentence says that it is: "README.md" for "Replace docs/ in README.md". */
  place?: string;
}

export const locative = String.raw`(?<![\w./-])(?:(?<!check )in(?! favou?r| order)|from|inside|within|under|below|across|throughout)(?=\s)`;
const clauseEnd = /[;!?]|[.:](?=\s|$)|\s[-–—*]+\s|\s(?:which|that|as|since|because|so|but|if|when|now|then)\s/;
const phraseEnd =
  /\s(?:in|into|to|with|without|by|for|of|on|at|from|inside|within|under|below|across|throughout|through|over|around|about|via|outside|except|before|after|among|between)\s/;

export const folderKind = /^(?:folders?|director(?:y|ies)|dirs?|tree|package|module|files)$/;
const fileKind = /^(?:file|script|helper|class|function|command|plugin|page|example|tests?|config|workflow)s?$/;
const filler = /^(?:entirely|completely|altogether|too|again|up|out|away|#\d+)$/;
const article = /^(?:the|an?|its|their|our|all|both)$/;
/** As in "the URL beside the docs" and "code duplicating docs". */
const secondPhrase = /\b(?!(?:all|both|the|an?) )\w+ (?:the|an?|\w{2,}ing) /;

/** "Everything in docs" is docs, unless the sentence goes on to say which. */
const wholeOf = /^\s*(?:everything|(?:all (?:the )?|the |every )(?:files?|contents?)) (?:in|under|of|from) (?=\S+\s*$)/;
const listStart = /^\s*(?:these|the following|(?:[\w-]+ ){0,3}(?:files|folders|directories))\s*:/;
const spent = '(?:is|are) (?:now )?(?:unused|obsolete|dead|(?:no longer|not) (?:used|needed))';
const passive = '(?:(?:should|must|can|may|will|needs? to) be|is|are|was|were|ha(?:s|ve) been)';

/** `sentence` is in lower case, and `verbs` matches the stems of verbs. */
export function objectsOf(sentence: string, verbs: RegExp): VerbObject[] {
  const text = sentence.replace(/\([^()]*\)|[`"“”]|(?<!\w)'|'(?!\w)/g, '').replace(/[ \t]+/g, ' ');
  const verb = String.raw`(?<![\w./-]|\b(?:the|an?) )(?:${verbs.source})(?:[a-z]?(?:ed|ing|en)|e?[sd]?|(?:al|ion) of)(?![\w/-]|\.\w)`;
  const [, subject] =
    new RegExp(String.raw`^(.{1,200}?) (?:${passive} ${verb}|${spent}\b.{0,200}${verb} (?:it|them)\b)`).exec(text) ??
    [];
  const [, opening] = new RegExp(`^ ?${locative}([^,]*),`).exec(text) ?? [];
  const phrases = text
    .split(new RegExp(verb))
    .slice(1)
    .flatMap((rest) => (listStart.test(rest) ? rest.replace(listStart, '').split(/\n ?(?:[-*]|\d+\.) /) : rest));
  return [subject ?? '', ...phrases].flatMap((phrase) => objectsIn(phrase, opening));
}

/** Those that a phrase starts with: "a.js, b.js and the docs". */
function objectsIn(phrase: string, opening?: string): VerbObject[] {
  const [clause = ''] = phrase
    .replace(/[.!]\s*$/, '')
    .replace(wholeOf, '')
    .split(clauseEnd);
  const [list = ''] = clause.split(phraseEnd);
  const place = clause.split(new RegExp(locative))[1]?.split(phraseEnd)[0] ?? opening;
  const objects: VerbObject[] = [];
  for (const [at, item] of list.split(/,|\s(?:and|or|&)\s/).entries()) {
    const words = item.split(/\s+/).filter((word) => word && !filler.test(word));
    const last = words.at(-1) ?? '';
    const kind = words.length > 1 && (folderKind.test(last) || fileKind.test(last)) ? words.pop() : undefined;
    // "… and update the docs" has a verb of its own.
    if (at > 0 && words.length > 1 && !article.test(words[0] ?? '')) break;
    // A line break may end a sentence.
    if (/\S\s*\n\s*\S/.test(item) || secondPhrase.test(words.join(' '))) break;
    objects.push({ name: words.at(-1) ?? '', kind, place });
    // In "the old tests", the kind may be the name.
    if (kind) objects.push({ name: kind, place });
  }
  return objects;
}
