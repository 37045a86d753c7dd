import { parseDocument } from 'yaml';
import { z } from 'zod';
import type { ProjectFiles } from '../project/project-files.ts';
import type { CiStep } from './steps.ts';

const workflowFile = /^\.(?:github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;
const workflowSchema = z.object({
  jobs: z.record(z.string(), z.object({ steps: z.array(z.object({ run: z.string().optional() })).default([]) })),
});
const roles = [
  ['setup', /\b(?:install|ci|sync)\b/],
  ['lint', /\b(?:lint|typecheck|clippy|vet|mypy)\b/],
  ['test', /\b(?:test|pytest|verify)\b/],
  ['build', /\bbuild\b/],
] as const;

/** The steps of a project's CI and hooks, in their order. No process is started. */
export async function readCi(files: ProjectFiles): Promise<CiStep[]> {
  const steps: CiStep[] = [];
  for (const path of files.paths.filter((path) => workflowFile.test(path))) {
    const jobs = workflowSchema.safeParse(parseDocument(await files.read(path)).toJS()).data?.jobs ?? {};
    for (const [name, job] of Object.entries(jobs))
      for (const text of job.steps.flatMap((step) => step.run?.trim().split('\n') ?? [])) {
        const place = { source: `${path}, ${name}`, folder: '', text };
        const role = roles.find(([, pattern]) => pattern.test(text))?.[0];
        steps.push(role ? { ...place, role, command: text } : { ...place, role: 'left-out', why: 'unknown' });
      }
  }
  return steps;
}
