// A repository's skills, by title.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { AgentContext } from '../agent.ts';
import { skillList } from './prompts.ts';
import { WorkspaceFiles } from './workspace-files.ts';

const skillFolders = ['.agents/skills', '.claude/skills'];
/** Every request carries the list, so it is bounded. */
const limits = { skills: 50, title: 120 };

export async function skillsPrompt(context: AgentContext): Promise<string> {
  const skills = await skillsOf(new WorkspaceFiles(context), context.hostWorkspace);
  return skills.length > 0 ? skillList(skills) : '';
}

async function skillsOf(files: WorkspaceFiles, root: string): Promise<string[]> {
  // By real path, since one folder is often a link to the other.
  const titles = new Map<string, string>();
  for (const folder of skillFolders) {
    const location = await files.locate(folder);
    if (location?.kind !== 'folder') continue;
    for (const name of (await readdir(join(root, location.path))).sort()) {
      const skill = await files.locate(`${location.path}/${name}/SKILL.md`);
      const text = skill && (await files.readOnHost(skill.path));
      if (skill && text) titles.set(skill.path, (await titleOf(text)) ?? name);
    }
  }
  return [...titles].slice(0, limits.skills).map(([path, title]) => `- ${path}: ${title}`);
}

/** The description in the front matter, else the first heading. */
async function titleOf(text: string): Promise<string | undefined> {
  const { parseDocument } = await import('yaml');
  const description = parseDocument(/^---\r?\n(.*?)\n---/s.exec(text)?.[1] ?? '').get('description');
  const title = typeof description === 'string' ? description : /^# (.+)/m.exec(text)?.[1];
  return title?.replace(/\s+/g, ' ').trim().slice(0, limits.title);
}
