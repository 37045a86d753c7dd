// biome-ignore-all lint/suspicious/noTemplateCurlyInString: nightjar.yaml names variables this way
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { readSettings } from '../../../harness/settings/read-settings.ts';
import { settingsSchema } from '../../../harness/settings/settings-schema.ts';
import { taskSchema } from '../../../harness/tasks/task-schema.ts';
import { Refusal } from '../../../workers/lib/errors.ts';
import { folderWith, leastSettings } from '../tasks/reading.ts';

afterEach(() => vi.unstubAllEnvs());

const rootWith = (more: string): string => folderWith({ 'nightjar.yaml': leastSettings + more });

function refusalOf(root: string): string {
  try {
    readSettings(root, { environment: 'required' });
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
  throw new Error('The settings were accepted.');
}

test('a suite and one agent are enough', () => {
  expect(readSettings(rootWith(''))).toEqual({
    tasks: 'tasks',
    logs: 'logs',
    suite: 'npm test',
    workers: 1,
    workspace_suite: false,
    land: 'direct',
    roles: {},
    draw: 'weight',
    protect: [],
    test_files: [],
    agents: [{ spec: { kind: 'command', name: 'mine', command: './agent.sh' }, weight: 1 }],
    sandbox: { kind: 'bubblewrap', network: 'allowlist', docker_network: 'bridge', env: [], mounts: [] },
    limits: {
      failures: 2,
      faults: 3,
      provider_wait: 300_000,
      repairs: 2,
      agent_time: 2_700_000,
      idle_time: 600_000,
      check_time: 1_800_000,
      ci_rounds: 2,
      fault_wait: 30_000,
      outage: 21_600_000,
      attempt_tokens: 300_000,
    },
    notify: {},
    secrets: [],
  });
});

test('keys left empty take their defaults', () => {
  const root = rootWith('setup:\nworkers:\nsandbox:\nnotify: ~\nlimits:\n  failures:\n');
  expect(readSettings(root)).toEqual(readSettings(rootWith('')));
});

test("model agents get their provider's API and key variable", () => {
  const { agents, secrets } = readSettings(
    rootWith(`  a: { provider: anthropic, model: m, weight: 0.5, price: { input: 3, output: 15 } }
  b: { provider: openai, model: 4.10, concurrency: 2 }
  c: { provider: openai, model: m, api: chat, base_url: "http://localhost:8080/v1", key_env: LOCAL, context: 8000, seed: 0 }`),
  );
  expect(agents.slice(1)).toMatchObject([
    { weight: 0.5, spec: { kind: 'model', name: 'a', api: 'messages', price: { input: 3, output: 15 } } },
    { concurrency: 2, spec: { name: 'b', api: 'responses', model: '4.10' } },
    { spec: { name: 'c', api: 'chat', base_url: 'http://localhost:8080/v1', context: 8000, seed: 0 } },
  ]);
  expect(secrets).toEqual(['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'LOCAL']);
});

test("a program needs no model, and gets its provider's key variable", () => {
  const { agents, secrets } = readSettings(
    rootWith(`  a: { cli: claude }
  b: { cli: codex, model: m, base_url: "http://localhost:8080/v1", key_env: OPENAI_API_KEY, price: { input: 1, output: 2 } }
  c: { cli: claude, model: opus, key_env: PLAN }`),
  );
  expect(agents.slice(1).map(({ spec }) => spec)).toMatchObject([
    { kind: 'program', name: 'a', cli: 'claude', model: null },
    { cli: 'codex', model: 'm', base_url: 'http://localhost:8080/v1', price: { input: 1, output: 2 } },
    { cli: 'claude', model: 'opus' },
  ]);
  expect(secrets).toEqual(['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'PLAN']);
});

test('a Dockerfile chooses Docker and travels as text', () => {
  const root = folderWith({
    'nightjar.yaml': `${leastSettings}sandbox: { dockerfile: ci/Dockerfile, memory: 1.5GB, mounts: [~/.npmrc, data, /opt] }`,
    'ci/Dockerfile': 'FROM node:24\n',
  });
  expect(readSettings(root).sandbox).toMatchObject({
    kind: 'docker',
    dockerfile: 'FROM node:24\n',
    memory: 1.5 * 2 ** 30,
    mounts: ['~/.npmrc', join(root, 'data'), '/opt'],
  });
});

test.each([
  ['500ms', 500],
  ['1.5h', 5_400_000],
  ['1h 30m', 5_400_000],
  ['45 minutes', 2_700_000],
])('%s is a duration', (written, milliseconds) => {
  expect(readSettings(rootWith(`limits: { outage: ${written} }`)).limits.outage).toBe(milliseconds);
});

test('every mistake gets a line of its own', () => {
  const root = folderWith({
    'nightjar.yaml': 'suit: x\nworkers: two\nagents: { a: { command: x } }\nlimits:\n  outage: 6\n',
  });
  expect(refusalOf(root).split('\n')).toEqual([
    'nightjar.yaml:1: `suit` is not a known key. Did you mean `suite`?',
    'nightjar.yaml:2: `workers` is `two`, but must be a whole number, 1 or more. Write it in plain digits.',
    'nightjar.yaml:5: `limits.outage` is `6`, but must be a duration with a unit, from 1ms to 24d. Write it like 30s, 45m or 6h.',
  ]);
});

test.each([
  ['land: sideways', 'pull-request'],
  ['land: pull-request', 'needs a remote'],
  ['protect: [../x]', "from the repository's root"],
  ['roles: { review: mine }', 'needs an agent with `provider`'],
  ['roles: { escalate: nobody }', 'names no agent'],
  ['  c: { cli: gemini }', 'claude or codex'],
  ['  c: { cli: claude, provider: anthropic }', '`agents.c.provider` means nothing'],
  ['  c: { cli: codex, context: 8000 }', '`agents.c.context` means nothing'],
  ['  c: { cli: codex, command: x }', '`agents.c.cli` means nothing'],
  ['  c: { cli: claude, effort: minimal }', 'must suit anthropic'],
  ['  c: { provider: anthropic, model: m, seed: 1 }', 'is taken only by `api: chat`'],
  ['  c: { comand: x }', 'Did you mean `command`?'],
  ['  c: { weight: 1 }', 'does not say what to run'],
  ['  c: { provider: openai }', '`agents.c.model` is missing'],
  ['  c: { provider: anthropic, model: m, api: chat }', 'must suit anthropic'],
  ['  c: { command: x, model: m }', '`agents.c.model` means nothing'],
  ['  my agent: { command: x }', 'is not a usable name'],
  ['  __proto__: { command: x }', '`__proto__`'],
  ['sandbox: { kind: bubblewrap, image: x }', '`sandbox.image` applies only to Docker'],
  ['sandbox: { docker_network: host }', 'the sandbox is bubblewrap'],
  ['sandbox: { image: x, dockerfile: y }', 'both name the image'],
  ['sandbox: { dockerfile: y }', '`sandbox.dockerfile` does not exist'],
  ['sandbox: { kind: none, network: none }', 'cannot be cut off'],
  ['sandbox: { image: "${IMAGE}" }', 'read only in URLs, addresses and headers'],
  ['sandbox: docker', 'must be a mapping'],
  ['limits: { agent_time: 30d }', 'from 1ms to 24d'],
  ['limits: { run_cost: $5 }', 'with no unit'],
  ['branch: --force', 'a name that git accepts'],
  ['logs: .', 'a folder of its own'],
  ['suite: again', 'already set on line 1'],
  ['setup: ! test -d x', 'leading `!`'],
  ['notify: { webhook: ${HOOK} }', 'Put that value in quotes'],
  ['notify: { webhook: "${HOOK:-x}" }', 'a form that is not read'],
  ['notify: { email: { to: me, smtp: "smtp://h" } }', '`notify.email.to` is not one email address'],
  ['notify: { email: { smtp: "smtp://h" } }', '`notify.email.to` is missing'],
])('%s is refused', (line, cause) => {
  const [only, ...others] = refusalOf(rootWith(`${line}\n`)).split('\n');
  expect(only).toMatch(/^nightjar\.yaml:4: /);
  expect(only).toContain(cause);
  expect(others).toEqual([]);
});

test.each([
  [{}, 'nightjar.yaml:1: The file does not exist.'],
  [{ 'nightjar.yaml': '# nothing yet\n' }, '`suite` is missing. Add it.\nnightjar.yaml:1: `agents` is missing.'],
  [{ 'nightjar.yaml': 'suite: x\nagents: { a: { command: x, weight: 0 } }' }, 'all have weight 0'],
  [{ 'nightjar.yaml': `${leastSettings}---\nworkers: 2` }, 'nightjar.yaml:5: A second document'],
])('unusable settings are refused as a whole: %j', (files, cause) => {
  expect(refusalOf(folderWith(files))).toContain(cause);
});

describe('variables', () => {
  const notify = 'setup: echo ${SMTP}\nnotify:\n  email:\n    to: ${TO}\n    smtp: ${SMTP}\n';

  test('are read in URLs and addresses, never in commands', () => {
    vi.stubEnv('TO', 'me@example.com');
    vi.stubEnv('SMTP', 'smtp://me:$&pw@localhost');
    expect(readSettings(rootWith(notify))).toMatchObject({
      setup: 'echo ${SMTP}',
      notify: { email: { to: ['me@example.com'], from: 'me@example.com', smtp: 'smtp://me:$&pw@localhost' } },
      secrets: ['SMTP'],
    });
  });

  test('stop only a command that requires them', () => {
    vi.stubEnv('TO', 'me@example.com');
    vi.stubEnv('SMTP', undefined);
    const root = rootWith(notify);
    expect(readSettings(root, { environment: 'optional' }).notify.email?.smtp).toBe('${SMTP}');
    expect(refusalOf(root)).toMatch(/^nightjar\.yaml:8: `notify\.email\.smtp` needs SMTP.* Export it/);
  });

  test('no message shows a secret, whether from the environment or pasted in', () => {
    vi.stubEnv('TO', 'hunter2');
    vi.stubEnv('SMTP', 'hunter2');
    const pasted = '  k: { command: x, key_env: sk-hunter2 }\nsandbox: { env: A=hunter2 }\n';
    const message = refusalOf(rootWith(`${pasted}${notify}  webhook: hunter2\n`));
    expect(message.split('\n')).toHaveLength(5);
    expect(message).not.toContain('hunter2');
  });

  test('passed to the sandbox are secret by name, or by holding a URL', () => {
    vi.stubEnv('DB', 'postgres://me:pw@localhost/db');
    const { secrets } = readSettings(rootWith('sandbox: { env: [CI, NPM_TOKEN, GIT_AUTHOR_NAME, REDIS_URL, DB] }'));
    expect(secrets).toEqual(['NPM_TOKEN', 'REDIS_URL', 'DB']);
  });
});

test('the schemas convert to JSON Schema', () => {
  const settings = z.toJSONSchema(settingsSchema('.', { values: {}, need: 'optional' }), { io: 'input' });
  expect(settings).toMatchObject({ required: ['suite', 'agents'], properties: { workers: { type: 'integer' } } });
  const task = z.toJSONSchema(taskSchema, { io: 'input' });
  expect(task).toMatchObject({ required: ['spec'], properties: { hold: { type: 'boolean' } } });
});
