import { mkdir, mkdtemp, realpath, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { AgentContext } from '../../workers/agents/agent.ts';
import { PausableClock } from '../../workers/lib/clock.ts';
import { redactor } from '../../workers/lib/redact.ts';
import { removeTree } from '../../workers/lib/remove-tree.ts';
import { Meter } from '../../workers/models/meter.ts';
import type { AttemptLimits } from '../../workers/protocol/specs.ts';
import { prepareSandboxes } from '../../workers/sandbox/open.ts';

export interface ScratchOptions {
  files?: Record<string, string | Uint8Array>;
  kind?: 'none' | 'bubblewrap';
  limits?: Partial<AttemptLimits>;
  secrets?: string[];
  signal?: AbortSignal;
  /** For an agent program, whose key it holds. */
  gateway?: AgentContext['gateway'];
}

const hour = 3_600_000;

/** What an attempt would hand an agent, over a temporary folder of files. */
export async function scratchContext(options: ScratchOptions): Promise<AgentContext & { close(): Promise<void> }> {
  const { files = {}, kind = 'none', secrets = [], gateway, signal = new AbortController().signal } = options;
  const root = await realpath(await mkdtemp(join(tmpdir(), 'nightjar-agent-')));
  const workspace = join(root, 'workspace');
  await mkdir(workspace);
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(workspace, path)), { recursive: true });
    await writeFile(join(workspace, path), content);
  }
  const spec = { kind, network: 'limited' as const, docker_network: 'bridge', env: [], mounts: [] };
  const sandboxes = await prepareSandboxes({
    spec,
    stateDir: join(root, 'owner'),
    maskedPaths: [],
    say: () => {},
    signal,
  });
  const redact = redactor(secrets);
  const sandbox = await sandboxes.open({ dir: join(root, 'sandbox'), workspace, readOnly: [], redact, gateway });
  const times = { agent_time: hour, idle_time: hour, check_time: hour, provider_wait: 1000 };
  const limits = { repairs: 2, attempt_tokens: Infinity, ...times, ...options.limits };
  return {
    variables: {},
    sandbox,
    gateway,
    hostWorkspace: workspace,
    limits,
    meter: new Meter(limits),
    clock: new PausableClock(),
    evidence: join(root, 'evidence'),
    redact,
    signal,
    async close() {
      await sandbox.close();
      await removeTree(root);
    },
  };
}
