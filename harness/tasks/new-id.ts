// Ids for the tasks that `add` and `import` write: enough to know a task by, and short enough to type.
import { titleOf } from './title.ts';

const longestId = 24;

/** Words that any task might have. */
const fillers = new Set(
  `a an the this that these those it its i we our you your they their them there some any all each every
  to of in on at by for from with into as and or but so if when then than which also just please
  is are be been was were has have do does should must can could will would shall may need needs want
  add make let ensure implement create new function method`.split(/\s+/),
);

/** From the spec's telling words, with a number if that id is taken. */
export function idFor(spec: string, isTaken: (id: string) => boolean): string {
  let id = stemOf(spec, longestId);
  for (let number = 2; isTaken(id); number += 1) id = `${stemOf(spec, longestId)}-${number}`;
  return id;
}

/** For a backlog's item, which `hash` tells from others with a like title. */
export function idForItem(title: string, hash: string): string {
  return `${stemOf(title, longestId - hash.length - 1)}-${hash}`;
}

/** However the words of the id were chosen. The hash is short, so among many items it cannot decide alone. */
export function isIdOfItem(id: string, title: string, hash: string): boolean {
  return id.endsWith(`-${hash}`) && [...wordsOf(title), 'task'].some((word) => word.startsWith(id.split('-')[0] ?? id));
}

function stemOf(spec: string, width: number): string {
  // Of a path, only the file's name tells.
  const sentence = (titleOf({ spec }) || spec).replace(/(?<![\w./-])(?:[\w.-]+\/)+([\w-]+)\.[a-z]{1,4}\b/g, '$1');
  const words = [...new Set(wordsOf(sentence))];
  const telling = words.filter((word) => !fillers.has(word));
  const [first = 'task', ...rest] = telling.length > 0 ? telling : words;
  let stem = first.slice(0, width);
  for (const word of rest) {
    if (stem.length + 1 + word.length > width) break;
    stem += `-${word}`;
  }
  return stem;
}

function wordsOf(text: string): string[] {
  const plain = text.normalize('NFKD').replace(/\p{M}|['’]/gu, '');
  return plain.toLowerCase().match(/[a-z\d]+/g) ?? [];
}
