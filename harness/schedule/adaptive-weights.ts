// Thompson sampling, with the chances worked out rather than sampled, so that the log can hold them.
import type { AttemptLine } from '../log/attempt-line.ts';
import { latestLines } from '../log/attempt-line.ts';
import { type Draw, drawOf } from '../report/stats/agents.ts';
import { triesOf } from '../report/stats/tries.ts';
import type { AgentSettings, Settings } from '../settings/settings.ts';

/** The share of draws that is spread evenly. With less, an unlucky start sticks and `stats` has little to compare. */
const evenShare = 0.2;
/** Agents and projects change, so older attempts are forgotten. That also bounds the work of each turn. */
const linesRemembered = 1000;
/** The merge rates that are considered. They lie closer together than the record of a full memory can tell. */
const rates = Array.from({ length: 100 }, (_, index) => (index + 0.5) / 100);

/** As much of a project as the weights depend on. */
interface Past {
  settings: Pick<Settings, 'agents' | 'draw'>;
  logs: { attempts: { read(): readonly AttemptLine[] } };
}

/** The agents, with the weights that the next draw goes by. */
export function adaptiveWeights({ settings, logs }: Past): AgentSettings[] {
  const { agents, draw } = settings;
  if (draw !== 'adaptive') return agents;
  const lines = latestLines(logs.attempts.read().slice(-linesRemembered));
  const draws = firstDraws(lines);
  const drawn = agents.filter(({ weight }) => weight > 0);
  const chances = chancesOfBest(drawn.map((agent) => beliefAfter(recordOf(agent, draws, lines))));
  return agents.map((agent) => {
    const chance = chances[drawn.indexOf(agent)];
    return chance === undefined ? agent : { ...agent, weight: evenShare / drawn.length + (1 - evenShare) * chance };
  });
}

/** Where a task's first attempt is forgotten, its retry would pass for a first try. */
function firstDraws(lines: AttemptLine[]): Draw[] {
  const whole = new Set(lines.filter(({ attempt }) => attempt === 1).map(({ task }) => task));
  return triesOf(lines).flatMap((each) => (each.kind === 'first' && whole.has(each.result.task) && drawOf(each)) || []);
}

/** Since it last had another model. That goes by time, because an escalated line names only the second agent's. */
function recordOf({ spec }: AgentSettings, draws: Draw[], lines: AttemptLine[]): Draw[] {
  const model = 'model' in spec ? spec.model : null;
  const changed = lines.findLast((line) => line.agent === spec.name && line.model !== model)?.started ?? '';
  return draws.filter(({ agent, started }) => agent === spec.name && started > changed);
}

/** How likely each of `rates` is, when all were equally likely before. */
function beliefAfter(record: Draw[]): number[] {
  const merges = record.filter(({ success }) => success).length;
  const logs = rates.map((rate) => merges * Math.log(rate) + (record.length - merges) * Math.log(1 - rate));
  const peak = Math.max(...logs);
  return asShares(logs.map((each) => Math.exp(each - peak)));
}

/** For each belief, the chance that its rate is above all the others. */
function chancesOfBest(beliefs: number[][]): number[] {
  const below = beliefs.map((belief) => {
    let sum = 0;
    return belief.map((mass) => {
      sum += mass;
      // A tie is won half the time.
      return sum - mass / 2;
    });
  });
  return asShares(
    beliefs.map((belief, own) => {
      const others = below.toSpliced(own, 1);
      return belief.reduce((sum, mass, at) => sum + others.reduce((all, other) => all * (other[at] ?? 0), mass), 0);
    }),
  );
}

function asShares(amounts: number[]): number[] {
  const total = amounts.reduce((sum, amount) => sum + amount, 0);
  return amounts.map((amount) => amount / total);
}
