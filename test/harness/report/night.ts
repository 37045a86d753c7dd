import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { AttemptLine } from '../../../harness/log/attempt-line.ts';
import type { JournalEvent, RunEnd } from '../../../harness/log/journal-entry.ts';
import { Logs } from '../../../harness/log/logs.ts';
import type { State, TaskStatus } from '../../../harness/queue/task-status.ts';
import { type Summary, summarize } from '../../../harness/report/summary.ts';

export const drained: RunEnd = { kind: 'drained', detail: 'Nothing more could start.' };
export const hour = 3_600_000;

export function scratchLogs(): Logs {
  const dir = mkdtempSync(join(tmpdir(), 'nightjar-report-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return new Logs(dir);
}

/** Real log files, written by a story with its own clock. */
export class Night {
  readonly logs = scratchLogs();
  readonly statuses: TaskStatus[] = [];
  now = Date.parse('2020-03-02T22:00:00Z');
  #run = '';
  #count = 0;

  note(event: JournalEvent): void {
    this.logs.journal.append({ v: 1, at: new Date(this.now).toISOString(), ...event });
  }

  start(run: string): this {
    this.#run = run;
    this.note({ event: 'run_started', run, pid: process.pid });
    return this;
  }

  end(): void {
    this.note({ event: 'run_ended', run: this.#run, end: drained });
  }

  /** A line for an attempt of ten minutes, which merges unless told otherwise. */
  line(task: string, changes: Partial<AttemptLine> = {}): AttemptLine {
    const started = new Date(this.now).toISOString();
    this.now += 600_000;
    return {
      v: 1,
      id: `attempt-${++this.#count}`,
      run: this.#run,
      task,
      revision: '9f2c1ab04e77',
      attempt: 1,
      outcome: 'merged',
      reason: 'passed',
      detail: 'It passed.',
      agent: 'sonnet',
      model: null,
      assigned: 'random',
      started,
      seconds: 600,
      phases: {},
      rounds: 1,
      branch: 'main',
      base: 'ba5e0000ba5e',
      commit: 'c0ffee12c0ffee',
      tests: null,
      tokens: { input: 9000, output: 2000, cache_read: 80_000, cache_write: 1000 },
      cost: 0.1,
      ...changes,
    };
  }

  attempt(task: string, changes: Partial<AttemptLine> = {}, failingLines?: string): void {
    const line = this.line(task, changes);
    this.logs.attempts.append(line);
    if (failingLines) this.logs.saveEvidence(line.id, 'failure.txt', failingLines);
  }

  task(
    id: string,
    state: State,
    { spec = `Do ${id}.`, ...changes }: Partial<TaskStatus> & { spec?: string } = {},
  ): void {
    const attempts = this.logs.attempts.read().filter((line) => line.task === id);
    const place = { id, file: 'tasks/text.yaml', line: 12 };
    const flags = { hold: false, test_may_pass: false, fixes_suite: false };
    const task = {
      ...place,
      ...flags,
      revision: '',
      spec,
      test: 'true',
      needs: [],
      priority: 0,
      given: [],
      limits: {},
    };
    const status = { ...place, state, reason: null, detail: null, failures: 0, task, attempts, current: attempts };
    this.statuses.push({ ...status, tries: attempts.length, ...changes });
  }

  setAside(id: string, failingLines: string, detail = 'The test still failed after 2 repair rounds.'): void {
    const reason = 'test_failed';
    this.attempt(id, { outcome: 'failed', reason, detail }, failingLines);
    this.task(id, 'set_aside', { reason, detail, failures: 1, since: this.now, kept: `nightjar/${id}` });
  }

  summary(end?: RunEnd): Summary {
    return summarize({ root: '/srv/shop', logs: this.logs, statuses: this.statuses, now: this.now, end });
  }
}
