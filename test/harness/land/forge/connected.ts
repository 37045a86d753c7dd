import { onTestFinished, vi } from 'vitest';
import { openForge } from '../../../../harness/land/forge/open.ts';
import { readSettings } from '../../../../harness/settings/read-settings.ts';
import { Git } from '../../../../workers/git/git.ts';
import { type ForgeKind, onForge } from '../../../rig/forge.ts';
import { repository } from '../../../rig/night.ts';

export const draft = (head: string) => ({ head, base: 'main', title: `Add ${head}`, body: 'First.' });

/** `forge` is nightjar's side, and `site` that of people. */
export async function connected(kind: ForgeKind) {
  const repo = repository();
  const site = await onForge(repo, kind);
  onTestFinished(() => void vi.unstubAllEnvs());
  const source = (more = {}, token = site.token) => {
    vi.stubEnv('FORGE_TOKEN', token);
    repo.configure({ forge: { ...site.settings, ...more } });
    return { git: new Git(repo.root, repo.env), settings: readSettings(repo.root) };
  };
  const reopen = (more = {}) => openForge(source(more));
  /** Each branch adds a file to main. Returns their commits. */
  const push = (...branches: string[]) => {
    const commits = branches.map((name) => {
      repo.git('checkout', '--quiet', '-b', name, 'main');
      return repo.commit({ [`${name}.txt`]: 'done\n' });
    });
    repo.git('push', '--quiet', 'origin', ...branches);
    return commits;
  };
  return { repo, site, source, reopen, push, forge: await reopen() };
}
