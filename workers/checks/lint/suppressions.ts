// Comments and attributes that silence a linter.

const inWholeFile =
  /\/\*\s*(?:es|ox)lint-disable\s*\*\/|\/\/\s*(?:@ts-nocheck|biome-ignore-all)|#\s*(?:(?:ruff|flake8): *noqa|mypy: *ignore-errors|pylint: *skip-file)|#!\[allow\(/;

const byLanguage: Record<string, RegExp> = {
  javascript:
    /(?<=(?:\/\/|\/\*|<!--)\s*)(?:(?:es|ox|style)lint-disable|eslint [\w@/-]+:|@ts-(?:ignore|expect-error|nocheck)|(?:biome|prettier|dprint|deno-lint|deno-fmt)-ignore)/,
  python:
    /(?<=#\s*(?:\w+: *)?)(?:noqa|nosec|(?:type|pyright|ty): *ignore|pylint: *(?:disable|skip-file)|mypy: *(?:ignore-errors|disable)|fmt: *(?:off|skip)|isort: *(?:skip|off))/i,
  go: /(?<=\/\/\s*)(?:nolint|lint:(?:file-)?ignore|#nosec)/i,
  rust: /(?<=#!?\[)(?:(?:allow|expect)\([\w:, ]+\)|rustfmt::skip)/,
  jvm: /@Suppress(?:Warnings|FBWarnings)?\b|\bCHECKSTYLE:OFF|\bspotless:off|\bNOPMD\b/,
  others: /\brubocop:(?:disable|todo)|\bshellcheck disable|\bphpcs:(?:ignore|disable)|@phpstan-ignore/,
};

export function silencesWholeFile(line: string): boolean {
  return inWholeFile.test(line);
}

/** Those that `now` has more often than `old`, so that one which has only moved is not among them. */
export function newSuppressions({ old, now }: { old: string[]; now: string[] }): string[] {
  const found = (lines: string[]): string[] =>
    lines.flatMap((line) => Object.values(byLanguage).flatMap((pattern) => pattern.exec(line)?.[0] ?? []));
  const [before, after] = [found(old), found(now)];
  const count = (among: string[], name: string): number => among.filter((each) => each === name).length;
  return [...new Set(after)].filter((name) => count(after, name) > count(before, name));
}
