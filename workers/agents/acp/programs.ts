// The ACP programs that `init` and `doctor` know. Any other works too, with its hosts under `sandbox.allow`.

import { posix } from 'node:path';
import { shellQuote } from '../../lib/shell.ts';
import type { ApiName } from '../../protocol/providers.ts';
import type { CommandAgentSpec } from '../../protocol/specs.ts';

export interface AcpProgram {
  /** Its first word is the executable. */
  command: string;
  /** Its package on npm. */
  package: string;
  keyVariable: string;
  /** Present if it takes its server from the provider's usual variable. */
  api?: ApiName;
  /** What the allow-list lets through for it when it has no `api`. */
  hosts: string[];
  /** If it has no model that the provider's own server knows: the variable with the one that `--model` should name. */
  modelVariable?: string;
  /** Turn off updates, telemetry and the repository's own settings. */
  env?: Record<string, string>;
  /** Without these, it starts no MCP server. */
  envForMcp?: Record<string, string>;
  /** The same as `env`, for what only a file sets: its path under HOME, and its JSON. */
  settings?: { path: string; values(spec: CommandAgentSpec): object };
}

/** Qwen Code began as a fork of Gemini CLI, and has the same keys. */
const noCallsHome = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
};

export const acpPrograms: Record<string, AcpProgram> = {
  gemini: {
    command: 'gemini --acp',
    package: '@google/gemini-cli',
    keyVariable: 'GEMINI_API_KEY',
    hosts: ['generativelanguage.googleapis.com'],
    envForMcp: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    settings: { path: '.gemini/settings.json', values: () => noCallsHome },
  },
  opencode: {
    command: 'opencode acp',
    package: 'opencode-ai',
    keyVariable: 'ANTHROPIC_API_KEY',
    api: 'messages',
    hosts: ['api.anthropic.com', 'api.openai.com'],
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_PROJECT_CONFIG: '1',
      // Or it prefers its makers' free model to the one that the key is for.
      OPENCODE_CONFIG_CONTENT: '{"disabled_providers":["opencode"]}',
    },
  },
  qwen: {
    command: 'qwen --acp',
    package: '@qwen-code/qwen-code',
    keyVariable: 'OPENAI_API_KEY',
    api: 'chat',
    hosts: ['dashscope.aliyuncs.com', 'dashscope-intl.aliyuncs.com'],
    modelVariable: 'OPENAI_MODEL',
    settings: {
      path: '.qwen/settings.json',
      // Asked over ACP to log in with a key, it agrees, and then fails at the first prompt.
      values: ({ api }) => ({
        ...noCallsHome,
        ...(api === 'chat' && { security: { auth: { selectedType: 'openai' } } }),
      }),
    },
  },
};

export function acpProgramIn(command: string): AcpProgram | undefined {
  const words = command.split(/\s+/).map((word) => word.replace(/(?<=.)@[\w.]+$/, ''));
  return Object.entries(acpPrograms).find(([name, program]) =>
    words.some((word) => word === program.package || posix.basename(word) === name),
  )?.[1];
}

/** The agent's command, with what its program needs to run unattended. A folder that the user has mounted stays as it is. */
export function launchOf(
  spec: CommandAgentSpec,
  mcpServers: string[],
): { script: string; env: Record<string, string> } {
  const { env, envForMcp, settings } = acpProgramIn(spec.command) ?? {};
  const variables = { ...env, ...(mcpServers.length > 0 && envForMcp) };
  if (!settings) return { script: spec.command, env: variables };
  const folder = `"$HOME"/${posix.dirname(settings.path)}`;
  const json = shellQuote(JSON.stringify(settings.values(spec)));
  const write = `[ -e ${folder} ] || { mkdir ${folder} && printf %s ${json} >"$HOME"/${settings.path}; }`;
  return { script: `${write}\n${spec.command}`, env: variables };
}
