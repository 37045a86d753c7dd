import { posix } from 'node:path';
import ignore from 'ignore';
import { isPresent } from '../../git/blobs.ts';
import type { Edit } from './difference.ts';

/** They keep files out of commits, packages and images. */
export function isIgnoreFile(path: string): boolean {
  return /(?:^|\/)\.(?:git|npm|docker|container|gcloud|vercel|helm)ignore$/.test(path);
}

/** The rules whose files an ignore file covered, and no longer covers. Each rule is tried on a path that it matches. */
export function uncoveredBy({ name, before, old, now, added }: Edit): string[] {
  const ignoredBy = (rules: string[]): ((path: string) => boolean) => {
    const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(rules.filter(isUsable));
    return (path) => matcher.ignores(path);
  };
  const [was, is] = [ignoredBy(old), ignoredBy(now)];
  const wouldBe = ignoredBy(now.filter((rule) => !rule.startsWith('!')));
  const exceptions = added.filter((rule) => rule.startsWith('!'));
  const lost = [...old, ...exceptions].filter((rule) => {
    const path = rule.startsWith('#') ? '' : sampleOf(rule);
    if (!path) return false;
    // An exception to no rule of its own file is one to a rule further up, or to the user's own.
    if (exceptions.includes(rule) && !wouldBe(path)) return true;
    return [path, `x/${path}`].some((each) => was(each) && !is(each));
  });
  // npm reads .gitignore only where there is no .npmignore.
  const hidesGitignore = posix.basename(name) === '.npmignore' && !isPresent(before) && !is('.env');
  return [...new Set([...lost.map((rule) => rule.trim().replace(/^!/, '')), ...(hidesGitignore ? ['.env'] : [])])];
}

/** Each wildcard multiplies the time that a match may take, and the library throws on some rules that git passes over. */
function isUsable(rule: string): boolean {
  if (rule.split(/\*+/).length > 6) return false;
  try {
    ignore().add(rule.replace(/^!/, '')).ignores('x');
    return true;
  } catch {
    return false;
  }
}

function sampleOf(rule: string): string {
  return rule
    .trim()
    .replace(/^!?\/?/, '')
    .replaceAll('**/', '')
    .replace(/\[(.)[^\]]*\]/g, '$1')
    .replace(/\*+|\?/g, 'x')
    .replaceAll('\\', '');
}
