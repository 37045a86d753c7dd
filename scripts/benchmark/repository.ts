import { randomBytes } from 'node:crypto';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import type { Machine } from './machine.ts';

/** Each task rewrites one of these files, so a checkout is the same size at the thousandth task as at the first. */
const smallProject = 50;
const filesInFolder = 100;

export interface Shape {
  tasks: number;
  files?: number;
  /** A command that the agent runs before its edit. */
  thinking?: string;
  settings?: object;
}

/** It ends in the number of the file that the task rewrites. */
function taskId(number: number): string {
  return `t${String(number).padStart(5, '0')}-${number % smallProject}`;
}

/** A project with one commit, and a file for each task. */
export async function makeRepository(machine: Machine, shape: Shape): Promise<void> {
  const { tasks, files = smallProject, thinking = ':', settings } = shape;
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(machine.repo, path)), { recursive: true });
    writeFileSync(join(machine.repo, path), text);
  };
  for (let file = 0; file < files; file += 1)
    write(`src/${Math.floor(file / filesInFolder)}/${file}.txt`, `This is file ${file}.\n`.repeat(20));
  await machine.git(['init', '--initial-branch=main']);
  await configure(machine);
  await machine.git(['add', '.']);
  await machine.git(['commit', '--quiet', '--message', 'Start']);
  await machine.git(['gc', '--quiet']);

  const command = `${thinking}; echo "$NIGHTJAR_TASK" > "src/0/\${NIGHTJAR_TASK##*-}.txt"`;
  const defaults = { suite: 'true', agents: { script: { command } }, sandbox: { kind: 'none' } };
  write('nightjar.yaml', stringify({ ...defaults, ...settings }));
  for (let number = 0; number < tasks; number += 1) {
    const [id, path] = [taskId(number), `src/0/${number % smallProject}.txt`];
    write(
      `tasks/${id}.yaml`,
      stringify({ spec: `Rewrite ${path}. Its one line is ${id}.`, test: `grep -qx ${id} ${path}` }),
    );
  }
}

/** A copy of a prepared npm project. */
export async function copyRepository(machine: Machine, source: string): Promise<void> {
  cpSync(source, machine.repo, { recursive: true, verbatimSymlinks: true });
  await configure(machine);
  await machine.git(['update-index', '-q', '--refresh']);
}

async function configure(machine: Machine): Promise<void> {
  // Maintenance in the background would be timed with whatever runs next.
  const config = { 'user.name': 'benchmark', 'user.email': 'benchmark@example.com', 'maintenance.auto': 'false' };
  for (const setting of Object.entries(config)) await machine.git(['config', ...setting]);
}

/** Twenty commits that each replace a file of 50 MB of random bytes, and one that removes it. */
export async function addLargeHistory(machine: Machine): Promise<void> {
  const quick = ['-c', 'core.compression=0', '-c', 'core.bigFileThreshold=1m'];
  for (let commit = 0; commit < 20; commit += 1) {
    writeFileSync(join(machine.repo, 'large.bin'), randomBytes(50_000_000));
    await machine.git([...quick, 'add', 'large.bin']);
    await machine.git(['commit', '--quiet', '--message', 'A large file']);
  }
  await machine.git(['rm', '--quiet', 'large.bin']);
  await machine.git(['commit', '--quiet', '--message', 'Remove it']);
}
