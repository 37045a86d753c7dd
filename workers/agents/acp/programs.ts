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
  /** As for a `Program`. Absent where it varies: Gemini CLI reads GEMINI.md only with `envForMcp`. */
  loads?: string[][];
  /** Turn off updates, telemetry and the repository's own settings. */
  env?: Record<string, string>;
  /** Without these, it starts no MCP server. */
  envForMcp?: Record<string, string>;
  /** The same as `env`, for what only files set: its folder under HOME, and the JSON of each file there. */
  settings?: { folder: string; files(spec: CommandAgentSpec): Record<string, object> };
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
    api: 'gemini',
    hosts: ['generativelanguage.googleapis.com'],
    envForMcp: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    settings: { folder: '.gemini', files: () => ({ 'settings.json': noCallsHome }) },
  },
  opencode: {
    command: 'opencode acp',
    package: 'opencode-ai',
    keyVariable: 'ANTHROPIC_API_KEY',
    api: 'messages',
    hosts: ['api.anthropic.com', 'api.openai.com'],
    // Without the project's settings it reads no instructions either.
    loads: [],
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_PROJECT_CONFIG: '1',
      // Or it prefers its makers' free model to the one that the key is for.
      OPENCODE_CONFIG_CONTENT: '{"disabled_providers":["opencode"]}',
    },
    // At each start it fetches its kit for plugins from npm, unless that seems to be installed.
    settings: {
      folder: '.config/opencode',
      files: () => ({
        'package-lock.json': { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } },
        'node_modules/.package-lock.json': {},
      }),
    },
  },
  qwen: {
    command: 'qwen --acp',
    package: '@qwen-code/qwen-code',
    keyVariable: 'OPENAI_API_KEY',
    api: 'chat',
    hosts: ['dashscope.aliyuncs.com', 'dashscope-intl.aliyuncs.com'],
    modelVariable: 'OPENAI_MODEL',
    loads: [['QWEN.md'], ['AGENTS.md']],
    settings: {
      folder: '.qwen',
      // Asked over ACP to log in with a key, it agrees, and then fails at the first prompt.
      files: ({ api }) => ({
        'settings.json': { ...noCallsHome, ...(api === 'chat' && { security: { auth: { selectedType: 'openai' } } }) },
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
  const folder = `"$HOME"/${settings.folder}`;
  const writes = Object.entries(settings.files(spec)).map(
    ([path, json]) =>
      `mkdir -p ${folder}/${posix.dirname(path)}; printf %s ${shellQuote(JSON.stringify(json))} >${folder}/${path};`,
  );
  return { script: `[ -e ${folder} ] || { ${writes.join(' ')} }\n${spec.command}`, env: variables };
}
