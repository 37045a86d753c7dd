import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSettings } from '../../harness/settings/read-settings.ts';
import { TaskReader } from '../../harness/tasks/read-tasks.ts';
import { dockerEnv, needs } from '../rig/needs.ts';
import { repository } from '../rig/night.ts';
import { call, inOrder, madeUpKey, scriptedModel } from '../rig/scripted-model.ts';
import { narrowPath } from '../rig/stand-ins.ts';

function newProject(files = {}, env = {}) {
  const repo = repository({ files, env: { DOCKER_HOST: 'unix:///dev/null/no-engine', ...env } });
  rmSync(join(repo.root, 'nightjar.yaml'));
  return repo;
}

/** Whatever it writes, a run must be able to read. */
async function init(repo, flags = ['--no-trial']) {
  const { exitCode, all } = await repo.nightjar('init', ...flags);
  expect(exitCode, all).toBe(0);
  const settings = readSettings(repo.root);
  const { tasks, invalid } = new TaskReader(repo.root, settings).read();
  expect(invalid).toEqual([]);
  return { all, settings, tasks };
}

const scripted = { 'package.json': '{ "scripts": { "test": "vitest run" } }' };
const oneTest = "require('node:test')('one', () => {});\n";
const twoTest = "require('node:test')('two', () => require('node:assert').equal(require('./two.js').two, 2));\n";
const pyproject = '[project]\nname = "a"\n[project.optional-dependencies]\ntest = ["pytest"]\ndocs = []\n';

test.each([
  ['npm', { ...scripted, 'package-lock.json': '' }, 'npm ci', 'npm test'],
  ['npm', { 'package.json': '{}' }, 'npm install --no-package-lock', 'node --test'],
  ['pnpm', { ...scripted, 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile', 'pnpm test'],
  ['Yarn', { ...scripted, 'yarn.lock': '__metadata:\n' }, 'yarn install --immutable', 'yarn test'],
  [
    'uv',
    { 'pyproject.toml': pyproject, 'uv.lock': '' },
    'uv sync --locked --extra test &&',
    'uv run --no-sync python -m pytest',
  ],
  [
    'pip',
    { 'pyproject.toml': pyproject, 'requirements.txt': '' },
    "-r requirements.txt -e '.[test]'",
    '. ~/venv/bin/activate && python -m pytest',
  ],
  [
    'pip',
    { 'pyproject.toml': `${pyproject}[dependency-groups]\ndev = []\nlint = []\n` },
    "'pip>=25.1' && ~/venv/bin/pip install -e '.[test]' --group dev pytest",
    '. ~/venv/bin/activate && python -m pytest',
  ],
  ['Go', { 'go.mod': '' }, 'go mod download', 'go test ./...'],
  ['Cargo', { 'Cargo.toml': '', 'Cargo.lock': '' }, 'cargo fetch --locked', 'cargo test --offline --workspace'],
])('it recognises a project of %s', async (name, files, setup, suite) => {
  const repo = newProject(files);
  narrowPath(repo, []);
  const { all, settings, tasks } = await init(repo);
  expect(all).toContain(`Project  ${name}, on the branch main`);
  expect(settings).toMatchObject({ branch: 'main', setup: expect.stringContaining(setup), suite });
  expect(tasks).toMatchObject([{ id: 'example', hold: true }]);
  expect(repo.uncommitted()).toEqual([]);
});

test("it takes the commits' form and CI's steps from the project, and keeps out of its tasks package", async () => {
  const repo = newProject({
    ...scripted,
    'package-lock.json': '',
    'tasks/__init__.py': '',
    '.github/workflows/ci.yml': 'on: push\njobs: { a: { steps: [{ run: npm ci }, { run: npx cypress run }] } }\n',
  });
  for (const number of [1, 2, 3, 4, 5])
    repo.commit({ n: `${number}` }, `feat(x): change ${number}\n\nSigned-off-by: User <user@example.com>`);
  narrowPath(repo, []);
  const { settings } = await init(repo);

  expect(settings).toMatchObject({ tasks: 'nightjar-tasks', commit: { subject: 'fix: {title}', sign_off: true } });
  expect(repo.read('nightjar.yaml')).toMatch(/^# +it needs a browser:\n# +npx cypress run$/m);
});

test('from nothing to a merged task in an npm project', async (context) => {
  needs(context, 'bubblewrap');
  const edit = call('bash', { command: 'echo "exports.two = 2" > two.js' });
  const model = await scriptedModel('messages', inOrder(edit));
  const files = { 'package.json': '{ "scripts": { "test": "node --test" } }', 'one.test.js': oneTest };
  const repo = newProject(files, { ANTHROPIC_API_KEY: madeUpKey });
  const { all } = await init(repo, []);
  expect(all).not.toContain('First:');

  const local = repo
    .read('nightjar.yaml')
    .replace('provider: anthropic', `$&, base_url: "${model.url}", key_env: ANTHROPIC_API_KEY`)
    .replace('kind: bubblewrap', '$&\n  network: none');
  repo.write({ 'nightjar.yaml': local, 'two.test.js': twoTest });
  repo.tasks({ id: 'two', spec: 'Export two from two.js.', test: 'npm test -- two.test.js', given: 'two.test.js' });
  await repo.night();
  expect(repo.story).toEqual(['two merged']);
});

test.each([
  ['sonnet', {}, [], 'Export ANTHROPIC_API_KEY'],
  ['gpt', { OPENAI_API_KEY: madeUpKey }, ['claude'], 'pays with OPENAI_API_KEY'],
  ['claude', { ANTHROPIC_API_KEY: madeUpKey, CLAUDE_CODE_OAUTH_TOKEN: madeUpKey }, ['claude'], 'pays with CLAUDE_CODE'],
  ['codex', {}, ['codex'], 'codex login'],
])('it chooses the agent %s, and writes no key', async (name, env, programs, advice) => {
  const repo = newProject(scripted, env);
  narrowPath(repo, [], Object.fromEntries(programs.map((program) => [program, 'exit 1'])));
  const { all, settings } = await init(repo);
  expect(settings.agents.map(({ spec }) => spec.name)).toEqual([name]);
  expect(all).toContain(advice);
  expect(all + repo.read('nightjar.yaml')).not.toContain(madeUpKey);
});

test('with no sandbox and no known project it says so, and writes nothing that could merge', async () => {
  const repo = newProject();
  narrowPath(repo, [], { bwrap: 'echo "no user namespaces" >&2; exit 1' });
  repo.git('branch', '-m', '007');
  const { all, settings } = await init(repo, []);
  expect(all).toMatch(/Set `suite`.*\n.*Get a sandbox to work/);
  expect(settings).toMatchObject({ branch: '007', suite: expect.stringMatching(/&& false$/) });
  expect(settings.sandbox.kind).not.toBe('none');
  expect(await repo.nightjar('doctor')).toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/`suite`/) });
});

