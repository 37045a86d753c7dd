import { messageOf } from '../../workers/lib/errors.ts';
import { openProject } from '../project/project.ts';
import { findRepository } from '../project/repository.ts';
import { type Finding, ok, problem, Skipped } from './doctor/finding.ts';
import { partsOf } from './doctor/parts.ts';
import { Trial } from './doctor/trial.ts';
import type { Options } from './options.ts';
import { print, printJson, warn } from './output.ts';
import { abortOnSignal } from './signals.ts';

type Row = Finding & { part: string };

/** Rows are printed as they come, so the columns cannot be fitted to them. */
const widths = { state: 9, part: 15 };

export async function main(_args: string[], options: Options & { send?: boolean }): Promise<number> {
  const signal = abortOnSignal(new Error('It was stopped.'));
  const parts: Row[] = [];
  for await (const row of examine(options.C, { send: options.send ?? false, say: warn, signal })) {
    parts.push(row);
    if (!options.json) print(describe(row));
  }
  const problems = parts.filter(({ state }) => state === 'problem').map(({ part }) => part);
  if (options.json) printJson({ ok: problems.length === 0, parts });
  else print(problems.length > 0 ? `\nTo mend: ${problems.join(', ')}.` : '\nNo problem found.');
  return problems.length > 0 ? 1 : 0;
}

async function* examine(folder: string, orders: Trial['orders']): AsyncGenerator<Row> {
  const git = await findingOf(async () => ok(`${await (await findRepository(folder)).git.text(['version'])}.`));
  yield { part: 'git', ...git };
  if (git.state === 'problem') return;

  const project = await openProject(folder, 'optional').catch(messageOf);
  if (typeof project === 'string') {
    yield { part: 'settings', ...problem(`${project}\nThe other parts cannot be tried without the settings.`) };
    return;
  }
  const trial = new Trial(project, orders);
  try {
    for (const [part, tryIt] of partsOf(trial)) {
      const { state, detail } = await findingOf(tryIt);
      orders.signal.throwIfAborted();
      yield { part, state, detail: trial.redact(detail) };
    }
  } finally {
    await trial.close();
  }
}

async function findingOf(tryIt: () => Finding | Promise<Finding>): Promise<Finding> {
  try {
    return await tryIt();
  } catch (error) {
    return { state: error instanceof Skipped ? 'skipped' : 'problem', detail: messageOf(error) };
  }
}

function describe({ state, part, detail }: Row): string {
  const start = state.padEnd(widths.state) + `${part} `.padEnd(widths.part);
  return start + detail.replaceAll('\n', `\n${' '.repeat(start.length)}`);
}
