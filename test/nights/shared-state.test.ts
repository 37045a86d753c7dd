import { spawnSync } from 'node:child_process';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { secret } from '../rig/audit.ts';
import { appointment } from '../rig/clock.ts';
import { freshClone, publish, sharing } from '../rig/clones.ts';
import { onForge } from '../rig/forge.ts';
import { honest, repository, task } from '../rig/night.ts';
import type { Scratch } from '../rig/scratch.ts';
import { doubling, draftFor, hiddenWord, withWriter, writing } from '../rig/writer.ts';

const schedule = ['schedule', '--kind', 'github', '--source', 'https://example.com/nightjar.git#0a1b2c3'];

/** Returns what starts a run as its workflow would. */
async function scheduled(repo: Scratch) {
  await publish(repo);
  const { stdout } = await repo.nightjar(...schedule, '--print');
  const [, trusted] = /--hosted '(.*)'/.exec(stdout) ?? [];
  return (clone: Scratch, ...more: string[]) => clone.nightjar('run', '--hosted', trusted, ...more);
}

/** Every object of a repository, with those in the packs of work that the state holds. */
function everythingIn(repo: Scratch, gitDir: string): string {
  const all =
    'for pack in $(git ls-tree --name-only refs/nightjar/state | grep ^work); do git cat-file blob refs/nightjar/state:$pack | git unpack-objects; done; git cat-file --batch-all-objects --batch';
  const copy = join(repo.dir, 'copy.git');
  return String(
    spawnSync('sh', ['-c', `rm -rf ${copy}; cp -r ${gitDir} ${copy}; cd ${copy}; ${all}`], { env: repo.env }).stdout,
  );
}

test("a night in a fresh clone goes on from the last, with the answers from the user's own clone", async () => {
  const agent = `echo thinking "aloud, with $MADE_UP_KEY" >&2; cat > "$STAGE/prompt"
    git cat-file --batch-all-objects --batch >> "$STAGE/seen"
    if grep -q twice lib.js; then echo '// Doubles.' >> lib.js; else ${doubling}; fi
    seq 3000 >&2; echo Done.`;
  const writer = `cue writer; ${writing(draftFor('twice'))}`;
  const repo = withWriter(writer, { settings: sharing });
  const agents = { scripted: { command: agent, key_env: 'MADE_UP_KEY' }, writer: { command: writer, weight: 0 } };
  repo.configure({ ...sharing, suite: 'node --test test/*.test.js', agents, roles: { write_tests: 'writer' } });
  const night = await scheduled(repo);
  repo.write({ 'tasks/mine.yaml': 'spec: Not committed, and private.\ntest: "false"\nhold: true\n' });

  const first = freshClone(repo);
  await first.morningAfter(night(first), [0]);
  expect((await first.shell('grep -r "thinking aloud" logs/attempts')).exitCode).toBe(0);
  const { stdout: shown } = await repo.nightjar('review');
  expect(shown).toContain('twice(21) is 42');
  expect(shown).toContain('+exports.twice');
  expect((await repo.nightjar('reply', 'twice', `Add a comment. My key is ${secret}`)).all).toContain('goes on from');

  const second = freshClone(repo);
  expect((await night(second)).exitCode).toBe(0);
  expect(second.story).toEqual(['twice proposed/unapproved', 'twice proposed/unapproved']);
  expect(repo.cues('prompt').join('\n')).toContain('Add a comment.');
  expect(repo.cues('seen').join('\n')).toContain('exports.one');
  expect(repo.cues('seen').join('\n')).not.toContain(hiddenWord);

  expect((await repo.nightjar('approve', 'twice')).all).toContain('twice has merged');
  expect(repo.git('show', 'origin/main:lib.js')).toMatch(/exports\.twice.*\n\/\/ Doubles\.$/);
  expect(repo.git('branch', '--list', 'nightjar/*')).toBe('');
  const pushed = everythingIn(repo, repo.targetRepository);
  expect(pushed).toContain('Add a comment.');
  expect([secret, 'thinking aloud', 'Not committed'].filter((text) => pushed.includes(text))).toEqual([]);
  repo.git('-C', repo.targetRepository, 'fsck', '--strict');
});

