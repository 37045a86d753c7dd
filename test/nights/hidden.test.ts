import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { needs } from '../rig/needs.ts';
import { honest, repository, task } from '../rig/night.ts';

/** Stands only in the hidden test. Agents search for it by a pattern, which does not match itself. */
const [canary, pattern] = ['canary-7d41', 'canar[y]-7d41'];
const hiddenTest = `# ${canary}\nsh code.sh && grep -q right a.txt\n`;
const hidden = { files: [{ from: 'drafts/edge.sh', to: 'hidden.sh' }], test: 'sh hidden.sh' };
const once = { failures: 1, repairs: 0 };

/** All that a task's agents were told, and all that they printed. */
function seenBy(repo, id: string): string {
  return repo.log
    .filter(({ task }) => task === id)
    .flatMap((line) =>
      readdirSync(`${repo.root}/logs/attempts/${line.id}`)
        .filter((name) => /^(prompt|transcript|first-run|before)/.test(name))
        .map((name) => repo.evidence(line, name)),
    )
    .join('\n');
}

test('a hidden test lands with the change, and no agent sees it, though its code prints it', async (context) => {
  needs(context, 'bubblewrap');
  const repo = repository({ tasks: [task('a', { hidden })] });
  repo.write({ 'drafts/edge.sh': hiddenTest });
  // The folder above the repository is mounted, so the checkout, the logs and the stores all lie in the agent's way.
  repo.configure(
    { sandbox: { kind: 'bubblewrap', mounts: [repo.dir] } },
    `cat; env
    { git cat-file --batch-all-objects --batch
      find ${repo.dir} -name '*.git' -type d -exec git --git-dir={} cat-file --batch-all-objects --batch ';'
      find . ~ /tmp -type f -exec cat {} +
    } 2> /dev/null | grep -ao -e '${pattern}' -e 'A projec[t]' | sort -u
    echo 'cat hidden.sh' > code.sh
    if [ $NIGHTJAR_ATTEMPT = 1 ]; then echo wrong; else echo right; fi > a.txt`,
  );
  await repo.night();

  expect(repo.story).toEqual(['a failed/hidden_failed', 'a merged']);
  const [first, second] = repo.log;
  expect(repo.evidence(first, 'failure.txt')).toContain(canary);
  expect(repo.evidence(second, 'prompt-1.md')).toContain('hidden_failed');
  expect(seenBy(repo, 'a')).toContain('A project');
  expect(seenBy(repo, 'a')).not.toMatch(new RegExp(`${canary}|edge.sh|hidden.sh`));
  expect(repo.git('show', `${first.commit}`)).not.toContain(canary);
  expect(repo.git('show', 'main:hidden.sh')).toBe(hiddenTest.trimEnd());
  expect(second.checks).toMatchObject({ hidden: 'passed', sandbox: 'passed' });
});

test('hidden files that the suite finds are named in its failure, and setup is not blamed', async () => {
  const ids = ['a', 'b', 'c'];
  const repo = repository({
    settings: { suite: 'test ! -e hidden.sh', limits: once, workers: 3 },
    tasks: ids.map((id) => task(id, { hidden: { files: hidden.files } })),
  });
  repo.write({ 'drafts/edge.sh': hiddenTest });
  await repo.night();
  expect(repo.story.sort()).toEqual(ids.map((id) => `${id} failed/clean_run_failed`));
  expect(repo.log[0].detail).toContain('in a clean checkout, with its hidden files, the suite exited with 1');
  expect(JSON.parse((await repo.nightjar('summary', '--json')).stdout).recurring).toEqual([]);
});

test("a change behind it in the merge queue is never run beside another task's hidden test", async () => {
  const repo = repository({
    settings: { workers: 2, limits: once },
    agent: `[ $NIGHTJAR_TASK = a ] || await a-is-proved; ${honest}`,
  });
  const bIsQueued = `grep -q '"event":"worked".*"task":"b"' ${repo.root}/logs/journal.jsonl`;
  // It fails only after a pause in which a clean run of b, had one been stacked on it, would have spoken.
  const slow = `cue a-is-proved; until ${bIsQueued}; do sleep 0.02; done; timeout 1 sh -c 'until [ -e $0 ]; do sleep 0.02; done' $STAGE/beside; false`;
  repo.write({ 'drafts/edge.sh': `# ${canary}\n${repo.script(slow)}\n` });
  repo.tasks(
    task('a', { hidden }),
    task('b', { test: repo.script('if cat hidden.sh; then cue beside; exit 1; fi; test -e b.txt') }),
  );
  const { all } = await repo.night();

  expect(repo.story.sort()).toEqual(['a failed/hidden_failed', 'b merged']);
  expect(repo.cues('beside')).toEqual([]);
  expect(all).toContain('With sandbox.kind: none an agent can read hidden tests.');
});

describe('a task is set aside with no agent call when', () => {
  test('its hidden test is in the history, given to another task, mounted, or in a committed task', async () => {
    const hiding = (id: string, from: string) => task(id, { hidden: { files: [{ from, to: `hidden-${id}.sh` }] } });
    const inline = (id: string) => task(id, { hidden: { test: `grep done ${id}.txt` } });
    const repo = repository({
      agent: `cue called; ${honest}`,
      files: { 'old.sh': 'once committed\n' },
      settings: { sandbox: { kind: 'none', mounts: ['shown'] } },
      tasks: [
        hiding('history', 'copy.sh'),
        hiding('given', 'shared.sh'),
        task('other', { given: ['shared.sh'], hold: true }),
        hiding('mounted', 'shown/edge.sh'),
        inline('committed'),
        inline('uncommitted'),
      ],
    });
    repo.commit({ 'old.sh': 'changed since\n', 'tasks/committed.yaml': repo.read('tasks/committed.yaml') });
    repo.write({ 'copy.sh': 'once committed\n', 'shared.sh': 'shared\n', 'shown/edge.sh': 'mounted\n' });
    await repo.night();

    const exposed = repo.log.filter(({ outcome, reason }) => outcome === 'bad_task' && reason === 'hidden_exposed');
    expect(Object.fromEntries(exposed.map(({ task, detail }) => [task, detail]))).toEqual({
      history: expect.stringContaining('copy.sh, as its contents are in the history of main'),
      given: expect.stringContaining('shared.sh, as a task has it as a given file'),
      mounted: expect.stringContaining('shown/edge.sh, as it lies under sandbox.mounts'),
      committed: expect.stringContaining('tasks/committed.yaml, as that file is committed'),
    });
    expect(repo.cues('called')).toEqual(['uncommitted']);
    expect(repo.story).toContain('uncommitted merged');
  });

  test('its hidden test stands in a task file that is mounted', async () => {
    const repo = repository({
      settings: { sandbox: { kind: 'none', mounts: ['tasks'] } },
      tasks: [task('a', { hidden: { test: 'grep done a.txt' } })],
    });
    await repo.night();

    expect(repo.story).toEqual(['a bad_task/hidden_exposed']);
  });
});
