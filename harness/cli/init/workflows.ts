import { parseDocument } from 'yaml';
import { z } from 'zod';
import type { ProjectFiles } from './project-kind.ts';

const workflowFile = /^\.(?:(?:github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml|gitlab-ci\.yml)$/;
const runsTests =
  /^(?!#|echo |test |if |\[)(?!.*\binstall\b).*\b(?:test|pytest|vitest|jest|mocha|rspec|phpunit|ctest|tox|nox|nextest|unittest|verify|(?:make|gradlew) check)\b/;
const mostShown = 8;

const scriptSchema = z.union([z.string(), z.array(z.string())]);

/** The commands with which the project's CI runs tests. They are only ever shown. */
export async function workflowTests(files: ProjectFiles): Promise<string[]> {
  const found = new Set<string>();
  for (const path of files.paths.filter((path) => workflowFile.test(path))) {
    const document = parseDocument(await files.read(path));
    const scripts = document.errors.length > 0 ? [] : scriptsIn(document.toJS({ maxAliasCount: -1 }));
    const lines = scripts.flatMap((script) => script.replace(/\s*\\\n\s*/g, ' ').split('\n'));
    for (const line of lines) if (runsTests.test(line.trim())) found.add(line.replace(/[\p{Cc}\s]+/gu, ' ').trim());
  }
  return [...found].slice(0, mostShown);
}

/** The depth is that of GitHub's steps, and ends a walk through an alias that holds itself. */
function scriptsIn(value: unknown, depth = 4): string[] {
  if (typeof value !== 'object' || value === null || depth < 0) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    ['run', 'script'].includes(key) ? (scriptSchema.safeParse(inner).data ?? []) : scriptsIn(inner, depth - 1),
  );
}
