// Plays the story through the real command line, and lets each part be told only once the log bears it out.
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse } from 'yaml';
import { removeTree } from '../../workers/lib/remove-tree.ts';
import type { SandboxSpec } from '../../workers/protocol/specs.ts';
import type { AttemptLine } from '../log/attempt-line.ts';
import { Logs } from '../log/logs.ts';
import type { TaskStatus } from '../queue/task-status.ts';
import { keepLogs } from './keep-logs.ts';
import { projectName, settingsFile } from './sample-project.ts';
import { confirm, Departure, type Night, type Rewrite, type Scene, scriptFor } from './scene.ts';
import { chooseSandbox, createRepository, madeUpKey, scrubbedEnvironment } from './scratch.ts';
import { startScriptedModel } from './scripted-model/server.ts';
import { nights } from './story.ts';

export type DemoEvent =
  | { kind: 'opening'; root: string; sandbox: SandboxSpec['kind']; tasks: { file: string; title: string }[] }
  | { kind: 'night'; title: string }
  | { kind: 'attempt'; line: AttemptLine; story: string }
  | { kind: 'morning'; email: string }
  | { kind: 'rewrite'; rewrite: Rewrite; file: string; answer: string }
  | { kind: 'closing'; root: string; logs: Logs };

/** A night takes seconds. This only ends one that hangs. */
const commandTime = 120_000;

const allScenes = nights.flatMap(({ scenes }) => scenes);
const taskFile = (id: string): string => `tasks/${id}.yaml`;

interface Stage {
  /** The command line's script. */
  cli: string;
  root: string;
  home: string;
  logs: Logs;
  tell: (event: DemoEvent) => void;
}

export async function perform(cli: string, tell: Stage['tell']): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), 'nightjar-demo-'));
  const root = join(scratch, projectName);
  const stage: Stage = { cli, root, home: join(scratch, 'home'), logs: new Logs(join(root, 'logs')), tell };
  mkdirSync(stage.home);
  const model = await startScriptedModel(scriptFor(allScenes), { key: madeUpKey });
  try {
    const sandbox = await chooseSandbox(stage.home);
    await createRepository(root, stage.home, settingsFile(model.url, sandbox));
    tell({ kind: 'opening', root, sandbox, tasks: tasksIn(root) });
    for (const night of nights) {
      if (night.rewrite) await rewriteTask(stage, night.rewrite);
      await runNight(stage, night);
      await wakeUp(stage, night);
    }
    tell({ kind: 'closing', root, logs: keepLogs(stage.logs) });
  } finally {
    await model.close();
    await removeTree(stage.home);
  }
}

/** In the story's order, each with the first line of its spec. */
function tasksIn(root: string): { file: string; title: string }[] {
  return [...new Set(allScenes.map(({ task }) => taskFile(task)))].map((file) => {
    const { spec } = parse(readFileSync(join(root, file), 'utf8')) as { spec: string };
    return { file, title: spec.split('\n')[0] ?? '' };
  });
}

async function rewriteTask(stage: Stage, rewrite: Rewrite): Promise<void> {
  const file = taskFile(rewrite.task);
  const text = readFileSync(join(stage.root, file), 'utf8');
  if (!text.includes(rewrite.from)) throw new Departure(`${file} should say: ${rewrite.from}`);
  writeFileSync(join(stage.root, file), text.split(rewrite.from).join(rewrite.to));
  stage.tell({ kind: 'rewrite', rewrite, file, answer: await nightjar(stage, ['requeue', rewrite.task]) });
}

/** Agents work while other changes land, so the log's order varies. The scenes are told in the story's. */
async function runNight(stage: Stage, { title, scenes }: Night): Promise<void> {
  const { logs, tell } = stage;
  const earlier = logs.attempts.read().length;
  const played = new Map<Scene, AttemptLine>();
  const untold = [...scenes];

  function catchUp(): void {
    for (const line of logs.attempts.read().slice(earlier + played.size)) {
      const scene = scenes.find((each) => each.task === line.task && !played.has(each));
      played.set(confirm(scene, line, logs), line);
    }
    for (const scene of [...untold]) {
      const line = played.get(scene);
      if (!line) return;
      tell({ kind: 'attempt', line, story: scene.story });
      untold.shift();
    }
  }

  tell({ kind: 'night', title });
  const output = await nightjar(stage, ['run'], catchUp);
  if (untold[0]) throw new Departure(`The run ended before an attempt at ${untold[0].task}:\n${output}`);
}

async function wakeUp(stage: Stage, { setAside }: Night): Promise<void> {
  const { tasks } = JSON.parse(await nightjar(stage, ['status', '--json'])) as { tasks: TaskStatus[] };
  for (const { id, state } of tasks) {
    const expected = setAside.includes(id) ? 'set_aside' : 'merged';
    if (state !== expected) throw new Departure(`${id} should be ${expected}, but is ${state}.`);
  }
  const run = stage.logs.attempts.read().at(-1)?.run;
  stage.tell({ kind: 'morning', email: readFileSync(stage.logs.path('summaries', `${run}.txt`), 'utf8') });
}

/** Returns the command's output. `watch` is called at each line of it, and stops the command by throwing. */
async function nightjar({ cli, root, home }: Stage, args: string[], watch?: () => void): Promise<string> {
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
  if (failed) throw new Departure(`nightjar ${args.join(' ')} ${timedOut ? 'took too long' : 'failed'}:\n${all}`);
  return stdout;
}
