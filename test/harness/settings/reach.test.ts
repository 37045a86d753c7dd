// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how nightjar.yaml names a variable
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { reachOf } from '../../../harness/settings/reach.ts';
import { readSettings } from '../../../harness/settings/read-settings.ts';
import { folderWith } from '../tasks/reading.ts';

const sonnet = { provider: 'anthropic', model: 'm' };
const withAgent = (one: object) => ({ agents: { one } });

test.each([
  [{ setup: 'npm ci', workers: 4, branch: 'live', land: 'branch', tasks: 'queue', limits: { run_cost: 20 } }, ''],
  [{ sandbox: { image: 'node:24', memory: '2g', network: 'none' }, mcp: { docs: { command: 'serve' } } }, ''],
  [withAgent({ command: './agent.sh' }), ''],
  [withAgent({ cli: 'claude' }), ''],
  [withAgent({ ...sonnet, base_url: '${URL}' }), 'agents.one'],
  [withAgent({ ...sonnet, key_env: 'OPENAI_API_KEY' }), 'agents.one'],
  [withAgent({ ...sonnet, headers: { 'x-note': '${DEPLOY_TOKEN}' } }), 'agents.one'],
  [withAgent({ command: 'env', key_env: 'DEPLOY_TOKEN' }), 'agents.one'],
  [withAgent({ ...sonnet, price: { input: 0, output: 0 } }), 'agents.one.price'],
  [{ limits: { run_cost: 21 } }, 'limits.run_cost'],
  [{ limits: { run_cost: 'none' } }, 'limits.run_cost'],
  [{ sandbox: { kind: 'none' }, setup: 'make' }, 'sandbox.kind setup suite'],
  [{ sandbox: { network: 'limited' } }, 'sandbox.network'],
  [{ sandbox: { allow: 'example.com', ports: 5432 } }, 'sandbox.allow sandbox.ports'],
  [{ sandbox: { env: 'A', mounts: '~/.ssh', copy: '.env' } }, 'sandbox.copy sandbox.env sandbox.mounts'],
  [{ sandbox: { image: 'node:24', docker_network: 'host' } }, 'sandbox.docker_network'],
  [{ mcp: { docs: { command: 'serve', env: 'DEPLOY_TOKEN' } } }, 'mcp.docs'],
  [{ remote: 'origin', branch: 'live' }, 'branch land remote'],
  [{ redis: 'redis://example.com', notify: { heartbeat: 'https://example.com' } }, 'notify.heartbeat redis'],
  [{ logs: '../logs', tasks: '.git/hooks' }, 'tasks logs'],
])('of %j, these reach outside: %s', (change, names) => {
  const root = folderWith({ 'nightjar.yaml': stringify({ suite: 'make', agents: { sonnet }, ...change }) });
  const reach = reachOf(root, readSettings(root, { environment: 'optional', values: {} }));
  expect(reach.map(({ name }) => name).join(' ')).toBe(names);
});

test('a setting that is added later reaches outside until it has a rule', () => {
  const root = folderWith({ 'nightjar.yaml': stringify({ suite: 'make', agents: { sonnet } }) });
  expect(reachOf(root, { ...readSettings(root, { values: {} }), upload: 'x' })).toMatchObject([{ name: 'upload' }]);
});
