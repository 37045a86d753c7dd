// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how nightjar.yaml names a variable
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startListener } from '../harness/notify/listener.ts';
import { startMailbox } from '../rig/mailbox.ts';
import { dockerEnv, needs, sandboxSettings } from '../rig/needs.ts';
import { honest, repository, withRemote } from '../rig/night.ts';
import { apis, call, inOrder, madeUpKey, scriptedModel } from '../rig/scripted-model.ts';
import { narrowPath } from '../rig/stand-ins.ts';

/** Each part's finding, as in `ok: …`. */
async function doctor(repo, ...flags) {
  const { exitCode, stdout } = await repo.nightjar('doctor', '--json', ...flags);
  const { ok, parts } = JSON.parse(stdout);
  expect(exitCode).toBe(ok ? 0 : 1);
  return { ok, ...Object.fromEntries(parts.map(({ part, state, detail }) => [part, `${state}: ${detail}`])) };
}
const like = (pattern) => expect.stringMatching(pattern);

test('a sound project passes, and nobody hears of it until --send', async () => {
  const mailbox = await startMailbox({ login: { user: 'me', password: 'pass word' } });
  const [hook, monitor] = [await startListener(), await startListener()];
  const notify = { email: { to: 'me@example.com', smtp: mailbox.url }, webhook: hook.url, heartbeat: monitor.url };
  const repo = repository({ tasks: ['a'], settings: { notify, remote: 'origin' } });
  const { push, remote } = withRemote(repo);
  const tip = push({ 'new.txt': 'A colleague wrote this.' });
  const refs = () => [repo.git('for-each-ref'), repo.git('-C', remote, 'for-each-ref')];
  const before = refs();

  expect(await doctor(repo)).toMatchObject({
    ok: true,
    remote: like(/^ok/),
    branch: like(`^ok: main is at ${tip.slice(0, 7)}`),
    sandbox: like(/^warning: With `kind: none`/),
    mail: like(/^ok/),
    webhook: like(/^ok/),
    heartbeat: like(/^ok/),
  });
  expect(mailbox.mails).toEqual([]);
  expect(refs()).toEqual(before);
  expect(readdirSync(join(repo.home, '.cache/nightjar'))).toEqual([]);

  expect((await repo.nightjar('doctor', '--send')).stdout).toMatch(/^ok +mail +A trial notice.*No problem found.$/ms);
  expect(mailbox.mails).toMatchObject([{ subject: '[nightjar] repo: a trial notice' }]);
  expect(hook.requests.map(({ path }) => path)).toEqual(['/', '/s3cret']);
  expect(monitor.requests.map(({ path }) => path)).toEqual(['/', '/']);
});

test('each broken part has its row and its fix, and no secret shows', async () => {
  const mailbox = await startMailbox({ login: { user: 'me', password: 'right' } });
  const notify = {
    email: { to: 'me@example.com', smtp: mailbox.url.replace('right', 'hunter2') },
    webhook: '${UNSET_HOOK}',
    heartbeat: mailbox.url.replace(/smtp:.*@/, 'http://'),
  };
  const repo = repository({
    agent: 'no-such-agent',
    tasks: [{ id: 'bad', spec: 'It has no test.' }],
    settings: { notify, setup: 'no-such-installer', suite: 'git status && no-such-runner' },
  });
  repo.git('config', 'commit.gpgsign', 'true');
  repo.git('config', 'gpg.program', 'false');

  const found = await doctor(repo);
  expect(found).toMatchObject({
    ok: false,
    settings: like(/^problem: .*needs UNSET_HOOK/),
    tasks: like(/^problem: tasks\/bad.yaml:1: `test` is missing/),
    signing: like(/^problem: .*could not sign/),
    disk: like(/^ok/),
    programs: like(/^problem: The sandbox lacks no-such-installer, no-such-runner\./),
    'agent scripted': like(/^problem: Its command does not start.*no-such-agent/),
    mail: like(/^problem: .*refused the login \(it answered 535\)/),
    webhook: like(/^skipped/),
    heartbeat: like(/^problem: Its server could not be reached/),
  });
  expect(JSON.stringify(found)).not.toContain('hunter2');
});

test('a git filter that is not set up is a warning', async () => {
  const lfs = repository({ files: { '.gitattributes': '*.png filter=lfs\n', 'a.png': 'a pointer' } });
  expect(await doctor(lfs)).toMatchObject({ branch: like(/^warning: .*lfs is not set up/), programs: like(/^ok/) });
});

test('a repository that a run would refuse is a problem', async () => {
  const nested = repository();
  nested.git('update-index', '--add', '--cacheinfo', `160000,${'a'.repeat(40)},lib`);
  nested.commit({ '.gitmodules': '[submodule "lib"]\npath = lib\n' });
  expect((await doctor(nested)).branch).toMatch(/^problem: .*git submodule update/);

  const lost = repository({ settings: { remote: 'nowhere' } });
  expect(await doctor(lost)).toMatchObject({
    remote: like(/^problem: main could not be fetched/),
    branch: like(/^skipped/),
  });

  lost.write({ 'nightjar.yaml': 'suit: make\n' });
  expect(await doctor(lost)).toEqual({ ok: false, git: like(/^ok/), settings: like(/Did you mean `suite`/) });
});

