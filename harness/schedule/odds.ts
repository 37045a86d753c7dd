import type { Project } from '../queue/project.ts';
import type { AgentSettings } from '../queue/settings.ts';

export function weighAgents({ settings }: Project): AgentSettings[] {
  return settings.agents;
}
