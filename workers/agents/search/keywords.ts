/** One word of prose, or one part of a name such as `parseHTTPDate` or `parse_date`. */
const word = /\p{Lu}?[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{M}\p{N}]*|\p{Lu}[\p{Lu}\p{N}]*(?!\p{Ll})/gu;

/** A shorter word is inside too many others, and a longer one is data. */
const length = { least: 3, most: 40 };

/** Only ever cut off, so that a stem can be searched for as it stands. */
const ending = /(?<=...)(ie[sd]|ing|e[sd]?|y|(?<!s)s)$/;

/** What any spec says, whatever it is about. */
const filler = new Set(
  `about add after all already also and any are because been before both but can change could create does doesn each else
  every fix for from function get give has have how instead into its just keep like make may more must need new not now
  one only other our out return same should some still such test than that the their them then there these they this
  those too use used uses using was way were what when where which while who will with without would write you your`
    .split(/\s+/)
    .map(stemOf),
);

/** The stems of the words that say what a text is about, once each, in order. "Accented" and `stripAccents` share one. */
export function keywordsOf(text: string): string[] {
  const words = (text.match(word) ?? []).filter((each) => each.length >= length.least && each.length <= length.most);
  return [...new Set(words.map(stemOf))].filter((stem) => !filler.has(stem));
}

function stemOf(each: string): string {
  return each.toLowerCase().replace(ending, '');
}