test.each(apis)('a model makes one tool call over %s, and a wrong key is named', async (api) => {
  const model = await scriptedModel(api, inOrder(call('read', { path: 'trial.txt' })));
  const { kind, name, ...right } = model.spec;
  const agents = { right, wrong: { ...right, key_env: 'MADE_UP_KEY' } };
  const repo = repository({ settings: { agents }, env: { SCRIPTED_KEY: madeUpKey } });
  expect(await doctor(repo)).toMatchObject({
    'agent right': 'ok: scripted-1 answered, and called a tool.',
    'agent wrong': like(/^problem: .*check MADE_UP_KEY/),
  });
  const limits = model.requests.map(({ body }) => body.max_tokens ?? body.max_output_tokens);
  expect(limits).toEqual(Array(2).fill(api === 'chat' ? undefined : 4000));
});

test('a server that refuses the second request, cuts the prompt or calls no tool does not pass', async () => {
  const read = call('read', { path: 'trial.txt' });
  const model = await scriptedModel('chat', ({ model, turns }) => {
    if (model === 'strict') return turns ? { error: { status: 400, message: 'A signature is missing.' } } : read;
    return model === 'small' ? { ...read, usage: { input: 4096 } } : { text: 'OK' };
  });
  const { kind, name, ...keys } = model.spec;
  const agents = Object.fromEntries(['strict', 'small', 'plain'].map((model) => [model, { ...keys, model }]));
  expect(await doctor(repository({ settings: { agents }, env: { SCRIPTED_KEY: madeUpKey } }))).toMatchObject({
    'agent strict': like(/^problem: .*A signature is missing/),
    'agent small': like(/^problem: .*OLLAMA_CONTEXT_LENGTH/),
    'agent plain': like(/^warning: .*called no tool/),
  });
});

test('a Claude Code that is too old is named, and so is the server that its key goes to', async () => {
  const env = { ANTHROPIC_API_KEY: madeUpKey, ANTHROPIC_BASE_URL: 'http://127.0.0.1:9/s3cret' };
  const repo = repository({ settings: { agents: { claude: { cli: 'claude' } } }, env });
  narrowPath(repo, [], { claude: 'echo "2.1.99 (Claude Code)"' });
  expect(await doctor(repo)).toMatchObject({
    'agent claude': like(/^problem: Claude Code 2.1.99 is too old/),
    'key claude': 'ok: ANTHROPIC_API_KEY goes to 127.0.0.1:9.',
  });
});

test('it says who pays for a program, and points out a key that lies unused', async () => {
  const agents = { claude: { cli: 'claude', key_env: 'CLAUDE_CODE_OAUTH_TOKEN' }, codex: { cli: 'codex' } };
  const repo = repository({
    settings: { agents },
    env: { CLAUDE_CODE_OAUTH_TOKEN: madeUpKey, ANTHROPIC_API_KEY: madeUpKey },
  });
  narrowPath(repo, [], { claude: 'echo "3.2.1 $1"' });
  expect(await doctor(repo)).toMatchObject({
    'key claude': like(
      /^warning: It uses CLAUDE_CODE_OAUTH_TOKEN.*Claude subscription.\nANTHROPIC_API_KEY is set, but/,
    ),
    'agent claude': like(/^problem: Agent claude cannot start Claude Code: claude exited before its first event/),
    'key codex': like(/^problem: OPENAI_API_KEY is not set/),
    'agent codex': like(/^problem: codex does not start/),
  });
});

test.for(['bubblewrap', 'docker'] as const)(
  'it looks for scripts inside %s, not in the checkout',
  async (kind, context) => {
    needs(context, kind);
    const agents = {
      committed: { command: 'sh in.sh' },
      loose: { command: './out.sh' },
      installed: { command: './made.sh' },
    };
    const repo = repository({
      files: { 'in.sh': 'true\n' },
      settings: { agents, sandbox: sandboxSettings(kind), setup: 'echo true > made.sh && chmod +x made.sh' },
      env: dockerEnv,
    });
    repo.write({ 'out.sh': 'true\n' }, 0o755);
    expect(await doctor(repo)).toMatchObject({
      sandbox: `ok: A trial command ran in ${kind}.`,
      programs: like(/^ok: The sandbox has echo, chmod, test\./),
      'agent committed': like(/^ok/),
      'agent loose': like(/^problem: .*must be committed/),
      'agent installed': like(/^ok/),
    });
  },
);

test('a sandbox that does not start hides no other part', async () => {
  const repo = repository({ settings: { sandbox: { kind: 'bubblewrap' } } });
  narrowPath(repo, []);
  expect(await doctor(repo)).toMatchObject({
    sandbox: like(/^problem: bubblewrap is not installed/),
    programs: like(/^skipped/),
    'key scripted': 'ok: It is given MADE_UP_KEY.',
  });
});

test('a run in progress goes on undisturbed', async () => {
  const agent = `test $NIGHTJAR_TASK = doctor && exit; cue started; await go; ${honest}`;
  const repo = repository({ agent, tasks: ['a'] });
  const run = repo.nightjar('run');
  await repo.await('started');
  expect((await doctor(repo)).ok).toBe(true);
  repo.cue('go');
  await repo.morningAfter(run);
  expect(repo.story).toEqual(['a merged']);
});
