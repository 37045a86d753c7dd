// A night with a real agent program: a scripted model, made-up keys, and no network but loopback.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { execa } from 'execa';
import { onTestFinished, type TestContext } from 'vitest';
import type { Script, ScriptedReply } from '../../harness/demo/scripted-model/script.ts';
import { programFormats } from '../../scripts/scripted-model/programs.ts';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { startGeminiModel } from './gemini-model.ts';
import { needs } from './needs.ts';
import { Scratch, type Story, until } from './scratch.ts';

export const clis = ['claude', 'codex'] as const;
export type Cli = (typeof clis)[number];

export const { NIGHTJAR_TEST_PROGRAMS: programs = '' } = process.env;
let told = false;

/** Skips the test without the programs, or fails it when NIGHTJAR_TEST_STRICT=1. */
export function needsPrograms(context: Pick<TestContext, 'skip'>): void {
  needs(context, 'bubblewrap');
  if (programs && [...clis, 'gemini', 'opencode', 'qwen'].every((cli) => existsSync(join(programs, cli)))) return;
  const obstacle = 'they are not installed: see scripts/agent-programs.sh';
  if (process.env.NIGHTJAR_TEST_STRICT === '1') throw new Error(`This test needs the agent programs: ${obstacle}.`);
  if (!told) process.stderr.write(`Skipping tests that need the agent programs: ${obstacle}.\n`);
  told = true;
  context.skip(obstacle);
}

/** What every reply of `shell` and `say` reports. */
const usage = { input: 1000, output: 100, cache_read: 500, cache_write: 10 };

export function usageOf(replies: number) {
  return Object.fromEntries(Object.entries(usage).map(([kind, tokens]) => [kind, tokens * replies]));
}

export function shell(cli: Cli, command: string): ScriptedReply {
  const call =
    cli === 'claude'
      ? { name: 'Bash', arguments: { command } }
      : { name: 'exec_command', arguments: { cmd: command, yield_time_ms: 30_000 } };
  return { calls: [call], usage };
}

export function say(text: string): ScriptedReply {
  return { text, usage };
}

/** Shaped like the token of a subscription. */
export function planToken(cli: Cli, expires = Date.now() + 86_400_000): string {
  if (cli === 'claude') return 'sk-ant-oat01-made-up-for-the-tests';
  const claims = { exp: Math.floor(expires / 1000), 'https://api.openai.com/auth': { chatgpt_account_id: 'made-up' } };
  return ['{"alg":"none"}', JSON.stringify(claims), 'unsigned']
    .map((part) => Buffer.from(part).toString('base64url'))
    .join('.');
}

interface ProgramStory extends Omit<Story, 'agent'> {
  agent?: Record<string, unknown>;
  limits?: Record<string, unknown>;
}

/** The task is `a`, unless the story names others. One failure sets it aside, and a fault pauses for an hour. */
export async function programNight(cli: string, script: Script, { agent, limits, ...story }: ProgramStory = {}) {
  const model = await (cli === 'gemini'
    ? startGeminiModel(script)
    : startScriptedModel(script, { formats: programFormats }));
  const { port } = new URL(model.url);
  const repo = new Scratch({
    tasks: ['a'],
    ...story,
    settings: {
      agents: { [cli]: { cli, base_url: model.url, key_env: 'MADE_UP_KEY', ...agent } },
      sandbox: { kind: 'bubblewrap' },
      limits: { failures: 1, fault_wait: '1h', ...limits },
      ...story.settings,
    },
    env: { PATH: `${programs}:${process.env.PATH}`, ...story.env },
  });
  const relay = { MODEL_PORT: port, MODEL_SOCKET: join(repo.dir, 'model.sock'), PID_FILE: join(repo.dir, 'pid') };
  const bridge = createServer((client) => pipeline(client, connect(Number(port), '127.0.0.1'), client, () => {}));
  await once(bridge.listen(relay.MODEL_SOCKET), 'listening');

  const runs: ReturnType<typeof start>[] = [];
  function start(command = 'run') {
    const node = [process.execPath, '--import', new URL('loopback-only.mjs', import.meta.url).href];
    const offline = ['--unshare-net', '--die-with-parent', '--dev-bind', '/', '/'];
    const options = { cwd: repo.root, env: { ...repo.env, ...relay }, extendEnv: false, reject: false } as const;
    return execa('bwrap', [...offline, ...node, repo.cli, command], { ...options, all: true, stdin: 'ignore' });
  }
  onTestFinished(async () => {
    for (const run of runs) run.kill();
    await Promise.all([...runs, model.close()]);
    bridge.close();
    repo.remove();
  });

  return {
    repo,
    url: model.url,
    requests: model.requests,
    /** Any other command, in the same network. */
    nightjar(command: string) {
      return runs[runs.push(start(command)) - 1];
    },
    /** Puts a shell script before the real program on PATH. */
    wrap(script: string) {
      repo.write({ [`../bin/${cli}`]: `#!/bin/sh\n${script}\n` }, 0o755);
      repo.env.PATH = `${repo.dir}/bin:${repo.env.PATH}`;
    },
    /** A whole run, and then the audit. With `stopWhen`, nightjar gets SIGTERM once that holds. */
    async run(stopWhen?: () => unknown, exitCodes?: number[]) {
      const run = start();
      runs.push(run);
      if (stopWhen) {
        await until(stopWhen);
        process.kill(Number(readFileSync(relay.PID_FILE, 'utf8')), 'SIGTERM');
      }
      return repo.morningAfter(run, exitCodes);
    },
  };
}
