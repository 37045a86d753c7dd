// A night with a real agent program, under the settings that `init` writes for a user who has only that one.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify } from 'yaml';
import type { Script } from '../../harness/demo/scripted-model/script.ts';
import { secret } from './audit.ts';
import { planToken, programNight, programs, say, shell } from './programs.ts';

const runWith = (name: string) => (command: string) => ({
  ...say(''),
  calls: [{ name, arguments: { command, description: 'A step' } }],
});

/** What its user has exported, and how its model runs a command. */
export const installed = {
  claude: {
    env: (url: string) => ({ CLAUDE_CODE_OAUTH_TOKEN: planToken('claude'), ANTHROPIC_BASE_URL: url }),
    run: (command: string) => shell('claude', command),
  },
  codex: { env: () => ({ CHATGPT_TOKEN: planToken('codex') }), run: (command: string) => shell('codex', command) },
  opencode: { env: (url: string) => ({ ANTHROPIC_API_KEY: secret, ANTHROPIC_BASE_URL: url }), run: runWith('bash') },
  qwen: { env: (url: string) => ({ OPENAI_API_KEY: secret, OPENAI_BASE_URL: url }), run: runWith('run_shell_command') },
  gemini: {
    env: (url: string) => ({ GEMINI_API_KEY: secret, GOOGLE_GEMINI_BASE_URL: url }),
    run: runWith('run_shell_command'),
  },
};

export async function nightAfterInit(name: string, script: Script, { settings = {}, env = {} } = {}) {
  const night = await programNight(name, script, { files: { Makefile: 'test:\n\ttrue\n' } });
  const { repo, url } = night;
  const bin = join(repo.dir, 'bin');
  mkdirSync(bin);
  symlinkSync(join(programs, name), join(bin, name));
  const PATH = `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`;
  Object.assign(repo.env, { PATH, DOCKER_HOST: 'unix:///dev/null/no-engine' }, installed[name].env(url), env);
  rmSync(join(repo.root, 'nightjar.yaml'));
  const { exitCode, all } = await night.nightjar('init', '--no-trial');
  if (exitCode !== 0) throw new Error(all);

  const written = parse(repo.read('nightjar.yaml'));
  // Codex has no server that `init` could copy, so it is led to the scripted one here.
  if (name === 'codex') written.agents.codex.base_url = url;
  repo.write({ 'nightjar.yaml': stringify({ ...written, suite: 'true', limits: { outage: '1ms' }, ...settings }) });
  return { ...night, written };
}