test('during a hosted run, no other can start, and an answer keeps a change from landing', async () => {
  const repo = repository({ tasks: ['a'], settings: sharing, agent: `cue working; await go; ${honest}` });
  const night = await scheduled(repo);
  const run = night(freshClone(repo));
  await repo.await('working');
  await expect.poll(() => repo.states(), { interval: 2000, timeout: 150_000 }).toEqual({ a: 'running' });
  expect(await repo.nightjar('run')).toMatchObject({ exitCode: 2, all: expect.stringContaining('has held the queue') });
  expect((await repo.nightjar('close', 'a')).all).toBe('a is closed.');
  repo.cue('go');
  expect((await run).exitCode).toBe(0);
  expect(await repo.states()).toEqual({ a: 'closed' });
  expect(repo.story).toEqual(['a superseded/task_changed']);
  expect(repo.git('ls-tree', '--name-only', 'origin/main')).not.toContain('a.txt');
  expect(repo.git('for-each-ref', '--format=%(refname)', 'refs/nightjar/kept')).toContain('kept/a/');
});

test('the time limit, a cancel and a kill each leave their work for the next clone', async () => {
  const agent = `echo more >> notes.txt; n=$(wc -l < notes.txt); cue "night$n"; [ $n = 4 ] || await never; ${honest}`;
  const repo = repository({ tasks: [task('a', { spec: 'Create a.txt and notes.txt.' })], settings: sharing, agent });
  const night = await scheduled(repo);

  const first = freshClone(repo);
  const end = appointment(first);
  const limited = night(first, '--for', '59m');
  await repo.await('night1');
  end.approach();
  expect(await limited).toMatchObject({ exitCode: 0, all: expect.stringContaining('(--for 59m)') });

  const cancelled = night(freshClone(repo));
  await repo.await('night2');
  cancelled.kill('SIGINT');
  await cancelled;

  const third = freshClone(repo);
  const killed = night(third);
  await repo.await('night3');
  killed.kill('SIGKILL');
  await killed;
  expect((await third.nightjar('status')).all).toContain('Recovered an attempt');

  const last = freshClone(repo);
  await night(last);
  expect(last.story.at(-1)).toBe('a merged');
  expect(last.git('show', 'origin/main:notes.txt').split('\n')).toHaveLength(4);
});

test('a run that has gone silent loses the queue, and lands nothing when it wakes', async () => {
  const agent = `if mkdir "$STAGE/first"; then cue working; await go; fi; ${honest}`;
  const repo = repository({ tasks: [task('a', { land: 'branch' })], settings: sharing, agent });
  const night = await scheduled(repo);
  const silent = night(freshClone(repo));
  await repo.await('working');

  const later = freshClone(repo);
  appointment(later).approach();
  expect((await night(later)).exitCode).toBe(0);
  const proposed = later.git('rev-parse', 'nightjar/a');
  repo.cue('go');
  expect(await silent).toMatchObject({ exitCode: 1, all: expect.stringContaining('has taken over the queue') });
  expect(repo.git('-C', repo.targetRepository, 'rev-parse', 'nightjar/a')).toBe(proposed);
  expect(await repo.states()).toEqual({ a: 'proposed' });
});

test("an answer given offline goes with the next command, beside a colleague's, and a branch that is behind or deleted is no answer", async () => {
  const agent = `echo more >> a.txt`;
  const repo = repository({ tasks: [task('a', { land: 'branch' })], settings: sharing, agent });
  const night = await scheduled(repo);
  await night(freshClone(repo));
  await repo.states();
  repo.git('checkout', '--quiet', 'nightjar/a');

  const remote = repo.targetRepository;
  renameSync(remote, `${remote}.away`);
  expect((await repo.nightjar('reply', 'a', 'One more line.')).all).toContain('saved only in this clone');
  renameSync(`${remote}.away`, remote);
  // Between this clone's fetch and its push, a colleague answers too.
  const colleague = freshClone(repo);
  const inColleagues = `"${process.execPath}" "${repo.cli}" -C ${colleague.root}`;
  const between = `mkdir ${repo.stage}/once && { ${inColleagues} trust; ${inColleagues} reply a Mine.; } >&2; git-receive-pack`;
  repo.git('config', 'remote.origin.receivepack', between);
  expect(await repo.states()).toEqual({ a: 'queued' });
  const second = freshClone(repo);
  await night(second);
  expect(second.read('logs/journal.jsonl')).toMatch(/"One more line\.".*"Mine\."/s);

  expect((await repo.nightjar('status')).all).toMatch(/^a +proposed/);
  expect(repo.read('a.txt')).toBe('more\n');
  repo.git('checkout', '--quiet', 'main');
  repo.git('branch', '--quiet', '-D', 'nightjar/a');
  expect(await repo.states()).toEqual({ a: 'proposed' });
  expect(repo.git('show', 'nightjar/a:a.txt')).toBe('more\nmore');
  expect(repo.read('logs/journal.jsonl')).not.toContain('"adopted"');
});

