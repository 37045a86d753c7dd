// What a task's words ask for, as far as names and a few verbs can tell. In doubt, they do not ask.
import { posix } from 'node:path';
import { parents } from '../../git/paths.ts';
import { folderKind, locative, objectsOf } from './verb-objects.ts';

/** From a prohibition to the end of its sentence. */
const prohibition =
  /\b(?:(?:do|must|should|may) ?not|(?:do|must|should)n['’]t|never|without (?:delet|remov|chang|touch)\w*)\b.*?(?:[.;!](?=\s|$)|$)/gim;

const wholeProject = /^\s*(?:the |this |our )?(?:repo|repository|project|codebase|tree|root|git)\W*$/;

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

  /** As `namesFolder`, but not on the way to something inside it. */
  namesWholeFolder(folder: string): boolean {
    const words = this.#text.split(/[\s`'"()]+/);
    return words.some((word) => word.replace(/^\.\/|\*.*|[.,:;]$/g, '') === folder.toLowerCase());
  }

  /** By its path or its stem. The stem of `docs/index.md` names a folder, so it does not count. */
  mentions(path: string): boolean {
    const stem = stemOf(path);
    return this.namesFile(path) || (stem.length > 2 && this.#names.has(stem) && stem !== stemOf(posix.dirname(path)));
  }

  /** The file, or a folder that it is in, if only as a place. */
  mentionsPlaceOf(path: string): boolean {
    return this.mentions(path) || parents(path).some((folder) => this.namesFile(folder));
  }

  /** The part that has one of these verbs: each such sentence, with the list that it introduces. */
  about(verbs: RegExp): Request {
    return new Request(this.#sentencesWith(verbs).join('\n'));
  }

  /** As `about`, less the places: of "Remove the key from .env", `.env` is not left. */
  aboutWhat(verbs: RegExp): Request {
    const place = new RegExp(String.raw`(?:${locative}|\s(?:in)?to\s).*?(?=${verbs.source}|[:;]\s|$)`, 'gs');
    const sentences = this.#sentencesWith(verbs);
    return new Request(sentences.map((sentence) => sentence.replace(place, ' ')).join('\n'));
  }

  /** Tells whether one of these verbs acts on a file itself, or on the whole of a folder that it is in. */
  targetsOf(verbs: RegExp): (path: string) => boolean {
    const objects = this.#sentencesWith(verbs).flatMap((sentence) => objectsOf(sentence, verbs));
    const tests = objects.map(({ name, kind, place }) => {
      const [what, where] = [new Request(name), new Request(place ?? '')];
      const isAnywhere = place === undefined || where.says(wholeProject);
      const isPath = kind !== undefined || /[./]/.test(name);
      const mayBeFolder = kind === undefined || folderKind.test(kind);
      // "Remove docs/ from the package" and "Remove examples from the docs" remove no file.
      return (path: string) =>
        (isAnywhere || (isPath && parents(path).some((folder) => where.namesFile(folder)))) &&
        (mayBeFolder ? what.mentionsPlaceOf(path) : what.mentions(path));
    });
    return (path) => tests.some((isTarget) => isTarget(path));
  }

  #sentencesWith(verbs: RegExp): string[] {
    return this.#text.split(/(?<=[.!?])\s+(?![\s*-])|(?<![:\s])\s*\n\s*\n/).filter((sentence) => verbs.test(sentence));
  }
}
