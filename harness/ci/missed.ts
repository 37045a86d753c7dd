import type { ProjectFiles } from '../project/project-files.ts';
import type { CiStep, RunStep } from './steps.ts';

export interface Checked {
  setup?: string | undefined;
  suite?: string | undefined;
  lint?: readonly string[] | undefined;
}

/** The checks of CI that these commands, run from the root, do not cover. */
export async function missedSteps(steps: CiStep[], settings: Checked, _files: ProjectFiles): Promise<RunStep[]> {
  const all = [settings.setup, settings.suite, ...(settings.lint ?? [])].join('\n');
  return steps.flatMap((step) =>
    step.role === 'left-out' || step.role === 'setup' || all.includes(step.command) ? [] : step,
  );
}