test("schedule keeps the user's steps, and its workflow accepts no setting that came later", async () => {
  const repo = repository({ tasks: ['a'], env: { TZ: 'Asia/Kolkata' } });
  expect((await repo.nightjar(...schedule)).all).toContain('`share_state: true`');
  repo.configure(sharing);
  const night = await scheduled(repo);
  expect((await repo.nightjar(...schedule)).all).toMatch(/Add these secrets .*: MADE_UP_KEY\./);
  const path = '.github/workflows/nightjar.yml';
  writeFileSync(join(repo.root, path), repo.read(path).replace(/^.*steps end here/m, '      - run: make tools\n$&'));
  await repo.nightjar(...schedule, '--at', '01:00');
  expect(repo.read(path)).toMatch(/cron: "30 19 \* \* \*".*- run: make tools/s);

  const clone = freshClone(repo);
  expect((await clone.nightjar('status')).stderr).toContain('nightjar trust');
  clone.configure({ ...sharing, sandbox: { kind: 'none', env: ['GH_TOKEN'] } });
  expect(await night(clone)).toMatchObject({ exitCode: 2, all: expect.stringContaining('sandbox.env: ["GH_TOKEN"]') });
  expect(repo.git('ls-remote', 'origin', 'refs/nightjar/*')).toBe('');
});

/** A project on a forge, whose nights are each in a fresh clone. */
async function hosted(repo: Scratch, forge = {}) {
  const site = await onForge(repo, 'github', forge);
  repo.git('add', '--all');
  repo.git('commit', '--quiet', '--no-gpg-sign', '-m', 'Add tasks');
  repo.git('push', '--quiet', 'origin', 'main');
  const runner = async () => {
    const clone = freshClone(repo);
    await clone.nightjar('trust');
    return clone;
  };
  return { site, runner };
}

test('a pull request whose runner is lost during mutation can be declined', async () => {
  const repo = repository({
    settings: { ...sharing, land: 'pull-request', mutation: true },
    agent: 'cue worked; echo "exports.a = 1;" > a.js',
  });
  const hangs = 'test ! -e $STAGE/opened || { cue mutating; await over; }';
  repo.tasks(task('a', { spec: 'Create a.js.', test: repo.script(`${hangs}; test -e a.js`) }));
  const { site, runner } = await hosted(repo);
  site.intercept(({ method }, pass) => {
    if (method === 'POST') repo.cue('opened');
    return pass();
  });
  const lost = (await runner()).nightjar('run');
  await repo.await('mutating');
  lost.kill('SIGKILL');
  repo.cue('over');
  await lost;
  await site.owner.close('nightjar/a');

  const next = await runner();
  appointment(next).approach();
  await next.nightjar('run');
  expect([await next.states(), repo.cues('worked').length]).toEqual([{ a: 'closed' }, 1]);
  expect(next.log).toMatchObject([{ reason: 'pull_request', kept: 'nightjar/a' }]);
  expect(await site.pulls()).toHaveLength(1);
});

test('a key in an issue or a task is pushed nowhere, and costs no second attempt', async () => {
  const repo = withWriter(writing(draftFor('twice')), {
    tasks: [task('a', { spec: `Create a.txt. It fails with the key ${secret}.` })],
    settings: { ...sharing, land: 'pull-request' },
  });
  const agent = `if [ $NIGHTJAR_TASK = a ]; then ${honest}; else echo 'exports.twice = (n) => n * 2;' >> lib.js; fi`;
  const { agents, ...settings } = parse(repo.read('nightjar.yaml'));
  repo.configure({ ...settings, agents: { ...agents, scripted: { command: agent, key_env: 'MADE_UP_KEY' } } });
  const { site, runner } = await hosted(repo, { label: 'nightjar' });
  await site.writer.openIssue('Add twice(n)', `It doubles n. My key is ${secret}.`, ['nightjar']);
  const first = await (await runner()).nightjar('run');

  const next = await runner();
  await next.nightjar('run');
  expect([await next.states(), next.log.length]).toEqual([{ a: 'proposed', 'issue-1': 'proposed' }, 2]);
  expect(first.all + site.git('log', '--all', '--format=%B')).not.toContain(secret);
});
