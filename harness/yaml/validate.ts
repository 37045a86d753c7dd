import type { z } from 'zod';
import { quoteIt } from './misread-text.ts';
import { type Mistake, nearest, quoted } from './mistakes.ts';
import { lineAt, nodesAlong, type Path, problemsIn, type YamlNode } from './node.ts';

type Issue = z.core.$ZodIssue;

/** Parses `root` with a schema made of the kinds in fields.ts. `data` is there only if there are no mistakes. */
export function validateNode<T>(schema: z.ZodType<T>, root: YamlNode): { data?: T; mistakes: Mistake[] } {
  const mistakes = problemsIn(root);
  const result = schema.safeParse(root.value);
  if (result.success) return mistakes.length > 0 ? { mistakes } : { data: result.data, mistakes };

  const report = (path: Path, message: string): void => {
    // A problem is the cause of whatever the schema finds beneath it.
    if (!nodesAlong(root, path).some(({ problem }) => problem)) mistakes.push({ line: lineAt(root, path), message });
  };

  const issues = result.error.issues.flatMap(intendedBranch);
  const misspelt = new Set<string>();
  for (const issue of issues.filter((issue) => issue.code === 'unrecognized_keys')) {
    for (const key of issue.keys) {
      const path = [...issue.path, key];
      const meant = nearest(key, issue.message.split(', '));
      if (meant) misspelt.add(nameOf([...issue.path, meant]));
      const remedy = meant ? `Did you mean ${quoted(meant)}?` : `Remove it, or use one of: ${issue.message}.`;
      report(path, `${quoted(nameOf(path))} is not a known key. ${remedy}`);
    }
  }
  for (const issue of issues.filter((issue) => issue.code !== 'unrecognized_keys')) {
    const found = nodesAlong(root, issue.path)[issue.path.length];
    if (!found && misspelt.has(nameOf(issue.path))) continue;
    report(issue.path, sentence(issue, found));
  }
  return { mistakes };
}

/** Of a union's complaints, only those about the form that was written are of use. */
function intendedBranch(issue: Issue): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const wrongForm = ({ code, path }: Issue): boolean =>
    path.length === 0 && (code === 'invalid_type' || code === 'invalid_union');
  const branch = issue.errors.map((issues) => issues.flatMap(intendedBranch)).find((issues) => !issues.some(wrongForm));
  return branch?.map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] })) ?? [issue];
}

function nameOf(path: Path): string {
  return path.filter((key) => typeof key === 'string').join('.');
}

function sentence(issue: Issue, found: YamlNode | undefined): string {
  const name = quoted(nameOf(issue.path));
  if (!issue.message.startsWith('must')) return `${name} ${issue.message}`;
  if (!found) return `${name} is missing. Add it.`;
  if (found.value === undefined) return `${name} is empty. Fill it in.`;
  const form = Array.isArray(found.value) ? 'a list' : 'a mapping';
  if (found.children && issue.code === 'invalid_type' && issue.expected === 'string') {
    if (found.bracketed) return `${name} starts with a bracket, so YAML reads it as ${form}. ${quoteIt}`;
    if (form === 'a mapping') return `${name} holds a \`: \`, so YAML reads it as a mapping. ${quoteIt}`;
  }
  if (issue.path.length === 0) return `This is ${found.children ? form : 'plain text'}, but ${issue.message}`;
  // A URL may hold a password.
  const shown = found.children ? form : String(found.value).includes('://') ? 'a URL' : quoted(String(found.value));
  return `${name} is ${shown}, but ${issue.message}`;
}
