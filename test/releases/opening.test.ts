// Each folder here is a repository as a release left it. Mend the code when this fails, and never the folder.
import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { attemptLineSchema } from '../../harness/log/attempt-line.ts';
import { journalEntrySchema } from '../../harness/log/journal-entry.ts';
import { findRepository } from '../../harness/project/repository.ts';
import { trustAsScheduled, untrustedReach } from '../../harness/project/trust.ts';
import { changedSince } from '../../harness/settings/fingerprint.ts';
import { readSettings } from '../../harness/settings/read-settings.ts';
import { readImported } from '../../harness/tasks/import/imported-file.ts';
import { repository } from '../rig/night.ts';
import { jsonOf, type Reading, read, startServices } from '../rig/release.ts';

const versions = readdirSync(import.meta.dirname, { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => name);

describe.each(versions)('the repository of %s', (version) => {
  const folder = join(import.meta.dirname, version);
  const text = (path: string): string => readFileSync(join(folder, path), 'utf8');
  const linesOf = (log: string) =>
    text(`checkout/logs/${log}.jsonl`)
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
  const then: Reading = JSON.parse(text('reading.json'));
  // Up to 0.2.0 a declined proposal was set aside, as if it still needed the user.
  for (const task of Object.values(then.tasks)) if (task.reason === 'declined') task.state = 'closed';

  // From 0.3.0 on, a recording has `refs/nightjar/`, an imported task and scheduled jobs.
  const isEarly = version === '0.1.0' || version === '0.2.0';

  async function restored() {
    const repo = repository();
    const input = readFileSync(join(folder, 'history.fast-export'));
    execFileSync('git', ['-c', 'core.hooksPath=/dev/null', 'fast-import', '--quiet', '--force'], {
      cwd: repo.root,
      env: repo.env,
      input,
    });
    repo.git('reset', '--quiet', '--hard');
    cpSync(join(folder, 'checkout'), repo.root, { recursive: true });
    return { repo, mailbox: await startServices(repo) };
  }

  // A schema drops the keys that it does not know, so a renamed one would show here.
  test.each([
    ['attempts', attemptLineSchema],
    ['journal', journalEntrySchema],
  ])('has no line in %s.jsonl, and no key in a line, that is passed over', (log, schema) => {
    expect(linesOf(log).map((line) => schema.parse(line))).toEqual(linesOf(log));
  });

  test.each(readdirSync(join(folder, 'settings')))('has settings that are still accepted: %s', (name) => {
    const repo = repository();
    cpSync(join(folder, 'checkout'), repo.root, { recursive: true });
    repo.write({ 'nightjar.yaml': text(`settings/${name}`) });
    expect(() => readSettings(repo.root, { environment: 'optional' })).not.toThrow();
  });

  if (!isEarly) {
    test('has settings that `trust`, its timer and its workflow still accept', async () => {
      const repo = repository();
      repo.commit({ 'nightjar.yaml': text('settings/scheduled.yaml') });
      repo.write({ '.git/nightjar.trust': text('scheduled/nightjar.trust') });
      const found = await findRepository(repo.root);
      expect(await untrustedReach(found)).toEqual([]);

      const [, scheduled] = /--scheduled'? '?([^'\s]+)/.exec(text('scheduled/timer.txt'));
      expect(changedSince(readSettings(repo.root, { environment: 'optional', values: {} }), scheduled)).toEqual([]);
      const [, hosted] = /--hosted '?([^'\s]+)/.exec(text('scheduled/workflow.yml'));
      expect(() => trustAsScheduled(found, hosted)).not.toThrow();
    });

    test('has an imported task that `import` still takes for its own', () => {
      const [name] = readdirSync(join(folder, 'checkout/tasks/imported'));
      const imported = readImported(text(`checkout/tasks/imported/${name}`));
      expect(imported).toMatchObject({ origin: { from: 'TODO.md' }, isAsWritten: true });
    });
  }

  test('reads as it did: revisions, states, failures, lines and the keys of each JSON', async () => {
    const { repo } = await restored();
    const now = await read(repo, Object.keys(then.keys));

    expect(now.tasks).toEqual(then.tasks);
    const lost = Object.entries(then.keys).flatMap(([command, keys]) =>
      keys.filter((key) => !now.keys[command].includes(key)).map((key) => `${command}: ${key}`),
    );
    expect(lost).toEqual([]);
    expect((await jsonOf(repo, 'log')).attempts).toEqual(linesOf('attempts'));
  });

  test('lands each of its proposals when it is approved, with no agent', async () => {
    const { repo } = await restored();
    // The logs and the drafts must then come back from refs/nightjar/state.
    if (!isEarly) rmSync(join(repo.root, 'logs'), { recursive: true });
    const proposed = Object.keys(then.tasks).filter((id) => then.tasks[id].state === 'proposed');
    expect((await repo.nightjar('approve', ...proposed)).exitCode).toBe(0);
    const added = repo.log.slice(linesOf('attempts').length);
    expect(added.map(({ task, outcome, rounds }) => `${task} ${outcome} ${rounds}`).sort()).toEqual(
      proposed.map((id) => `${id} merged 0`).sort(),
    );
    // What `check` spent, at the journal's end, is not in that ref yet.
    const saved = text('checkout/logs/journal.jsonl').replace(/.*"event":"spent".*\n$/, '');
    expect(repo.read('logs/journal.jsonl').startsWith(saved)).toBe(true);
    expect(repo.read('logs/attempts.jsonl').startsWith(text('checkout/logs/attempts.jsonl'))).toBe(true);
  });

  test('takes a further night, which does what was left and nothing else', async () => {
    const { repo, mailbox } = await restored();
    const keptWork = (): string[] => repo.git('for-each-ref', 'refs/nightjar/kept').match(/.+/g) ?? [];
    const kept = keptWork();
    expect(kept.length > 0).toBe(!isEarly);
    const { exitCode, all } = await repo.nightjar('run');
    expect(exitCode, all).toBe(0);
    expect(keptWork()).toEqual(expect.arrayContaining(kept));

    const before = linesOf('attempts');
    const isProposal = ({ task }) => then.tasks[task].state === 'proposed';
    const [rebuilt, added] = [true, false].map((is) =>
      repo.log.slice(before.length).filter((line) => isProposal(line) === is),
    );
    expect(rebuilt.length).toBeGreaterThan(0);
    for (const line of rebuilt)
      expect(line).toMatchObject({
        outcome: 'proposed',
        rounds: 0,
        agent: before.findLast(({ task }) => task === line.task).agent,
      });
    const left = Object.keys(then.tasks).filter((id) => /^(queued|waiting)$/.test(then.tasks[id].state));
    const tries = (id: string): number => before.filter(({ task }) => task === id).length;
    expect(left).not.toEqual([]);
    expect(added.map(({ task, attempt, outcome }) => `${task} ${attempt} ${outcome}`).sort()).toEqual(
      left.map((id) => `${id} ${tries(id) + 1} merged`).sort(),
    );
    expect(await repo.states()).toEqual(
      Object.fromEntries(
        Object.entries(then.tasks).map(([id, { state }]) => [id, left.includes(id) ? 'merged' : state]),
      ),
    );
    expect(repo.read('logs/attempts.jsonl').startsWith(text('checkout/logs/attempts.jsonl'))).toBe(true);

    const [, lastLesson] = /: (.*)\n$/.exec(text('checkout/tasks/lessons.md'));
    expect(repo.evidence(added.at(-1), 'prompt-1.md')).toContain(lastLesson);
    // The mail that the release could not send, and this night's.
    expect(mailbox.mails).toHaveLength(readdirSync(join(folder, 'checkout/logs/outbox')).length + 1);
  });
});
