// A task's title: the one that its author wrote, or else one taken from the spec.
import { plainText } from '../../workers/lib/text.ts';
import type { Task } from './task.ts';

/** Between two lines of `---` or `+++`, starting with a key. */
const frontMatter = /^(---|\+\+\+)[ \t]*\n(?:\s*["'#\w][^\n]*[:=][\s\S]*?\n)?(?:\1|\.\.\.)[ \t]*(?:\n|$)/;

/** Comments, fenced code, rules and the underlines of headings. */
const notProse = /<!--[\s\S]*?-->|^ *(```|~~~)[\s\S]*?^ *\1.*|^ *[-=*_]{3,} *$/gm;

/** As an issue template has them: they name a section, not the task. */
const sectionName =
  /^(?:task|spec|summary|description|problem|goal|context|background|overview|what|why|(?:describe the )?bug)\W*$/i;

/** What a title never ends inside of. */
const enclosed = /`[^`]*`|"[^"]*"|“[^”]*”|\([^()]*\)|\[[^[\]]*\]|\{[^{}]*\}/g;
const sentenceEnd = /(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs|cf|etc|approx)\.)\s|(?<=[。！？])/gi;

/** What follows one of these adds to a statement that is complete without it. A bare comma may be part of a list. */
const phraseEnd =
  /[;:] | [-–—]+ |—|, (?=(?:so|but|which|where|as|since|like|such as|for example|e\.g\.|i\.e\.|and then)\W)|,? (?=(?:so that|because|instead of|rather than) )/g;
const fewestWords = 3;

/** The spec without terminal escapes or front matter. */
export function plainSpec(spec: string): string {
  return plainText(spec).trim().replace(frontMatter, '').trim();
}

/** Its `title`, or else the whole first sentence of its spec. */
export function titleOf({ title, spec }: Pick<Task, 'title' | 'spec'>): string {
  return title === undefined ? firstSentence(spec) : plainText(title);
}

/** As much of a sentence as fits in `width`, ending where a phrase does. If no phrase fits, the first one, whole. */
export function wholePhrases(sentence: string, width: number): string {
  const beginnings = [...placesOf(phraseEnd, sentence).map((end) => sentence.slice(0, end)), sentence].filter(
    (text) => text.split(' ').length >= fewestWords,
  );
  return beginnings.findLast((text) => text.length <= width) ?? beginnings[0] ?? sentence;
}

/** Empty for a spec with no prose. */
function firstSentence(spec: string): string {
  const opening = plainSpec(spec)
    .replace(notProse, '\n')
    // A heading or an item of a list stands apart from the lines around it.
    .replace(/^ *#+ +(.*)/gm, '\n$1\n')
    .replace(/^ *(?:[-*+]|\d+[.)]) +(?:\[[ x]\] +)?/gm, '\n')
    .split(/\n\s*\n/)
    .map((paragraph) => paragraph.replace(/\s+/g, ' ').trim())
    .map((paragraph) => paragraph.replace(/^\*\*([^*]+)\*\*$/, '$1'))
    .find((paragraph) => paragraph !== '' && !sectionName.test(paragraph));
  return opening?.slice(0, placesOf(sentenceEnd, opening)[0]) ?? '';
}

/** Where `pattern` matches outside quotes, code and brackets. */
function placesOf(pattern: RegExp, text: string): number[] {
  const masked = text.replace(enclosed, (part) => '_'.repeat(part.length));
  return [...masked.matchAll(pattern)].map(({ index }) => index);
}
