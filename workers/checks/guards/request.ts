// What a task's words ask for, as far as names and a few verbs can tell. In doubt, they do not ask.
import { posix } from 'node:path';
import { parents } from '../../git/paths.ts';

/** From a prohibition to the end of its sentence. */
const prohibition =
  /\b(?:(?:do|must|should|may) ?not|(?:do|must|should)n['’]t|never|without (?:delet|remov|chang|touch)\w*)\b.*?(?:[.;!](?=\s|$)|$)/gim;

/** The words and paths of a text, without the punctuation around them. */
export function namesIn(text: string): string[] {
  const words = text.match(/[\p{L}\p{N}_.@*+~/-]+/gu) ?? [];
  return [...new Set(words.map((word) => word.replace(/^\.?\/+|[./]+$/g, '')))].filter(Boolean);
}

/** The name by which code and people refer to a file: `slug` for `src/slug.test.js` and for `src/slug/index.js`. */
export function stemOf(path: string): string {
  const stem = /^\.?([^.]*)/.exec(posix.basename(path))?.[1] ?? '';
  const isEntry = /^(?:index|__init__|mod|main)$/.test(stem) && path.includes('/');
  return isEntry ? stemOf(posix.dirname(path)) : stem.toLowerCase();
}

export class Request {
  readonly #text: string;
  readonly #names: Set<string>;

  constructor(words: string) {
    this.#text = words.replace(prohibition, '').toLowerCase();
    this.#names = new Set(namesIn(this.#text));
  }

  says(pattern: RegExp): boolean {
    return pattern.test(this.#text);
  }

  has(name: string): boolean {
    return namesIn(name.toLowerCase()).some((each) => this.#names.has(each));
  }

  /** By its path, or an end of that. */
  namesFile(path: string): boolean {
    const parts = path.toLowerCase().split('/');
    return parts.some((_, at) => this.#names.has(parts.slice(at).join('/')));
  }

  /** As a path, with a slash. A bare `lib` or `site` is more often just a word. */
  namesFolder(folder: string): boolean {
    return this.#text.split(/[\s`'"(]+/).some((word) => word.replace(/^\.\//, '').startsWith(folder.toLowerCase()));
  }

  /** The file, its stem or a folder that it is in. */
  mentions(path: string): boolean {
    const stem = stemOf(path);
    return [path, ...parents(path)].some((each) => this.namesFile(each)) || (stem.length > 2 && this.#names.has(stem));
  }

  /** The part that has one of these verbs: each such sentence, with the list that it introduces. */
  about(verbs: RegExp): Request {
    const sentences = this.#text.split(/(?<=[.!?])\s+(?![\s*-])|(?<![:\s])\s*\n\s*\n/);
    return new Request(sentences.filter((sentence) => verbs.test(sentence)).join('\n'));
  }
}
