import type { RatchetSpec } from '../../workers/protocol/ratchets.ts';
import type {
  AgentSpec,
  AttemptLimits,
  CacheSpec,
  McpSpec,
  ModelAgentSpec,
  SandboxSpec,
} from '../../workers/protocol/specs.ts';
import type { CommitSettings } from './commit-schema.ts';
import type { ForgeSettings } from './forge-schema.ts';

export interface AgentSettings {
  spec: AgentSpec;
  weight: number;
  concurrency?: number;
}

export interface Limits extends AttemptLimits {
  failures: number;
  faults: number;
  ci_rounds: number;
  fault_wait: number;
  outage: number;
  /** Unset, the default holds. */
  run_cost?: number | 'none';
}

export interface Notify {
  email?: { to: string[]; from: string; smtp: string };
  webhook?: string;
  heartbeat?: string;
}

/** nightjar.yaml with its defaults filled in. Durations are milliseconds. */
export interface Settings {
  branch?: string;
  /** As written: relative to the repository's root, or absolute. */
  tasks: string;
  logs: string;
  setup?: string;
  update_lockfile?: string;
  cache?: CacheSpec;
  suite: string;
  lint?: string[];
  format?: string;
  known_failures?: string[];
  workers: number;
  land: 'direct' | 'branch' | 'pull-request';
  commit?: CommitSettings;
  remote?: string;
  share_state?: boolean;
  forge?: ForgeSettings;
  redis?: string;
  workspace_suite: boolean;
  batch?: number;
  mutation?: boolean;
  agents: AgentSettings[];
  mcp?: McpSpec;
  draw: 'weight' | 'adaptive';
  roles: { write_tests?: AgentSpec; escalate?: AgentSpec; review?: ModelAgentSpec; advise?: ModelAgentSpec };
  protect: string[];
  test_files: string[];
  /** In the file's order, and never empty. */
  ratchets?: RatchetSpec[];
  sandbox: SandboxSpec;
  limits: Limits;
  notify: Notify;
  /** Names of the variables whose values must be redacted. */
  secrets: string[];
}

export type Commands = Pick<Settings, 'setup' | 'suite' | 'lint' | 'format'>;
