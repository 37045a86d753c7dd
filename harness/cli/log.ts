import { Refusal } from '../../workers/lib/errors.ts';
import { outcomeKindSchema } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { findId } from '../queue/task-status.ts';
import { periodOf, startedIn } from '../report/stats/period.ts';
import { printAttempts } from './attempt-table.ts';
import type { Options } from './options.ts';
import { print, printJson } from './output.ts';
import { readProject, warnOfUnreadable } from './read-project.ts';

interface Filters {
  outcome?: string[];
  agent?: string[];
  since?: string;
  until?: string;
}

export async function main(named: string[], options: Options & Filters): Promise<number> {
  const { outcome: outcomes = [], agent: agents = [] } = options;
  const period = periodOf(options, Date.now());
  refuseUnknown('outcome', outcomes, outcomeKindSchema.options);
  const { project, statuses } = await readProject(options.C);
  const all = project.logs.attempts.read();
  const logged = new Set(all.map(({ task }) => task));
  const tasks = named.map((typed) => findId(statuses, logged, typed));
  refuseUnknown('agent', agents, [...project.settings.agents.map(({ spec }) => spec.name), ...all.flatMap(agentsOf)]);

  const attempts = all.filter(
    (line) =>
      isWanted(tasks, [line.task]) &&
      isWanted(outcomes, [line.outcome]) &&
      isWanted(agents, agentsOf(line)) &&
      startedIn(period, line),
  );
  if (options.json) printJson({ attempts });
  else if (attempts.length > 0) printAttempts(attempts);
  else print(all.length > 0 ? 'No attempt matches.' : 'There are no attempts.');
  warnOfUnreadable(project.logs);
  return 0;
}

function isWanted(wanted: string[], has: string[]): boolean {
  return wanted.length === 0 || has.some((each) => wanted.includes(each));
}

function agentsOf({ agent, escalated_from }: AttemptLine): string[] {
  return [agent, escalated_from?.agent].filter((name) => typeof name === 'string');
}

/** A typo would otherwise look like a quiet night. */
function refuseUnknown(what: string, typed: string[], known: string[]): void {
  const unknown = typed.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new Refusal(`There is no ${what} "${unknown}". --${what} takes ${[...new Set(known)].join(', ')}.`);
}
