import { expect, test } from 'vitest';
import { bash } from '../../../../workers/agents/built-in/tools/bash.ts';
import type { SandboxSpec } from '../../../../workers/protocol/specs.ts';

test.each<[Partial<SandboxSpec>, string]>([
  [{}, 'and no network.'],
  [{ network: 'all' }, 'and a network.'],
  [{ ports: [5432] }, 'on localhost: port 5432.'],
  [{ kind: 'none' }, 'and a network.'],
  [{ services: { redis: { image: 'redis', env: {} } } }, 'no network. These services are on localhost: redis.'],
])('with %j, the model is told what its commands can reach', (spec, words) => {
  const usual: SandboxSpec = { kind: 'docker', network: 'limited', docker_network: 'bridge', env: [], mounts: [] };
  expect(bash({ ...usual, ...spec }).description).toContain(words);
});
