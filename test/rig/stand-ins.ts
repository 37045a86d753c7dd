// A PATH that holds only what a test puts there, so that no program of this machine is found by chance.
import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Scratch } from './scratch.ts';

/** `real` programs are linked, and `scripts` are shell scripts that stand in for programs. */
export function narrowPath(repo: Scratch, real: string[], scripts: Record<string, string> = {}, folder = 'bin') {
  const bin = join(repo.dir, folder);
  mkdirSync(bin);
  for (const name of ['git', 'sh', 'mkfifo', 'cat', ...real]) {
    symlinkSync(execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim(), join(bin, name));
  }
  for (const [name, script] of Object.entries(scripts)) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  repo.env.PATH = bin;
  repo.env.DOCKER_HOST ??= 'unix:///dev/null/no-engine';
  return bin;
}
