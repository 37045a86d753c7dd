/** As one word of a shell script. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

/** The shell's own exit codes. */
export const shellExit = { notRunnable: 126, notFound: 127 } as const;
