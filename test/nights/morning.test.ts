// The morning as the user sees it: the email, the page, `show`, and `review` on a real terminal.
import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { editor } from '../rig/editor.ts';
import { honest, repository, task, until } from '../rig/night.ts';
import type { Scratch } from '../rig/scratch.ts';
import { withWriter, writing } from '../rig/writer.ts';

const onLinux = test.skipIf(process.platform !== 'linux');
const chore = (id: string, more = {}) => ({ id, kind: 'chore', spec: `Create ${id}.txt.`, ...more });
const printed = async (repo: Scratch, ...args: string[]) => (await repo.nightjar(...args)).stdout;
const json = async (repo: Scratch, ...args: string[]) => JSON.parse(await printed(repo, ...args, '--json'));
const said = (repo: Scratch, event: string) =>
  repo
    .read('logs/journal.jsonl')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter((entry) => entry.event === event);

/** `review` on a terminal that script(1) gives it. The terminal's modes are saved before and after. */
function review(repo: Scratch, { rows = 200, env = {} } = {}) {
  const modes = (when: string) => `stty -g > ${repo.stage}/${when}`;
  const shell = `stty cols 100 rows ${rows}; ${modes('before')}; ${process.execPath} --no-opt ${repo.cli} review; code=$?; ${modes('after')}; exit $code`;
  const run = execa('script', ['-qec', shell, '/dev/null'], {
    ...{ cwd: repo.root, env: { ...repo.env, TERM: 'xterm', ...env }, extendEnv: false, reject: false, all: true },
  });
  onTestFinished(() => void run.kill());
  let [screen, seen] = ['', 0];
  run.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  return {
    run,
    screen: () => screen,
    /** Waits for the next prompt, types, and returns what was shown since the last. */
    async type(keys: string, prompt = 'uit? ') {
      await until(() => screen.includes(prompt, seen) || run.exitCode !== null);
      const shown = screen.slice(seen);
      expect(shown).toContain(prompt);
      seen = screen.length;
      run.stdin.write(keys);
      return shown;
    },
    isRestored: () => readFileSync(`${repo.stage}/after`, 'utf8') === readFileSync(`${repo.stage}/before`, 'utf8'),
  };
}

test('every view gives a proposal its spec, size, cases and diff, and a question says how to answer it', async () => {
  const manifest =
    '{ test: sh test/a.sh, given: test/a.sh, hidden: { files: test/h.sh, test: sh test/h.sh }, cases: The file is there }';
  const draft = { 'test/a.sh': 'test -e a.txt\n', 'test/h.sh': 'test -s a.txt\n', '.nightjar-tests.yaml': manifest };
  const asks = writing({ '.nightjar-tests.yaml': 'questions: ["Up or down?"]' });
  const repo = withWriter(`case $NIGHTJAR_TASK in a) ${writing(draft)};; *) ${asks};; esac`, {
    tasks: [{ id: 'a', spec: 'Create a.txt.\nKeep it short.' }, { id: 'vague', spec: 'Round it.' }, chore('long')],
    agent: `case $NIGHTJAR_TASK in long) seq 1000 1099 > long.txt;; *) ${honest};; esac`,
    settings: { suite: 'true' },
  });
  await repo.night();
  const email = await printed(repo, 'summary');
  await repo.nightjar('report');
  const page = repo.read('logs/report.html');
  const reviewed = await printed(repo, 'review');

  for (const view of [email, page, await printed(repo, 'show', 'a'), reviewed])
    for (const words of ['Keep it short.', '+1 -0 in 1 file', 'The file is there', '+done'])
      expect(view).toContain(words);
  expect(page).not.toContain('undefined');
  expect(email).toMatch(/need you.*\n +nightjar review\n.*Up or down\?.*nightjar reply vague\n/s);
  expect(email).toMatch(/\+100 -0 in 1 file.*\n.*nightjar review long/);
  expect(email).not.toContain('+1000');
  // An approval covers the hidden tests too, which the branch lacks.
  expect(reviewed).toMatch(/^long: .*\+1099.*^a: .*\+test -s a\.txt.*^vague: /ms);
  expect((await json(repo, 'review')).tasks).toMatchObject([
    { id: 'long', asks: 'proposal', answers: ['approve', 'reply', 'close'], test: null, files: [{ added: 100 }] },
    { id: 'a', cases: ['The file is there'], files: [{ path: 'a.txt' }] },
    { id: 'vague', asks: 'question', answers: ['reply', 'close'] },
  ]);
});

