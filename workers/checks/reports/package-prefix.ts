/** What pnpm, Turborepo and concurrently put before each line of packages that run side by side. */
const packagePrefix = /^(?:[\w@./-]+[ :]test[\w:-]*:|\[\d+\])(?: |$)/;

/** Empty for a line that has none. */
export function prefixOf(line: string): string {
  return packagePrefix.exec(line)?.[0] ?? '';
}

/** Empty for concurrently, which only numbers its commands. */
export function packageIn(prefix: string): string {
  return /^(.+)[ :]test[\w:-]*:/.exec(prefix)?.[1] ?? '';
}