test('without bubblewrap it takes Docker, with a Dockerfile where the image lacks something', async (context) => {
  needs(context, 'docker');
  const [plain, go] = [newProject(scripted, dockerEnv), newProject({ 'go.mod': '' }, dockerEnv)];
  narrowPath(plain, []);
  narrowPath(go, [], { claude: 'exit 1' });
  expect((await init(plain)).settings.sandbox).toMatchObject({ kind: 'docker', image: 'node:24' });
  expect(plain.has('nightjar.Dockerfile')).toBe(false);
  expect((await init(go)).settings.sandbox.dockerfile).toMatch(
    /^FROM golang:1\n.*^ENV GOPATH=\n.*^COPY --from=node:.*^ARG CLAUDE_CODE_VERSION=latest\nARG CODEX_VERSION=\n/ms,
  );
});

test('it overwrites nothing, and keeps out of a tasks folder that is not its own', async () => {
  const repo = newProject({ ...scripted, 'tasks/main.yml': '- name: Install\n  apt: { name: git }\n' });
  narrowPath(repo, []);
  repo.write({ 'nightjar-tasks/example.yaml': 'spec: Mine.\ntest: "false"\n' });
  expect(await init(repo)).toMatchObject({ settings: { tasks: 'nightjar-tasks' }, tasks: [{ spec: 'Mine.' }] });

  repo.write({ 'nightjar.yaml': '# Half written' });
  rmSync(join(repo.root, '.nightjar'), { recursive: true });
  expect((await repo.nightjar('init')).all).toContain('is there already');
  expect(repo.read('nightjar.yaml')).toBe('# Half written');
  expect(repo.has('.nightjar/task.schema')).toBe(true);
});

test('a repository with no commit is refused', async () => {
  const repo = newProject();
  repo.git('update-ref', '-d', 'refs/heads/main');
  expect(await repo.nightjar('init')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Commit your project'),
  });
  expect(repo.has('nightjar.yaml')).toBe(false);
});

test('init writes down the server that the environment names, unless its address may hold a secret', async () => {
  const env = { ANTHROPIC_API_KEY: madeUpKey, ANTHROPIC_BASE_URL: 'http://127.0.0.1:9/llm' };
  const plain = newProject({}, env);
  narrowPath(plain, []);
  expect((await init(plain)).settings.agents).toMatchObject([{ spec: { base_url: env.ANTHROPIC_BASE_URL } }]);

  const secret = newProject({}, { ...env, ANTHROPIC_BASE_URL: 'http://me:hunter2@127.0.0.1:9' });
  narrowPath(secret, []);
  await secret.nightjar('init');
  expect(secret.read('nightjar.yaml')).toMatch(/base_url: "\$\{ANTHROPIC_BASE_URL\}"/);
});
