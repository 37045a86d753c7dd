// Clean runs that have passed and not landed, kept between commands, so that an approval of the same tree runs nothing.

import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { namesIn, readLines } from '../../workers/lib/files.ts';
import { shortHash } from '../../workers/lib/hash.ts';
import { parseJson } from '../../workers/lib/json.ts';
import { movesSchema } from '../../workers/protocol/ratchets.ts';
import { testReportSchema } from '../../workers/protocol/test-report.ts';
import { copiedFiles } from '../project/copied-files.ts';
import type { Project } from '../project/project.ts';
import { placedPaths } from '../tasks/task-schema.ts';
import type { CleanRun, CleanRunResult } from './clean-run.ts';

/** From a night to the next evening. The longer it is, the likelier that something outside git has changed. */
const oldestPass = 24 * 3_600_000;

export interface Keeping {
  /** Whether what passes here is kept. */
  keeps?: boolean;
  /** How old a pass may be, in milliseconds, if less than the usual. */
  oldest?: number;
}

const passSchema = z.object({
  at: z.number(),
  /** Whose folder has its output. */
  attemptId: z.string(),
  tests: testReportSchema.optional(),
  withBaseTests: z.boolean(),
  flaky: z.literal(true).optional(),
  /** Whether every command was run, and passed. */
  linted: z.boolean(),
  ratchets: movesSchema.optional(),
});

export interface Subject {
  tree: string;
  parentTree: string;
  cleanRuns: CleanRun[];
}

export class EarlierPasses {
  readonly #project: Project;
  readonly #keeping: Keeping;
  readonly #folder: string;

  constructor(project: Project, keeping: Keeping) {
    this.#project = project;
    this.#keeping = keeping;
    this.#folder = join(project.stores.dir, 'passes');
  }

  async remember(subject: Subject, result: CleanRunResult, attemptId: string): Promise<void> {
    if (!this.#keeping.keeps) return;
    const file = await this.#fileOf(subject);
    const at = Date.now();
    mkdirSync(this.#folder, { recursive: true });
    for (const path of namesIn(this.#folder).map((name) => join(this.#folder, name)))
      if (statSync(path).mtimeMs < at - oldestPass) rmSync(path);
    const linted = result.lint?.isWhole === true && result.lint.failures.length === 0;
    writeFileSync(file, JSON.stringify(passSchema.parse({ ...result, at, attemptId, linted })));
  }

  /** For approved changes alone. Each of their attempts gets that run's output. */
  async recall(subject: Subject): Promise<Omit<CleanRunResult, 'old'> | undefined> {
    const { logs } = this.#project;
    const { cleanRuns } = subject;
    if (!cleanRuns.every(({ isApproved }) => isApproved)) return undefined;
    const pass = passSchema.safeParse(parseJson(readLines(await this.#fileOf(subject))[0] ?? '')).data;
    const age = Date.now() - (pass?.at ?? 0);
    const output = pass && age >= 0 && age < (this.#keeping.oldest ?? oldestPass) && logs.lastCleanRun(pass.attemptId);
    if (!pass || !output) return undefined;
    for (const { checkRunner } of cleanRuns) logs.saveEvidence(checkRunner.attemptId, 'clean-run-earlier.log', output);
    const { tests, withBaseTests, flaky, ratchets, linted } = pass;
    return { tests, withBaseTests, flaky, ratchets, lint: { failures: [], isWhole: linted }, isEarlier: true };
  }

  /** For when changes that had passed have failed. Something outside git may have changed. */
  forgetAll(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }

  /** Named after all that decides the verdict. PATH is no part: a night's own differs from the morning's shell. */
  async #fileOf({ tree, parentTree, cleanRuns }: Subject): Promise<string> {
    const { setup, suite, lint, ratchets, known_failures, test_files, sandbox, redis, limits } = this.#project.settings;
    const settings = [setup, suite, lint, ratchets, known_failures, test_files, sandbox, redis, limits.check_time];
    const given = [sandbox.env.map((name) => process.env[name]), (await copiedFiles(this.#project))?.files];
    const tasks = cleanRuns.map(({ checkRunner: { task } }) => {
      const { test, hidden, may_change, repeat, fixes_suite } = task;
      return [test, hidden?.test, placedPaths(task), may_change, repeat, fixes_suite, task.limits.check_time];
    });
    return join(this.#folder, `${tree}-${shortHash(JSON.stringify([parentTree, settings, given, tasks]))}`);
  }
}
