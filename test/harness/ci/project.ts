import { stringify } from 'yaml';
import { readCi } from '../../../harness/ci/read.ts';
import { type ProjectFiles, projectFiles } from '../../../harness/project/project-files.ts';

/** A value that is not text is written as YAML, or as JSON where the file's name says so. */
export type Files = Record<string, unknown>;

export function filesOf(files: Files): ProjectFiles {
  return projectFiles(Object.keys(files), async (path) => {
    const value = files[path];
    return typeof value === 'string' ? value : path.endsWith('.json') ? JSON.stringify(value) : stringify(value);
  });
}

export const workflowFile = '.github/workflows/ci.yml';

/** One job. A step that is text is a `run`. */
export function workflow(steps: unknown[], job: object = {}, top: object = {}): Files {
  const all = steps.map((step) => (typeof step === 'string' ? { run: step } : step));
  return {
    [workflowFile]: { on: 'pull_request', jobs: { all: { 'runs-on': 'ubuntu-latest', steps: all, ...job } }, ...top },
  };
}

export const scripts = (all: Record<string, string>): Files => ({ 'package.json': { scripts: all } });

/** Each step on a line: its role or reason, its folder, its command, `=>` the rewriting command, `<=` the install. */
export async function read(files: Files): Promise<string[]> {
  return (await readCi(filesOf(files))).map((step) => {
    if (step.role === 'left-out') return `(${step.why}) ${step.text}`;
    const { role, folder, command, format, install } = step;
    return [role, folder && `in ${folder}:`, command, format && `=> ${format}`, install && `<= ${install}`]
      .filter(Boolean)
      .join(' ')
      .replaceAll('git rev-parse && git ls-files -zco --exclude-standard --', 'FILES')
      .replaceAll(' | xargs -0r grep -lsZ ^ --', '')
      .replace(/python3 -m venv \S+ && \S+ install -q/g, 'PIP');
  });
}
