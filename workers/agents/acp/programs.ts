// The ACP programs that `init` and `doctor` know. Any other works too, with its hosts under `sandbox.allow`.

import { posix } from 'node:path';
import type { ApiName } from '../../protocol/providers.ts';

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
  /** Turn off updates and the repository's own settings. */
  env?: Record<string, string>;
}

export const acpPrograms: Record<string, AcpProgram> = {
  gemini: {
    command: 'gemini --acp',
    package: '@google/gemini-cli',
    keyVariable: 'GEMINI_API_KEY',
    hosts: ['generativelanguage.googleapis.com'],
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
  },
};

export function acpProgramIn(command: string): AcpProgram | undefined {
  const words = command.split(/\s+/).map((word) => word.replace(/(?<=.)@[\w.]+$/, ''));
  return Object.entries(acpPrograms).find(([name, program]) =>
    words.some((word) => word === program.package || posix.basename(word) === name),
  )?.[1];
}
