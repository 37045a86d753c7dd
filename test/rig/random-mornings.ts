// Plays random answers, commits, kills and nights against the real command line, beside a model of what the user has said.
import fc from 'fast-check';
import { expect } from 'vitest';
import { crash } from './crashes.ts';
import { repository } from './night.ts';

/** Each task has one file, and its agent adds every remark in its prompt that the file lacks. */
const agent = `touch $NIGHTJAR_TASK.txt
  for word in $(grep -o 'remark-[a-z0-9]*-end'); do grep -q $word $NIGHTJAR_TASK.txt || echo $word >> $NIGHTJAR_TASK.txt; done`;
const needs = { a: [], b: ['a'], c: [] };
const ids = Object.keys(needs);

const deeds = [
  'night',
  'night',
  'kill',
  'kill',
  'approve',
  'approve',
  'reply',
  'reply',
  'commit',
  'main',
  'close',
  'clean',
];
const stepOf = fc.record({
  deed: fc.constantFrom(...deeds),
  id: fc.constantFrom(...ids),
  at: fc.integer({ min: 1, max: 9 }),
});

/** Returns the steps that it took. */
export async function playMornings(seed: number, length: number) {
  const repo = repository({
    agent,
    tasks: ids.map((id) => ({ id, kind: 'chore', spec: `Create ${id}.txt.`, needs: needs[id] })),
  });
  repo.git('add', 'tasks', 'nightjar.yaml');
  repo.git('commit', '--quiet', '-m', 'The tasks');
  await repo.nightjar('trust');
  const model = Object.fromEntries(
    ids.map((id) => [id, { replies: [], commits: [], approved: undefined, isClosed: false }]),
  );
  const taken = [];
  const fileOn = (ref: string, id: string) =>
    repo.git('ls-tree', '--name-only', ref, `${id}.txt`) ? repo.git('show', `${ref}:${id}.txt`) : undefined;
  const hasBranch = (id: string) => repo.git('branch', '--list', `nightjar/${id}`) !== '';
  const isOpen = (id: string) => fileOn('main', id) === undefined;

  async function approve(id: string, killAt?: number) {
    // It first clears up after a kill, as the user's look at the result would.
    const states = await repo.states();
    if (states[id] !== 'proposed') return;
    model[id].approved = fileOn(`nightjar/${id}`, id);
    if (killAt) await crash(repo, new RegExp(`fdatasyncSync #${killAt}$`), 'approve', id);
    else await repo.nightjar('approve', id);
  }

  const play = {
    night: () => repo.night(),
    kill: (id: string, at: number) =>
      at % 3 === 0
        ? approve(id, at)
        : crash(repo, new RegExp(at % 2 ? `fdatasyncSync #${at}$` : `update-ref #${at / 2}$`)),
    approve: (id: string) => approve(id),
    async reply(id: string) {
      const text = `remark-${id}${taken.length}-end`;
      if ((await repo.nightjar('reply', id, text)).exitCode !== 0) return;
      Object.assign(model[id], { replies: [...model[id].replies, text], approved: undefined });
    },
    async commit(id: string) {
      if ((await repo.states())[id] !== 'proposed' || !hasBranch(id)) return;
      const text = `commit-${id}${taken.length}`;
      repo.git('switch', '--quiet', `nightjar/${id}`);
      repo.commit({ [`${id}.txt`]: `${repo.read(`${id}.txt`)}${text}\n` });
      repo.git('switch', '--quiet', 'main');
      Object.assign(model[id], { commits: [...model[id].commits, text], approved: undefined });
    },
    async main() {
      await repo.states();
      repo.commit({ [`other-${taken.length}`]: '' });
    },
    async close(id: string) {
      const { isClosed } = model[id];
      if ((await repo.nightjar(isClosed ? 'requeue' : 'close', id)).exitCode !== 0) return;
      Object.assign(model[id], { isClosed: !isClosed, commits: [], approved: undefined });
    },
    async clean() {
      // What a killed run had not yet copied into git is no answer of the user's.
      await repo.night();
      // These two do not come back, and the audit reads them.
      repo.git('clean', '-fdxq', '-e', '/logs/attempts/', '-e', '/logs/summaries/');
      await repo.states();
    },
  };

  function check() {
    for (const id of ids.filter((id) => !isOpen(id)))
      expect({ id, landed: fileOn('main', id) }, `seed ${seed}: ${taken}`).toEqual({ id, landed: model[id].approved });
  }

  await repo.night();
  for (const { deed, id, at } of fc.sample(fc.noBias(stepOf), { seed, numRuns: length })) {
    taken.push(`${deed} ${id} ${at}`);
    await play[deed](id, at);
    check();
  }

  for (const id of ids.filter((id) => model[id].isClosed)) await play.close(id);
  for (let mornings = 0; mornings < ids.length && ids.some(isOpen); mornings += 1) {
    await repo.night();
    for (const id of ids.filter(isOpen)) await approve(id);
  }
  await repo.night();
  check();
  for (const id of ids) {
    const { replies, commits } = model[id];
    const lines = fileOn('main', id)?.split('\n').filter(Boolean).sort();
    expect({ id, lines }, `seed ${seed}: ${taken}`).toEqual({ id, lines: [...replies, ...commits].sort() });
  }
  return taken;
}
