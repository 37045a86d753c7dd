import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa, type Options } from 'execa';
import { packageRoot } from '../../workers/lib/package.ts';
import { passedVariables } from '../../workers/sandbox/environment.ts';

export const cli = join(packageRoot, 'dist/harness/cli/main.js');
const peakMemory = new URL('./peak-memory.js', import.meta.url).href;

export interface Sample {
  seconds: number;
  /** The most memory that nightjar's own process held. */
  megabytes?: number;
}

/** A folder with a HOME of its own. Its commands get only PATH, the locale, and the proxies and certificates that `setup` needs. */
export class Machine {
  readonly dir: string;
  readonly options: Pick<Options, 'env' | 'extendEnv' | 'cwd'>;

  constructor(dir: string) {
    const home = join(dir, 'home');
    mkdirSync(home, { recursive: true });
    const passed = passedVariables({ kind: 'none', network: 'all', docker_network: 'bridge', env: [], mounts: [] });
    this.dir = dir;
    this.options = {
      cwd: dir,
      env: { ...passed, PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1' },
      extendEnv: false,
    };
  }

  get repo(): string {
    return join(this.dir, 'repo');
  }

  async git(args: string[], input = ''): Promise<string> {
    return (await execa('git', ['-C', this.repo, ...args], { ...this.options, input })).stdout;
  }

  /** Rejects unless the program exits with 0. */
  async time(file: string, args: string[], env: NodeJS.ProcessEnv = {}): Promise<Sample & { stdout: string }> {
    const options = { ...this.options, env: { ...this.options.env, ...env }, stdin: 'ignore' } as const;
    const { durationMs, stdout } = await execa(file, args, options);
    return { seconds: durationMs / 1000, stdout };
  }

  async nightjar(command: string[], program: string = cli): Promise<Sample & { stdout: string }> {
    const peakFile = join(this.dir, 'peak');
    const args = ['--import', peakMemory, program, '-C', this.repo, ...command];
    const sample = await this.time(process.execPath, args, { PEAK_FILE: peakFile });
    return { ...sample, megabytes: Number(readFileSync(peakFile, 'utf8')) / 1e6 };
  }
}
