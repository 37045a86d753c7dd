// What a repository has to say to agents: its AGENTS.md in full, and its skills by title.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { AgentContext } from '../agent.ts';
import { Files } from './files.ts';
import { houseRules, skillList } from './prompts.ts';

const skillFolders = ['.agents/skills', '.claude/skills'];
/** Every request carries the briefing, so it is bounded. */
const limits = { rules: 24_000, skills: 50, title: 120 };

export async function briefing(context: AgentContext): Promise<string[]> {
  const files = new Files(context);
  const rules = await textAt(files, 'AGENTS.md');
  const rest = rules && rules.length > limits.rules ? '\n[Cut. Read AGENTS.md for the rest.]' : '';
  const skills = await skillsOf(files, context.hostWorkspace);
  return [
    ...(rules?.trim() ? [houseRules(context.redact(rules).slice(0, limits.rules).trim() + rest)] : []),
    ...(skills.length ? [context.redact(skillList(skills))] : []),
  ];
}

async function skillsOf(files: Files, root: string): Promise<string[]> {
  // By real path, since one folder is often a link to the other.
  const titles = new Map<string, string>();
  for (const folder of skillFolders) {
    const place = await files.locate(folder);
    if (place?.kind !== 'folder') continue;
    for (const name of (await readdir(join(root, place.path))).sort()) {
      const skill = await files.locate(`${place.path}/${name}/SKILL.md`);
      const text = skill && (await files.peek(skill.path));
      if (skill && text) titles.set(skill.path, (await titleOf(text)) ?? name);
    }
  }
  return [...titles].slice(0, limits.skills).map(([path, title]) => `- ${path}: ${title}`);
}

async function textAt(files: Files, path: string): Promise<string | undefined> {
  const place = await files.locate(path);
  return place && files.peek(place.path);
}

/** The description in the front matter, else the first heading. */
async function titleOf(text: string): Promise<string | undefined> {
  const { parseDocument } = await import('yaml');
  const description = parseDocument(/^---\r?\n(.*?)\n---/s.exec(text)?.[1] ?? '').get('description');
  const title = typeof description === 'string' ? description : /^# (.+)/m.exec(text)?.[1];
  return title?.replace(/\s+/g, ' ').trim().slice(0, limits.title);
}
