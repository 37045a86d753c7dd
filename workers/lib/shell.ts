/** As one word of a shell script. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** The shell's own exit codes. */
export const shellExit = { notRunnable: 126, notFound: 127 } as const;

/** For a command that people read: quoted only if it has to be. */
export function shellWord(word: string): string {
  return /^[\w@./][\w@./-]*$/.test(word) ? word : shellQuote(word);
}

/** One command that runs each in turn, until one fails. */
export function allOf(commands: (string | undefined)[]): string | undefined {
  const given = commands.filter((command) => command !== undefined);
  return given.length > 1 ? given.map((each) => `sh -c ${shellQuote(each)}`).join(' && ') : given[0];
}
