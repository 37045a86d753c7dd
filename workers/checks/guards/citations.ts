import { posix } from 'node:path';
import { textsOf } from '../../git/blobs.ts';
import { readablePath } from '../../git/paths.ts';
import type { Stores } from '../../git/stores.ts';
import { entriesOf, modes, type TreeEntry } from '../../git/trees.ts';
import { languageOf } from '../../lib/source-files.ts';
import { isGenerated } from './generated.ts';

/** A path, with `[id]` and `(group)` folders too, then a line or a range of lines. */
const citation =
  /(?<![\p{L}\p{N}_.@~+$/\\:-])((?:[\p{L}\p{N}_.@~+$/-]|\[[\w.]+\](?=[/.])|\([\w-]+\)(?=\/))+):(\d+)(?:[-–](\d+))?(?!\w|\.\d)/gu;

/** Only source files and these make `name:number` a citation, which keeps out hosts, times and image tags. */
const otherFile =
  /(?:\.(?:pyi|mod|gradle|sql|html|s?css|jsonc?|ya?ml|toml|ini|cfg|xml|proto|tf|mdx?|rst|txt)|(?:^|\/)(?:Makefile|Dockerfile))$/;

/** Citations if the tree has such a file, and otherwise something else. */
const lookalikes = {
  productAndVersion: /^(?:node|next|nuxt|vue|express|three)\.js:/i,
  hostAndPort: /^[^/]+\.(?:rs|sh|py|md|cc|tf|pl|pm|ml|mm):(?:80|443|\d{4,5})$/,
  registryOrModule: /^[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|io|dev|in)\//,
};

interface Citation {
  text: string;
  path: string;
  lines: number[];
}

/** Each `path:line` in `words` that names no file of `tree`, or a line that the file does not have. As written. */
export async function falseCitations(
  stores: Stores,
  tree: string,
  words: string,
  workspacePath: string,
): Promise<string[]> {
  const citations = citationsIn(words, workspacePath);
  if (citations.length === 0) return [];
  const entries = (await entriesOf(stores.private, tree)).map((entry) => ({
    ...entry,
    path: readablePath(entry.path),
  }));
  const cited = citations.map((each) => ({ ...each, files: filesMeant(each.path, entries) }));
  const texts = await textsOf(
    stores.private,
    cited.flatMap(({ files }) => files.map(({ id }) => id)),
  );
  const untrue = cited.filter(({ text, path, lines, files }) => {
    if (files.length === 0) return !isGenerated(path) && !Object.values(lookalikes).some((shape) => shape.test(text));
    return !files.some(({ mode, id }) => {
      // What is behind a link or in a submodule cannot be counted here.
      if (mode === modes.link || mode === modes.submodule) return true;
      const length = (texts.get(id) ?? '').replace(/\n$/, '').split('\n').length;
      return lines.every((line) => line >= 1 && line <= length);
    });
  });
  return [...new Set(untrue.map(({ text }) => text))];
}

function citationsIn(words: string, workspacePath: string): Citation[] {
  const prose = words.replaceAll('file://', '').replace(/:\/\/\S+/g, '');
  const inside = posix.join(workspacePath, '/');
  return [...prose.matchAll(citation)].flatMap(([text, written = '', first, last]) => {
    const path = posix.normalize(written.startsWith(inside) ? written.slice(inside.length) : written);
    const elsewhere = /^(?:\/|~|\$|\.\.)|(?:^|\/)(?:node_modules|site-packages)\//.test(path);
    return elsewhere || !(languageOf(path) || otherFile.test(path))
      ? []
      : [{ text, path, lines: [Number(first), Number(last ?? first)] }];
  });
}

/** People shorten paths from the left, and a name with a space is seen here only from its last word. */
function filesMeant(path: string, entries: TreeEntry[]): TreeEntry[] {
  const exact = entries.filter((entry) => entry.path === path || path.startsWith(`${entry.path}/`));
  if (exact.length > 0 && path.includes('/')) return exact;
  return [...exact, ...entries.filter((entry) => entry.path.endsWith(`/${path}`) || entry.path.endsWith(` ${path}`))];
}
