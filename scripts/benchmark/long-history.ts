import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { AttemptLine } from '../../harness/log/attempt-line.ts';
import type { JournalEvent } from '../../harness/log/journal-entry.ts';
import { Logs } from '../../harness/log/logs.ts';
import { landingMessage } from '../../harness/queue/commit-messages.ts';
import { attemptId } from '../../harness/queue/names.ts';
import { readSettings } from '../../harness/settings/read-settings.ts';
import { TaskReader } from '../../harness/tasks/read-tasks.ts';
import type { Task } from '../../harness/tasks/task.ts';
import type { Machine } from './machine.ts';

const attemptsEach = 5;
const run = '20260101T000000-0000';
const started = new Date('2026-01-01T00:00:00Z');

const merged = {
  outcome: 'merged',
  reason: 'passed',
  detail: 'It passed its test and the suite in a clean checkout.',
} as const;
const failed = {
  outcome: 'failed',
  reason: 'test_failed',
  detail: "After the agent's change, the task's test exited with 1.",
} as const;

/** Writes the log, the journal and the commits that runs would leave if all but `open` tasks merged at their fifth attempt. */
export async function inventHistory(machine: Machine, open: number = 0): Promise<void> {
  const { tasks } = new TaskReader(machine.repo, readSettings(machine.repo)).read();
  const logs = new Logs(join(machine.repo, 'logs'));
  const base = await machine.git(['rev-parse', 'HEAD']);
  const append = (path: string, records: object[]): void =>
    appendFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  const note = (events: JournalEvent[]): void =>
    append(
      logs.journal.path,
      events.map((event) => ({ v: 1, at: started, ...event })),
    );
  mkdirSync(logs.dir);
  note([{ event: 'run_started', run, pid: 1 }]);

  const commits = tasks.slice(open).map((task, index) => {
    const lines = Array.from({ length: attemptsEach }, (_, before) => lineOf(task, before + 1, base));
    append(logs.attempts.path, lines);
    note(lines.flatMap(eventsOf));
    const message = landingMessage(task, attemptId(task.id, attemptsEach, started));
    const committer = `committer benchmark <benchmark@example.com> ${started.getTime() / 1000 + index} +0000`;
    const parent = index === 0 ? `from ${base}\n` : '';
    return `commit refs/heads/main\n${committer}\ndata ${Buffer.byteLength(message)}\n${message}${parent}\n`;
  });
  note([{ event: 'run_ended', run, end: { kind: 'drained', detail: 'Nothing more could start.' } }]);
  await machine.git(['fast-import', '--quiet'], commits.join(''));
}

function eventsOf(line: AttemptLine): JournalEvent[] {
  const events = line.outcome === 'merged' ? (['worked', 'landing'] as const) : (['judged'] as const);
  return (['started', ...events] as const).map((event) => ({ event, line }));
}

function lineOf({ id, revision }: Task, attempt: number, base: string): AttemptLine {
  return {
    v: 1,
    id: attemptId(id, attempt, started),
    run,
    task: id,
    revision,
    attempt,
    ...(attempt === attemptsEach ? merged : failed),
    agent: 'script',
    model: null,
    assigned: 'random',
    started: started.toISOString(),
    seconds: 612.5,
    phases: { before: 12.5, agent: 480.2, first_run: 119.8 },
    rounds: 1,
    branch: 'main',
    base,
    commit: base,
    tests: { passed: 212, total: 212 },
    tokens: null,
    cost: null,
  };
}
