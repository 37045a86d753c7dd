// Writes test/releases/<version>/ from real nights. `npm run record-release` runs it, and the suite does not.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, relative } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { z } from 'zod';
import { attemptLineSchema } from '../../harness/log/attempt-line.ts';
import { journalEntrySchema } from '../../harness/log/journal-entry.ts';
import { settingsSchema } from '../../harness/settings/settings-schema.ts';
import { taskSchema } from '../../harness/tasks/task-schema.ts';
import { packageRoot } from '../../workers/lib/package.ts';
import { outcomeKindSchema } from '../../workers/protocol/outcomes.ts';
import { write } from '../harness/tasks/reading.ts';
import { readRecords } from '../rig/audit.ts';
import { onForge } from '../rig/forge.ts';
import type { Mailbox } from '../rig/mailbox.ts';
import { repository, until, withRemote } from '../rig/night.ts';
import { keysIn, read, startServices } from '../rig/release.ts';
import type { Scratch } from '../rig/scratch.ts';
import { committed, otherSettings, settings, uncommitted } from './project.ts';

const { version } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8'));
const reporting = ['status', 'log', 'summary', 'stats', 'inbox', 'report', 'review', 'check', 'doctor'];

/** Of the logs folder, what nightjar parses again. The rest is for people, and names the folder that it was made in. */
const keptLogs = /^logs\/(\w+\.jsonl|(outbox|drafts)\/.*)$|\/(failure\.txt|change\.diff|advice\.jsonl)$/;

