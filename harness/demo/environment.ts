import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { Refusal } from '../../workers/lib/errors.ts';
import { packageRoot } from '../../workers/lib/package.ts';
import type { SandboxSpec } from '../../workers/protocol/specs.ts';
import { prepareSandboxes } from '../../workers/sandbox/open.ts';
import { keyVariable, projectFiles } from './sample-project.ts';

export const madeUpKey = 'made-up-key-for-the-demo';

/** All that the demo's commands know of this machine is its PATH and its time zone. */
export function scrubbedEnvironment(home: string): Record<string, string | undefined> {
  return {
    PATH: [dirname(process.execPath), process.env.PATH].filter(Boolean).join(delimiter),
    TZ: process.env.TZ,
    HOME: home,
    XDG_CACHE_HOME: join(home, '.cache'),
    GIT_CONFIG_NOSYSTEM: '1',
    [keyVariable]: madeUpKey,
  };
}

/** bubblewrap if it passes the check that a run would make. */
export async function chooseSandbox(home: string): Promise<SandboxSpec['kind']> {
  try {
    await prepareSandboxes({
      spec: { kind: 'bubblewrap', network: 'limited', docker_network: 'bridge', env: [], mounts: [] },
      stateDir: join(home, 'trial'),
      maskedPaths: [],
      say: () => {},
      signal: new AbortController().signal,
    });
    return 'bubblewrap';
  } catch (error) {
    if (error instanceof Refusal) return 'none';
    throw error;
  }
}

/** The sample project and the example tasks, in one commit. */
export async function createRepository(root: string, home: string, settings: string): Promise<void> {
  for (const [path, text] of Object.entries({ ...projectFiles, 'nightjar.yaml': settings })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  cpSync(join(packageRoot, 'tasks'), join(root, 'tasks'), { recursive: true });

  const git = execa({ cwd: root, env: scrubbedEnvironment(home), extendEnv: false });
  await git`git init --initial-branch=main`;
  await git`git config user.name ${'nightjar demo'}`;
  await git`git config user.email demo@example.com`;
  await git`git add .`;
  await git`git commit --message ${'Start the blog'}`;
}
