// The latest tree of the target that passed the suite, kept between commands so that a known base is not tested again.

import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readLines } from '../../workers/lib/files.ts';
import { shortHash } from '../../workers/lib/hash.ts';
import { parseJson } from '../../workers/lib/json.ts';
import type { VerifyResult } from '../../workers/protocol/jobs.ts';
import type { TestReport } from '../../workers/protocol/test-report.ts';
import { testReportSchema } from '../../workers/protocol/test-report.ts';
import type { Project } from '../project/project.ts';

/** From an evening's `check` to that night's run. The longer it is, the likelier that something outside git has changed. */
export const goodFor = 12 * 3_600_000;

const passSchema = z.object({ key: z.string(), at: z.number(), tests: testReportSchema.optional() });

export function rememberPass(project: Project, tree: string, tests: TestReport | undefined): void {
  writeFileSync(fileOf(project), JSON.stringify({ key: setupKey(project, tree), at: Date.now(), tests }));
}

export function forgetPass(project: Project): void {
  rmSync(fileOf(project), { force: true });
}

export function lastPass(project: Project): z.infer<typeof passSchema> | undefined {
  return passSchema.safeParse(parseJson(readLines(fileOf(project))[0] ?? '')).data;
}

/** The result of the suite on `tree`, if it passed lately under the same settings and environment. */
export function recentPass(project: Project, tree: string): VerifyResult | undefined {
  const pass = lastPass(project);
  const age = Date.now() - (pass?.at ?? 0);
  return pass?.key === setupKey(project, tree) && age >= 0 && age < goodFor
    ? { reports: { suite: pass.tests } }
    : undefined;
}

function fileOf({ stores }: Project): string {
  return join(stores.dir, 'last-pass.json');
}

/** Names all that setup and the suite on `tree` are known to depend on. */
export function setupKey({ settings }: Project, tree: string): string {
  const { setup, suite, known_failures, sandbox, redis, limits } = settings;
  const variables = ['PATH', ...sandbox.env].map((name) => process.env[name]);
  return shortHash(JSON.stringify([tree, setup, suite, known_failures, sandbox, redis, limits.check_time, variables]));
}
