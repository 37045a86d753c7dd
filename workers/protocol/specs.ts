// The parts of nightjar.yaml that travel with a job. Keys keep the file's spelling; defaults are filled in,
// durations are milliseconds and sizes are bytes.

import { z } from 'zod';
import { apiNames, efforts, providerNames } from './providers.ts';

const serviceSpecSchema = z.object({
  image: z.string(),
  env: z.record(z.string(), z.string()),
  /** Run in the service's container until it passes. */
  ready: z.string(),
  ready_time: z.number(),
});
export type ServiceSpec = z.infer<typeof serviceSpecSchema>;

export const sandboxSpecSchema = z.object({
  kind: z.enum(['docker', 'bubblewrap', 'none']),
  image: z.string().optional(),
  /** The Dockerfile's text, so that a worker needs no copy of the repository to build it. */
  dockerfile: z.string().optional(),
  network: z.enum(['limited', 'allowlist', 'all', 'none']),
  /** `host`, `host:port` or `*.domain`. */
  allow: z.array(z.string()).optional(),
  docker_network: z.string(),
  /** Names only: each worker reads the values from its own environment. */
  env: z.array(z.string()),
  /** Absolute paths, or `~/…` for the same place under the private HOME. */
  mounts: z.array(z.string()),
  /** Globs of the encrypted files that checkouts get decrypted. */
  decrypt: z.array(z.string()).optional(),
  /** Globs from the checkout's root. The files themselves travel as a job's `copied`. */
  copy: z.array(z.string()).optional(),
  /** Of the host's loopback. */
  ports: z.array(z.number()).optional(),
  memory: z.number().optional(),
  services: z.record(z.string(), serviceSpecSchema).optional(),
});
export type SandboxSpec = z.infer<typeof sandboxSpecSchema>;

/** Whether a command can change nothing but the files of its own sandbox. */
export function changesOnlyFiles({ kind, network, services = {}, ports = [] }: SandboxSpec): boolean {
  return kind !== 'none' && network !== 'all' && ports.length + Object.keys(services).length === 0;
}

/** Globs from the checkout's root. A path may also start with `~/`, for the private HOME. Without `paths`, all that setup makes is kept. */
export const cacheSpecSchema = z.object({ paths: z.array(z.string()).optional(), key: z.array(z.string()) });
export type CacheSpec = z.infer<typeof cacheSpecSchema>;

/** USD per million tokens. */
const priceSchema = z.object({
  input: z.number(),
  output: z.number(),
  cache_read: z.number().optional(),
  cache_write: z.number().optional(),
});

/** As written: each worker fills in a `${NAME}` from its own environment. */
const headersSchema = z.record(z.string(), z.string());

export const modelAgentSchema = z.object({
  kind: z.literal('model'),
  name: z.string(),
  provider: z.enum(providerNames),
  api: z.enum(apiNames),
  model: z.string(),
  base_url: z.string().optional(),
  headers: headersSchema.optional(),
  /** Without it, no key is sent. */
  key_env: z.string().optional(),
  price: priceSchema.optional(),
  effort: z.enum(efforts).optional(),
  /** The model's context window, in tokens. */
  context: z.number().optional(),
  /** Only Chat Completions takes one. */
  seed: z.number().optional(),
});
export type ModelAgentSpec = z.infer<typeof modelAgentSchema>;

const programAgentSchema = z.object({
  kind: z.literal('program'),
  name: z.string(),
  /** A name in workers/agents/programs/programs.ts. */
  cli: z.string(),
  /** Null leaves the choice to the program. */
  model: z.string().nullable(),
  base_url: z.string().optional(),
  headers: headersSchema.optional(),
  key_env: z.string().optional(),
  price: priceSchema.optional(),
  effort: z.enum(efforts).optional(),
});
export type ProgramAgentSpec = z.infer<typeof programAgentSchema>;

/** `acp`: the command speaks the Agent Client Protocol. With `api`, it reaches its model through the gateway. */
const commandAgentSchema = z.object({
  kind: z.enum(['command', 'acp']),
  name: z.string(),
  command: z.string(),
  key_env: z.string().optional(),
  api: z.enum(apiNames).optional(),
  base_url: z.string().optional(),
  headers: headersSchema.optional(),
  price: priceSchema.optional(),
});
export type CommandAgentSpec = z.infer<typeof commandAgentSchema>;

export const agentSpecSchema = z.discriminatedUnion('kind', [modelAgentSchema, programAgentSchema, commandAgentSchema]);
export type AgentSpec = z.infer<typeof agentSpecSchema>;

/** Whether nothing tells what it spends. */
export function isUnmetered(spec: AgentSpec | undefined): boolean {
  return spec !== undefined && 'command' in spec && spec.api === undefined;
}

/** By the server's name. `env` has only names: each worker reads the values from its own environment. */
export const mcpSpecSchema = z.record(z.string(), z.object({ command: z.string(), env: z.array(z.string()) }));
export type McpSpec = z.infer<typeof mcpSpecSchema>;

export const attemptLimitsSchema = z.object({
  repairs: z.number(),
  agent_time: z.number(),
  idle_time: z.number(),
  provider_wait: z.number(),
  check_time: z.number(),
  attempt_tokens: z.number(),
  attempt_cost: z.number().optional(),
});
export type AttemptLimits = z.infer<typeof attemptLimitsSchema>;