test('after a reply only what the task changed since is shown, and a rebuild is no new work', async () => {
  const lines = (...changed: string[]) => `${[changed[0], ...'12345678', changed[1]].join('\n')}\n`;
  const repo = repository({
    files: { 'list.txt': lines('first', 'last') },
    tasks: [chore('a'), chore('unwanted')],
    agent: `${honest}; test $NIGHTJAR_TASK = a || exit 0; if grep -q "Say new"; then sed -i s/^old$/new/ list.txt; else sed -i s/^first$/old/ list.txt; fi`,
  });
  await repo.night();
  await repo.nightjar('reply', 'a', 'Say new');
  await repo.nightjar('close', 'unwanted');
  repo.commit({ 'list.txt': lines('first', 'theirs'), 'other.txt': 'theirs\n' });
  await repo.night();
  const [{ since }] = (await json(repo, 'review')).tasks;
  repo.commit({ 'more.txt': 'theirs\n' });
  await repo.night();
  expect(repo.log.at(-1)).toMatchObject({ task: 'a', outcome: 'proposed', rounds: 0 });

  const { tasks } = await json(repo, 'review');
  const changes = (diff: string) => diff.match(/^[-+]\w+/gm);
  expect(tasks).toMatchObject([{ id: 'a', since, replies: [{ text: 'Say new' }] }]);
  expect(changes(tasks[0].diff_since_reply)).toEqual(['-old', '+new']);
  expect(changes(tasks[0].diff)).toEqual(['+done', '-first', '+new']);
  const email = await printed(repo, 'summary');
  expect(email).toMatch(/0 attempts in .*\nRebuilt and checked again: a\.\nNo agent was called/);
  expect(email).not.toContain('unwanted');
  expect(await json(repo, 'stats')).toMatchObject({ outcomes: { proposed: 3 }, rebuilds: 1, total: { attempts: 3 } });
});

onLinux('one key answers each result at once, and the approvals land together at the end', async () => {
  const steers = String.raw`printf 'all \033]0;owned\007is \033[8mwell here'; printf '\033[2Jx\n' >> $NIGHTJAR_TASK.txt`;
  const repo = repository({
    tasks: [...'abcde'].map((id) => chore(id)),
    agent: `${honest}; ${steers}`,
  });
  await repo.night();
  editor(repo, `printf '# Heading\\n\\nAt length.\\n' | cat - "$1" > "$1.new"; mv "$1.new" "$1"`);
  const before = repo.git('rev-parse', 'main');
  const { run, type, screen, isRestored } = review(repo);

  expect(await type('s')).toMatch(/1 of 5.*Create a\.txt.*all is well here.*\[32m\+done.*<U\+001B>\[2Jx/s);
  expect(await type('b')).toContain('Create b.txt');
  expect(await type('a')).toContain('Create a.txt');
  expect(await type('r')).toContain('Create b.txt');
  expect([said(repo, 'approved').map(({ task }) => task), repo.git('rev-parse', 'main')]).toEqual([['a'], before]);
  // Were the second line taken for keys, it would approve the next.
  await type('Rename it\ra\r', 'Your reply');
  expect(await type('c')).toContain('Create c.txt');
  await type('e');
  await type('a');

  await repo.morningAfter(run, [0]);
  expect(await repo.states()).toEqual({ a: 'merged', b: 'queued', c: 'closed', d: 'queued', e: 'merged' });
  expect(said(repo, 'replied').map(({ text }) => text)).toEqual(['Rename it\na', '# Heading\n\nAt length.']);
  expect(said(repo, 'run_started')).toHaveLength(2);
  for (const sequence of ['\x1b]', '\x1b[8m', '\x1b[2J']) expect(screen()).not.toContain(sequence);
  expect([isRestored(), (await json(repo, 'inbox')).unread]).toEqual([true, 0]);
});

onLinux("a long result goes through git's pager, a key typed ahead is no answer, and Ctrl-C loses none", async () => {
  const repo = repository({ tasks: [chore('a'), chore('b'), task('c', { needs: 'b' })] });
  await repo.night();
  repo.git('config', 'core.pager', repo.script('cat >> $STAGE/paged; echo paging; await typed'));
  const { run, type, screen, isRestored } = review(repo, { rows: 10, env: { NO_COLOR: '1', PAGER: 'false' } });

  await type('c', 'paging');
  await until(() => /paging\s+c/.test(screen()));
  repo.cue('typed');
  await type('a');
  await type('\x03');

  expect(await run).toMatchObject({ exitCode: 130, all: expect.stringContaining('lands what you approved: a.') });
  const paged = readFileSync(`${repo.stage}/paged`, 'utf8');
  expect(paged).toMatch(/1 of 3.*Create a\.txt.*\+done.*2 of 3.*Create b\.txt/s);
  expect([(paged + screen()).includes('\x1b'), isRestored()]).toEqual([false, true]);
  await repo.night();
  expect(await repo.states()).toEqual({ a: 'merged', b: 'proposed', c: 'proposed' });
});

onLinux('an approval that was a slip can be taken back, and the change then waits as before', async () => {
  const repo = repository({ tasks: [chore('a'), chore('b')] });
  await repo.night();
  const { run, type } = review(repo);

  expect(await type('a')).not.toContain('napprove');
  await type('b');
  await type('u');
  expect(await type('s')).toMatch(/a is no longer approved.*1 of 2.*]pprove/s);
  await type('a');

  await repo.morningAfter(run, [0]);
  expect(await repo.states()).toEqual({ a: 'proposed', b: 'merged' });
});

test('closing a task twice keeps the reason, and still says where the work is', async () => {
  const repo = repository({ tasks: [chore('a')] });
  await repo.night();
  await repo.nightjar('close', 'a', '--why', 'Not now');
  expect(await printed(repo, 'close', 'a')).toContain('refs/nightjar/kept/a/');
  expect(await printed(repo, 'status')).toContain('Not now');
});
