import { awakeNow, steadyNow } from '../../workers/lib/clock.ts';
import { excerptOf, type Outcome } from '../../workers/protocol/outcomes.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { describeStreak, isSilent, trippedStreaks } from '../queue/breaker.ts';
import type { RunContext } from '../run/context.ts';
import { afterAttempt, type Ended, explain, needsPerson, type Pause, type Pauses, scopeOf } from './pauses.ts';

/** A fault that needs a person. `about` is what it holds up, as in "agent sonnet". */
export type Alert = (about: string, fault: Pause['fault']) => void;

/** What a run does about the attempts that end in a fault: it pauses, sends their tasks to the back, and tells the user. */
export class Faults {
  pauses: Pauses = new Map();
  /** For each task, the serial number of its last attempt that caused a pause. */
  readonly lastOf = new Map<string, number>();
  readonly #context: RunContext;
  readonly #alert: Alert;
  readonly #alerted = new Set<string>();

  constructor(context: RunContext, alert: Alert) {
    this.#context = context;
    this.#alert = alert;
  }

  /** `latest` is the serial number of the newest attempt. */
  afterAttempt(attempt: Pick<Ended, 'serial' | 'agent' | 'outcome'>, line: AttemptLine, latest: number): void {
    const { project, tell } = this.#context;
    const clock = { wall: Date.now(), steady: steadyNow(), awake: awakeNow() };
    const writer =
      line.facts?.draft && 'write_tests' in line.phases ? project.settings.roles.write_tests?.name : undefined;
    const ended = { ...attempt, detail: line.detail, worked: line.rounds > 0, writer, ...this.#asBreakerSees(line) };
    const before = this.pauses;
    this.pauses = afterAttempt(before, ended, { clock, latest }, project.settings.limits);
    if (line.facts?.refused) {
      const [about, reason] =
        line.reason === 'signing' ? (['signing key', 'signing'] as const) : (['remote', 'remote'] as const);
      this.#alertOnce(about, { reason, detail: line.detail, excerpt: excerptOf(attempt.outcome) });
    }

    const scope = scopeOf(ended.outcome, ended.agent);
    const pause = scope && this.pauses.get(scope);
    if (!scope || !pause) return;
    this.lastOf.set(line.task, attempt.serial);
    if (pause !== before.get(scope)) tell({ kind: 'note', text: explain(scope, pause, clock.steady), isPause: true });
    if (needsPerson(pause)) this.#alertOnce(scope, pause.fault);
  }

  /** A failure that trips the breaker is handled as a crash of the agent. */
  #asBreakerSees({ id, task, facts, report }: AttemptLine): Partial<Ended> {
    const { logs } = this.#context.project;
    const streak =
      facts?.no_work && trippedStreaks(logs.attempts.read()).find((lines) => lines.some((line) => line.id === id));
    if (!streak) return {};
    const message = describeStreak(streak);
    const outcome: Outcome = { reason: 'agent_crashed', message, excerpt: report ?? logs.failingLines(id) };
    const isRepeat = streak.some((line) => line.task === task && line.id !== id);
    return { outcome, detail: message, isRepeat, isSilent: isSilent(streak) };
  }

  #alertOnce(about: string, fault: Pause['fault']): void {
    const key = `${about} ${fault.reason}`;
    if (!this.#alerted.has(key)) this.#alert(about, fault);
    this.#alerted.add(key);
  }
}
