// Galleries: a table of scripted changes to one small project, all tried in one night under bubblewrap.
import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import { afterAll, beforeEach } from 'vitest';
import { needs } from './needs.ts';
import { needsRunner, runners } from './runners.ts';
import { Scratch } from './scratch.ts';

type Files = Record<string, string>;

export interface Project {
  suite: string;
  /** Committed on main. */
  files: Files;
  /** In the user's checkout only: given and hidden files. */
  drafts: Files;
  /** What all of its tasks have in common. */
  task?: object;
  settings?: object;
}

export interface Exhibit {
  /** The agent, as a shell script. `$CHECKOUT` is the path of the user's repository. */
  does: string[];
  task?: object;
}

/** A night of many tasks, on a machine that may be busy. */
export const nightTimeout = 900_000;

/** A shell command that writes a file. */
export function put(path: string, text: string): string {
  return `mkdir -p ${dirname(path)} && cat > ${path} <<'END'\n${text}\nEND`;
}

/** A shell command that adds to a file. */
export function append(path: string, text: string): string {
  return `cat >> ${path} <<'END'\n${text}\nEND`;
}

export function idOf(title: string): string {
  return title.replace(/\W+/g, '-').replace(/^-|-$/g, '');
}

/** Call in a `describe`. The first test that asks starts the night, and the others share it. */
export function gallery(project: Project, exhibits: Record<string, Exhibit>): () => Promise<Scratch> {
  const usesPython = project.suite.includes('pytest');
  let repo: Scratch | undefined;
  let run: ReturnType<Scratch['nightjar']> | undefined;
  let morning: Promise<Scratch> | undefined;

  beforeEach((context) => {
    needs(context, 'bubblewrap');
    if (usesPython) needsRunner(context, runners.pytest);
  });
  afterAll(async () => {
    run?.kill('SIGTERM');
    await run;
    repo?.remove();
  });

  async function night(): Promise<Scratch> {
    const env = usesPython ? pythonEnv() : { npm_config_update_notifier: 'false' };
    repo = new Scratch({ files: project.files, env });
    const agents = {};
    for (const [title, { does, task }] of Object.entries(exhibits)) {
      const id = idOf(title);
      agents[id] = { command: [`CHECKOUT=${repo.root}`, ...does].join('\n') };
      repo.tasks({ id, spec: 'Make the test pass.', agent: id, ...project.task, ...task });
    }
    repo.write(project.drafts);
    repo.configure({
      suite: project.suite,
      agents,
      sandbox: { kind: 'bubblewrap', env: Object.keys(env).filter((name) => name !== 'PATH') },
      limits: { failures: 1, repairs: 0 },
      ...project.settings,
    });
    run = repo.nightjar('run');
    await repo.morningAfter(run, [0]);
    return repo;
  }
  return () => (morning ??= night());
}

/** A version manager's shim, and whatever plugins the machine has, would take most of each run's time. */
function pythonEnv(): Files {
  const python = execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], { encoding: 'utf8' });
  return { PATH: `${dirname(python)}:${process.env.PATH}`, PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1' };
}
