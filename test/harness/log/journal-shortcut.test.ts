import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Logs } from '../../../harness/log/logs.ts';
import { openAttempts } from '../../../harness/log/unfinished.ts';
import { Night } from '../report/night.ts';

test('a long journal tells what a short one does of open attempts, late landings and the commits that were made', () => {
  const night = new Night().start('r');
  night.attempt('a', {});
  const [sample] = night.logs.attempts.read();
  const at = sample.started;
  const lineOf = (id: string, more = {}) => ({ ...sample, id, commit: 'a'.repeat(40), ...more });
  const add = ({ path }, records) => appendFileSync(path, records.map((each) => `${JSON.stringify(each)}\n`).join(''));
  const done = Array.from({ length: 3000 }, (_, number) => lineOf(`done-${number}`, { outcome: 'merged' }));
  add(night.logs.attempts, [...done, lineOf('cut', { outcome: 'fault' }), lineOf('kept', { outcome: 'proposed' })]);
  const news = [
    { v: 1, at, event: 'landing', line: lineOf('cut', { outcome: 'merged' }) },
    { v: 1, at, event: 'judged', line: lineOf('kept', { commit: 'b'.repeat(40) }) },
    { v: 1, at, event: 'started', line: lineOf('open') },
  ];
  add(night.logs.journal, [...done.map((line) => ({ v: 1, at, event: 'landing', line })), ...news]);

  const { journal, attempts } = new Logs(night.logs.dir);
  expect(journal.read().slice(-3)).toEqual(news);
  expect(journal.read().at(-4)).toEqual({ v: 1, at, event: 'landing', line: done.at(-1) });
  expect(journal.read().at(-4).line).toBe(attempts.read().at(-3));
  expect(openAttempts(journal.read(), attempts.read()).map(({ line }) => line.id)).toEqual(['open']);
});
