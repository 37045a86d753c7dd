/** An address, a variable, a glob or a placeholder. */
const notLiteral = /:\/\/|[$~*?{<\\]/;

/** The words of a spec or a command that could be paths in the repository: those with a slash or an extension. */
export function pathsMentioned(text: string): string[] {
  const words = text
    .split(/\s+/)
    .filter((word) => !notLiteral.test(word.replace(/^\*+|[*?.,]+$/g, '')))
    .flatMap((word) => word.match(/[\p{L}\p{N}_@./-]+\(?/gu) ?? [])
    .map((word) => word.replace(/^\.\/|(?<!\.)\.+$/g, ''))
    // Not a call, an absolute path, a flag, a scoped package or a way out.
    .filter((word) => !/\($|^[/@-]|\.\./.test(word) && /\/|.\.[a-z]\w*$/i.test(word));
  return [...new Set(words)];
}

/** The files that a mention may mean: people leave out leading folders, and name a folder for what is in it. */
export function filesMatching(mention: string, files: readonly string[]): string[] {
  const wanted = `/${mention.replace(/\/$/, '')}/`;
  return files.includes(mention) ? [mention] : files.filter((file) => `/${file}/`.includes(wanted));
}