test(`the repository of ${version} is recorded`, { timeout: 1_800_000 }, async () => {
  const scheduled = await scheduleJobs();
  const repo = repository({ files: committed });
  repo.write({ ...uncommitted, 'nightjar.yaml': settings });
  await playNights(repo, await startServices(repo));
  expectEverythingUsed(repo);
  const reading = await read(repo, [...reporting, 'show half-right', 'show every-key']);

  const folder = join(import.meta.dirname, version);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const untracked = repo.git('ls-files', '--others').split('\n');
  for (const path of untracked.filter((path) => !/^(logs|\.nightjar)\//.test(path) || keptLogs.test(path))) {
    // The one edit: a mail and git's refusal say where the repository is.
    const text = /^logs\/outbox\/|failure\.txt$/.test(path)
      ? repo.read(path).replaceAll(repo.dir, '~')
      : repo.read(path);
    write(join(folder, 'checkout'), { [path]: text });
  }
  write(join(folder, 'settings'), otherSettings);
  write(join(folder, 'scheduled'), scheduled);
  const refs = ['--branches', '--glob=refs/nightjar'];
  const history = execFileSync('git', ['fast-export', ...refs], { cwd: repo.root, env: repo.env });
  writeFileSync(join(folder, 'history.fast-export'), history);
  writeFileSync(join(folder, 'reading.json'), `${JSON.stringify(reading, null, 2)}\n`);

  const local = new RegExp([repo.dir, packageRoot, `\\b${hostname()}\\b`, '127\\.0\\.0\\.1'].join('|'));
  const telling = filesUnder(folder).filter((path) => local.test(readFileSync(path, 'utf8')));
  expect(telling.map((path) => relative(folder, path))).toEqual([]);
});

/** What `trust` and `schedule` store. Of a timer's command, the part before `run` is paths of the machine. */
async function scheduleJobs(): Promise<Record<string, string>> {
  const repo = repository();
  repo.commit({ 'nightjar.yaml': otherSettings['scheduled.yaml'] });
  withRemote(repo);
  const printed = async (command: string): Promise<string> => {
    const { exitCode, stdout, all } = await repo.nightjar(...command.split(' '));
    expect(exitCode, all).toBe(0);
    return stdout;
  };
  await printed('trust');
  const [, timer] = /^exec .* ('?run'? .*) >>/m.exec(await printed('schedule --print --kind cron'));
  const workflow = await printed(`schedule --print --kind github --source https://example.com/nightjar.git#${version}`);
  return {
    'nightjar.trust': repo.read('.git/nightjar.trust'),
    'timer.txt': `${timer}\n`,
    'workflow.yml': `${workflow}\n`,
  };
}

/** Only `review` takes an approval back, and only on a terminal, which script(1) gives it. */
async function unapprove(repo: Scratch, id: string): Promise<void> {
  const command = `${process.execPath} ${repo.cli} review ${id}`;
  const env = { ...repo.env, PAGER: 'cat' };
  const review = execa('script', ['-qec', command, '/dev/null'], { cwd: repo.root, env, extendEnv: false });
  let screen = '';
  review.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  for (const key of 'uq') {
    await until(() => screen.includes('uit? '));
    screen = '';
    review.stdin.write(key);
  }
  await review;
}

async function playNights(repo: Scratch, mailbox: Mailbox): Promise<void> {
  const nightjar = async (...args: string[]): Promise<void> => {
    const { exitCode, all } = await repo.nightjar(...args);
    expect(exitCode, all).toBe(0);
  };
  const landing = (how: string): void => repo.write({ 'nightjar.yaml': settings.replace('land: direct', how) });
  const runWith = async (edits: Record<string, string>, ...tasks: string[]): Promise<void> => {
    const edited = Object.entries(edits).reduce((text, [from, to]) => text.replace(from, () => to), settings);
    repo.write({ 'nightjar.yaml': edited });
    await nightjar('run', ...tasks);
    repo.write({ 'nightjar.yaml': settings });
  };

  await nightjar('run', 'flaky');
  const doomed = repo.nightjar('run', 'killed');
  await repo.await('began');
  doomed.kill('SIGKILL');
  await doomed;
  await nightjar('run', 'killed', 'outage', 'escalates', 'every-key', 'cites', 'doubted', 'taken-back', 'by-model');
  await nightjar('run', 'contest', 'in-steps', 'resumes', 'half-right', 'raises', 'tampers', 'passes-already');
  await nightjar('inbox', '--read', 'cites');
  await nightjar('revert', 'taken-back', '--why', 'Nobody reads that file.');

  await nightjar('run', 'idle', 'slow', 'flagged', 'overfits', 'unconfirmed', 'defective');
  await nightjar('run', 'clashes-1', 'clashes-2');
  await nightjar('run', 'drafted', 'chore', 'vague', 'drastic', 'too-large', 'runs-nothing');
  await nightjar('reply', 'chore', 'Add a line.');
  await nightjar('reply', 'vague', 'In two steps.');
  await nightjar('close', 'drastic', '--why', 'That file is ignored.');
  await nightjar('run', 'chore', 'vague');
  await nightjar('approve', 'drafted', 'chore', 'vague');
  await nightjar('import', 'TODO.md');
  await nightjar('close', 'tidy-up');
  await nightjar('run', 'unapproved', 'on-unapproved');

  await runWith({ 'mutation: false': 'mutation: true' }, 'mutated');
  await nightjar('run', 'more-tests');
  await runWith({ 'lint: [': 'lint: [echo Too long.; false, ' }, 'repeated');
  const slowSuite = { 'suite: sh': 'suite: sleep 3; sh', 'workspace_suite: true': 'workspace_suite: false' };
  await runWith(
    { ...slowSuite, 'batch: 1': 'batch: 3', 'workers: 2': 'workers: 3' },
    'together-1',
    'together-2',
    'together-3',
  );
  await runWith({ 'kind: none': 'kind: bubblewrap, network: allowlist' }, 'reaches-out');
  // With this task's change, the test fails every other time.
  const unsteady =
    'if [ -e unsteady.txt ] && ! rm "$STAGE/odd" 2>/dev/null; then touch "$STAGE/odd"; rm deps/library; fi; sh';
  await runWith({ 'suite: sh': `suite: touch deps/library; ${unsteady}` }, 'unsteady');
  // On any commit, the test fails the second time that it runs.
  const flaky = 'echo >> "$STAGE/suites"; [ $(wc -l < "$STAGE/suites") != 2 ] || rm deps/library; sh';
  await nightjar('add', 'unlucky', '--spec', 'Create unlucky.txt.', '--test', 'test -e unlucky.txt');
  await runWith({ 'suite: sh': `suite: touch deps/library; ${flaky}` }, 'unlucky');

  repo.write({ 'tasks/gone.yaml': 'spec: Create gone.txt.\ntest: test -e gone.txt\nneeds: removes\n' });
  await nightjar(
    'add',
    'removes',
    '--spec',
    'Create removes.txt.',
    '--test',
    'rm -f "$STAGE/gone/gone.yaml"; test -e removes.txt',
  );
  symlinkSync(join(repo.root, 'tasks'), join(repo.stage, 'gone'));
  await nightjar('run', 'removes', 'gone');

  withRemote(repo);
  repo.write({ '../remote.git/hooks/pre-receive': '#!/bin/sh\necho "The branch is protected." >&2\nexit 1\n' }, 0o755);
  landing('land: direct\nremote: origin');
  await repo.nightjar('run', 'refused');
  rmSync(join(repo.dir, 'remote.git/hooks/pre-receive'));
  landing('land: direct');
  await nightjar('run', 'refused');
  repo.git('push', '--quiet', '--no-verify', 'origin', 'main');

  repo.git('config', '--remove-section', 'remote.origin');
  landing('land: pull-request\nremote: origin');
  const forge = await onForge(repo, 'github', { label: 'nightjar' });
  // The logs keep the addresses that the forge gives.
  forge.model.site = 'https://forge.example';
  const issue = await forge.owner.openIssue('Create issue-1.txt', 'It is missing.', ['nightjar']);
  await nightjar('run', 'declined', 'issue-1');
  await forge.setCi('nightjar/declined', 'failed', { log: 'A line is missing.' });
  await forge.setCi('nightjar/issue-1', 'passed');
  await nightjar('run', 'declined', 'issue-1');
  await forge.owner.close('nightjar/declined');
  await forge.owner.editIssue(issue, { state: 'closed' });
  await nightjar('run', 'declined', 'issue-1');

  landing('land: branch');
  await nightjar('run', 'accepted', 'undecided');
  repo.git('merge', '--ff-only', 'nightjar/accepted');
  landing('land: direct');
  mailbox.down = true;
  await nightjar('run', 'accepted');
  mailbox.down = false;

  // These are left for a later release's night.
  repo.git('checkout', '--quiet', 'nightjar/undecided');
  repo.commit({ 'undecided.txt': 'by hand\n' });
  repo.git('checkout', '--quiet', 'main');
  await nightjar('requeue', 'resumes', '--force', '--note', 'The second step needs resumes.txt.');
  await nightjar('draft', 'drafted-early');
  await nightjar('approve', 'drafted-early');
  await unapprove(repo, 'drafted-early');
  await nightjar('approve', 'drafted-early');
  await nightjar('add', 'next', '--spec', 'Create next.txt.', '--test', 'test -e next.txt', '--needs', 'resumes');
}

/** A key, outcome or event that the schemas have gained must get a place in the story. */
function expectEverythingUsed(repo: Scratch): void {
  const unused = (all: string[], used: string[]): string[] => all.filter((each) => !used.includes(each));
  const lastParts = (values: unknown[]): string[] => keysIn(values).map((path) => path.split('.').at(-1));
  const keysOf = (schema: z.ZodType): string[] =>
    keysIn(z.toJSONSchema(schema, { io: 'input' })).flatMap((path) => /properties\.(\w+)$/.exec(path)?.[1] ?? []);

  const journal = readRecords(join(repo.root, 'logs/journal.jsonl'));
  // That event names a machine, which a recording must not.
  const events = journalEntrySchema.def.right.options
    .map(({ shape }) => shape.event.value)
    .filter((event) => event !== 'worker_left_out');
  const settingsFiles = [settings, ...Object.values(otherSettings)].map((text) => parse(text));
  const taskFiles = Object.entries(uncommitted)
    .filter(([path]) => path.startsWith('tasks/'))
    .flatMap(([, text]) => parseAllDocuments(text).map((document) => document.toJS()));
  expect(
    [
      ...unused(
        outcomeKindSchema.options,
        repo.log.map(({ outcome }) => outcome),
      ),
      ...unused(keysOf(attemptLineSchema), lastParts(repo.log)),
      ...unused(
        events,
        journal.map(({ event }) => event),
      ),
      ...unused(keysOf(settingsSchema('.', { values: {}, need: 'optional' })), lastParts(settingsFiles)),
      ...unused(keysOf(taskSchema), lastParts(taskFiles)),
    ],
    repo.story.join('\n'),
  ).toEqual([]);
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());
}
