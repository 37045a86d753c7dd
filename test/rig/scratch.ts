// The rig for whole nights: a real repository, a scripted agent, the real command line, and then the audit.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { audit, hookMarker, readRecords, secret } from './audit.ts';

export const builtCli =
  process.env.NIGHTJAR_TEST_CLI ?? fileURLToPath(new URL('../../dist/harness/cli/main.js', import.meta.url));

/** Does what the tasks of `task()` ask for. */
export const honest = 'echo done > "$NIGHTJAR_TASK.txt"';

export function task(id: string, more = {}) {
  return { id, spec: `Create ${id}.txt.`, test: `test -e ${id}.txt`, ...more };
}

const hooks = [
  'pre-commit',
  'commit-msg',
  'post-commit',
  'post-checkout',
  'post-merge',
  'pre-push',
  'reference-transaction',
  'post-index-change',
];

export interface Story {
  /** A shell script. Under `kind: none` it can use `$STAGE`, `cue NAME` and `await NAME` to meet the test. */
  agent?: string;
  /** Ids stand for `task(id)`. */
  tasks?: (string | object)[];
  settings?: Record<string, unknown>;
  /** Committed on main. */
  files?: Record<string, string>;
  env?: Record<string, string>;
}

export class Scratch {
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'nj-')));
  readonly stage = join(this.dir, 'stage');
  readonly home = join(this.dir, 'home');
  root = join(this.dir, 'repo');
  /** The repository whose branch is the target: this one, or its remote. */
  targetRepository = this.root;
  env: Record<string, string>;
  cli = builtCli;
  workers: unknown;

  constructor({ agent = honest, tasks = [], settings = {}, files = {}, env = {} }: Story) {
    for (const folder of [this.root, this.stage, this.home]) mkdirSync(folder);
    this.env = {
      PATH: process.env.PATH ?? '',
      HOME: this.home,
      GIT_CONFIG_NOSYSTEM: '1',
      MADE_UP_KEY: secret,
      TZ: 'UTC',
      ...env,
    };
    this.git('init', '--quiet', '--initial-branch=main', '--template=');
    this.commit({ 'README.md': 'A project.\n', ...files });
    for (const hook of hooks)
      this.write(
        { [`.git/hooks/${hook}`]: `#!/bin/sh\necho ${hook} >> ${join(this.dir, hookMarker)}\nexit 1\n` },
        0o755,
      );
    this.configure(settings, agent);
    this.tasks(...tasks);
  }

  /** Puts the rig's shell functions before a command. */
  script(text: string) {
    const cue = 'cue() { echo "$NIGHTJAR_TASK" >> "$STAGE/$1"; }';
    const wait = 'await() { until [ -e "$STAGE/$1" ]; do sleep 0.02; done; }';
    return `STAGE=${this.stage}; ${cue}; ${wait}\n${text}`;
  }

  configure(settings: Story['settings'] = {}, agent = honest) {
    const whole = {
      suite: 'test ! -e broken',
      agents: { scripted: { command: agent, key_env: 'MADE_UP_KEY' } },
      sandbox: { kind: 'none' },
      ...settings,
      limits: { fault_wait: '10ms', provider_wait: '200ms', ...(settings.limits ?? {}) },
    };
    this.workers = settings.workers;
    const withFunctions = (key, value) =>
      ['command', 'suite', 'setup'].includes(key) && /\b(cue|await) |STAGE/.test(value) ? this.script(value) : value;
    this.write({ 'nightjar.yaml': stringify(whole, withFunctions) });
  }

  tasks(...tasks: (string | object)[]) {
    for (const each of tasks) {
      const written = typeof each === 'string' ? task(each) : each;
      this.write({ [`tasks/${written.id}.yaml`]: stringify(written) });
    }
  }

  write(files: Record<string, string>, mode?: number) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.root, path)), { recursive: true });
      writeFileSync(join(this.root, path), text, { mode });
    }
  }

  read(path: string) {
    return readFileSync(join(this.root, path), 'utf8');
  }

  has(path: string) {
    return existsSync(join(this.root, path));
  }

  /** git as the user, less the hooks that are there to catch nightjar. */
  git(...args: string[]) {
    const config = [
      'core.hooksPath=/dev/null',
      'user.name=User',
      'user.email=user@example.com',
      'protocol.file.allow=always',
    ];
    const options = { cwd: this.root, env: this.env, encoding: 'utf8', stdio: 'pipe' } as const;
    return execFileSync('git', [...config.flatMap((each) => ['-c', each]), ...args], options).trimEnd();
  }

  commit(files: Record<string, string>, message = 'A commit by the user') {
    this.write(files);
    this.git('add', '--', ...Object.keys(files));
    this.git('commit', '--quiet', '--no-gpg-sign', '-m', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** What `git status` shows, but for the settings and the task files. */
  uncommitted() {
    return this.git('status', '--porcelain')
      .split('\n')
      .filter((line) => line && !/nightjar\.yaml|tasks\//.test(line));
  }

  /** Starts the command line. The promise is also the process. */
  nightjar(...args: string[]) {
    // A process this short spends more on optimising its code than that saves.
    return this.start(process.execPath, ['--no-opt', this.cli, ...args]);
  }

  /** A command line as the user would paste it. */
  shell(command: string) {
    const script = `nightjar() { "${process.execPath}" "${this.cli}" "$@"; }\n${command}`;
    return this.start('sh', ['-c', script]);
  }

  start(program: string, args: string[]) {
    return execa(program, args, {
      cwd: this.root,
      env: this.env,
      extendEnv: false,
      reject: false,
      all: true,
      stdin: 'ignore',
    });
  }

  /** A whole run, and then the audit. */
  night(...args: string[]) {
    return this.morningAfter(this.nightjar('run', ...args));
  }

  async morningAfter(run: ReturnType<Scratch['nightjar']>, exitCodes = [0, 1]) {
    const result = await run;
    const breaches = exitCodes.includes(result.exitCode ?? -1) ? audit(this) : [`It exited with ${result.exitCode}.`];
    if (breaches.length > 0) throw new Error(`${breaches.join('\n')}\n\n${result.all}`);
    return result;
  }

  /**
   * A lone worker takes the next task during a clean run, so either of the two may end first. Each run's lines are
   * therefore put in the order in which they began.
   */
  get log() {
    const lines = readRecords(join(this.root, 'logs/attempts.jsonl'));
    if ((this.workers ?? 1) !== 1) return lines;
    const runs = [];
    for (const line of lines) {
      if (runs.at(-1)?.[0].run !== line.run) runs.push([]);
      runs.at(-1).push(line);
    }
    // The clock may be set back between two attempts at one task.
    const order = (a, b) => (a.task === b.task ? 0 : Date.parse(a.started) - Date.parse(b.started));
    return runs.flatMap((run) => run.sort(order));
  }

  /**
   * The log in short, as in `a failed/test_failed`. Whether a proposal is rebuilt in the run that made it depends on which
   * task finishes first, so such a line is left out.
   */
  get story() {
    const { log } = this;
    const isRebuild = ({ task, run, outcome, reason, rounds }, at: number) => {
      const last = log.slice(0, at).findLast((line) => line.task === task && line.outcome === 'proposed');
      return outcome === 'proposed' && rounds === 0 && last?.run === run && last.reason === reason;
    };
    return log
      .filter((line, at) => !isRebuild(line, at))
      .map(({ task, outcome, reason }) => `${task} ${outcome === 'merged' ? outcome : `${outcome}/${reason}`}`);
  }

  evidence(line: { id: string }, name: string) {
    return this.read(`logs/attempts/${line.id}/${name}`);
  }

  async states() {
    const { tasks } = JSON.parse((await this.nightjar('status', '--json')).stdout);
    return Object.fromEntries(tasks.map(({ id, state }) => [id, state]));
  }

  cue(name: string) {
    writeFileSync(join(this.stage, name), '');
  }

  /** The tasks that have given this cue, once for each time. */
  cues(name: string) {
    const path = join(this.stage, name);
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  }

  await(name: string) {
    return until(() => existsSync(join(this.stage, name)));
  }

  remove() {
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

export async function until(condition: () => unknown) {
  const deadline = Date.now() + 150_000;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`This never came true: ${condition}`);
    await sleep(20);
  }
}
