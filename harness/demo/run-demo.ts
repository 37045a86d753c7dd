// Runs the scripted nights through the real command line. An attempt is explained only once the log confirms it.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse } from 'yaml';
import { packageRoot } from '../../workers/lib/package.ts';
import { removeTree } from '../../workers/lib/remove-tree.ts';
import type { SandboxSpec } from '../../workers/protocol/specs.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { Logs, ownFiles } from '../log/logs.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { rebuildsIn } from '../report/rebuilds.ts';
import { chooseSandbox, createRepository, madeUpKey, scrubbedEnvironment } from './environment.ts';
import { projectName, settingsFile } from './sample-project.ts';
import {
  checkAttempt,
  type ScriptedAttempt,
  type ScriptedNight,
  scriptFor,
  UnexpectedResult,
  type UserStep,
} from './scripted-attempt.ts';
import { serveScript } from './scripted-model/server.ts';
import { nights } from './scripted-nights.ts';

export type DemoEvent =
  | { kind: 'opening'; root: string; sandbox: SandboxSpec['kind']; tasks: { file: string; title: string }[] }
  | { kind: 'night'; title: string; command: string }
  | { kind: 'attempt'; line: AttemptLine; explanation: string }
  | { kind: 'morning'; email: string }
  | { kind: 'rebuilt'; task: string }
  | { kind: 'step'; step: UserStep; isFirst: boolean; file: string; answer: string }
  | { kind: 'closing'; root: string; logs: Logs };

/** A night takes seconds, or minutes on a busy machine. This only ends one that hangs. */
const commandTime = 15 * 60_000;

const allAttempts = nights.flatMap(({ attempts }) => attempts);
const taskFile = (id: string): string => `tasks/${id}.yaml`;

interface DemoContext {
  /** The command line's script. */
  cli: string;
  root: string;
  home: string;
  logs: Logs;
  emit: (event: DemoEvent) => void;
}

export async function runDemo(cli: string, emit: DemoContext['emit']): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), 'nightjar-demo-'));
  const root = join(scratch, projectName);
  const demo: DemoContext = { cli, root, home: join(scratch, 'home'), logs: new Logs(join(root, 'logs')), emit };
  mkdirSync(demo.home);
  const model = await serveScript(scriptFor(allAttempts), { key: madeUpKey });
  try {
    const sandbox = await chooseSandbox(demo.home);
    await createRepository(root, demo.home, settingsFile(model.url, sandbox));
    await nightjar(demo, ['trust']);
    emit({ kind: 'opening', root, sandbox, tasks: tasksIn(root) });
    for (const night of nights) {
      for (const [at, step] of night.before?.entries() ?? []) await takeStep(demo, step, at === 0);
      await runNight(demo, night);
      await showMorning(demo, night);
    }
    emit({ kind: 'closing', root, logs: keepLogs(demo.logs) });
  } finally {
    await model.close();
    await removeTree(demo.home);
  }
}

/** In the script's order, each with the first line of its spec. */
function tasksIn(root: string): { file: string; title: string }[] {
  return [...new Set(allAttempts.map(({ task }) => taskFile(task)))].map((file) => {
    const { spec } = parse(readFileSync(join(root, file), 'utf8')) as { spec: string };
    return { file, title: spec.split('\n')[0] ?? '' };
  });
}

async function takeStep(demo: DemoContext, step: UserStep, isFirst: boolean): Promise<void> {
  const { task, edit, command } = step;
  const file = taskFile(task);
  if (edit) {
    const text = readFileSync(join(demo.root, file), 'utf8');
    if (!text.includes(edit.from)) throw new UnexpectedResult(`${file} should say: ${edit.from}`);
    writeFileSync(join(demo.root, file), text.split(edit.from).join(edit.to));
  }
  demo.emit({ kind: 'step', step, isFirst, file, answer: await nightjar(demo, command) });
}

/**
 * Agents work while other changes land, so the log's order varies, and so does the number of a proposal's rebuilds.
 * The attempts are shown in the script's order.
 */
async function runNight(demo: DemoContext, { title, command = ['run'], attempts }: ScriptedNight): Promise<void> {
  const { logs, emit } = demo;
  const logged = new Map<ScriptedAttempt, AttemptLine>();
  const unshown = [...attempts];
  const rebuilt = new Set<string>();
  let seen = logs.attempts.read().length;

  function catchUp(): void {
    const log = logs.attempts.read();
    const rebuilds = rebuildsIn(log);
    for (const line of log.slice(seen)) {
      seen += 1;
      if (rebuilds.has(line)) {
        rebuilt.add(line.task);
        continue;
      }
      const attempt = attempts.find((each) => each.task === line.task && !logged.has(each));
      logged.set(checkAttempt(attempt, line, logs), line);
    }
    for (const attempt of [...unshown]) {
      const line = logged.get(attempt);
      if (!line) return;
      emit({ kind: 'attempt', line, explanation: attempt.explanation });
      unshown.shift();
    }
  }

  emit({ kind: 'night', title, command: command.join(' ') });
  const output = await nightjar(demo, command, catchUp);
  if (unshown[0]) throw new UnexpectedResult(`The run ended before an attempt at ${unshown[0].task}:\n${output}`);
  for (const task of rebuilt) emit({ kind: 'rebuilt', task });
}

async function showMorning(demo: DemoContext, { command, unmerged }: ScriptedNight): Promise<void> {
  const { tasks } = JSON.parse(await nightjar(demo, ['status', '--json'])) as { tasks: TaskStatus[] };
  for (const { id, state } of tasks) {
    const expected = unmerged[id] ?? 'merged';
    if (state !== expected) throw new UnexpectedResult(`${id} should be ${expected}, but is ${state}.`);
  }
  if (command) return;
  const run = demo.logs.attempts.read().at(-1)?.run;
  demo.emit({ kind: 'morning', email: readFileSync(demo.logs.path('summaries', `${run}.txt`), 'utf8') });
}

/** Returns the command's output. `watch` is called at each line of it, and stops the command by throwing. */
async function nightjar({ cli, root, home }: DemoContext, args: string[], watch?: () => void): Promise<string> {
  const options = { cwd: root, env: scrubbedEnvironment(home), extendEnv: false, timeout: commandTime };
  const child = execa(process.execPath, [cli, ...args], { ...options, stdin: 'ignore', all: true, reject: false });
  for await (const _ of child) {
    try {
      watch?.();
    } catch (error) {
      child.kill();
      await child;
      throw error;
    }
  }
  const { failed, timedOut, stdout, all } = await child;
  if (failed)
    throw new UnexpectedResult(`nightjar ${args.join(' ')} ${timedOut ? 'took too long' : 'failed'}:\n${all}`);
  return stdout;
}

/**
 * Where the demo's logs stay. In a checkout of nightjar that is logs/demo, apart from the log of any real night there.
 * An installed package has no logs folder and is never written to.
 */
function keepLogs(logs: Logs): Logs {
  if (!existsSync(join(packageRoot, 'logs/README.md'))) return logs;
  const kept = new Logs(join(packageRoot, 'logs/demo'));
  for (const name of ownFiles) {
    rmSync(kept.path(name), { recursive: true, force: true });
    if (existsSync(logs.path(name))) cpSync(logs.path(name), kept.path(name), { recursive: true });
  }
  return kept;
}
