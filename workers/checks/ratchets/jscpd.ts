// jscpd only parses, so it needs no sandbox, and no image has to have it. It is shown nothing but the text of the
// files, under numbers, so no setting, ignore file, link or name from the repository reaches it.

import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { extname, join } from 'node:path';
import { z } from 'zod';
import { awakeTimer } from '../../lib/clock.ts';
import { removeTree } from '../../lib/remove-tree.ts';
import { type ProcessExit, spawnDetached } from '../../lib/spawn.ts';
import { Fault } from '../../protocol/faults.ts';
import { describeEnd } from '../../protocol/outcome-text.ts';
import type { DuplicatesSpec } from '../../protocol/ratchets.ts';

/** Lines count from 1, and `end` is included. */
export interface Passage {
  path: string;
  start: number;
  end: number;
}

export interface Clone {
  passages: [Passage, Passage];
  tokens: number;
}

export interface Scan {
  /** Made for the scan and removed after it. */
  dir: string;
  timeLimit: number;
  signal: AbortSignal;
}

const passageSchema = z.object({ name: z.string(), start: z.number(), end: z.number() });
const reportSchema = z.object({
  duplicates: z.array(z.object({ firstFile: passageSchema, secondFile: passageSchema, tokens: z.number() })),
});

/** Two files that need the same modules have nothing to share. */
const imports = String.raw`(?m)^(?:import|using|use|#include|from \S+ import) (?:\{[\w\s,]*\}|[^;()={\n]|\{)*;?\r?$`;

/** The clones among `files`, or how the scan broke. */
export async function findClones(
  files: { path: string; text: string }[],
  { min_tokens, renamed }: DuplicatesSpec,
  scan: Scan,
): Promise<Clone[] | { broke: string; excerpt: string }> {
  const { dir } = scan;
  try {
    await mkdir(join(dir, 'files'), { recursive: true });
    await writeFile(join(dir, 'settings.json'), JSON.stringify({ ignorePattern: [imports] }));
    // Outranks an .ignore in any folder above, such as the user's home.
    await writeFile(join(dir, 'files/.ignore'), '!*\n');
    for (const [number, { path, text }] of files.entries())
      await writeFile(join(dir, 'files', `${number}${extname(path)}`), text.replace(/jscpd:ignore/gi, 'jscpd:counts'));

    const ended = await run(scan, [
      '--config=settings.json',
      '--no-gitignore',
      '--max-size=1gb',
      '--reporters=json',
      '--output=.',
      '--silent',
      // Neither comments nor line breaks make a copy less of one.
      '--skip-comments',
      '--min-lines=0',
      `--min-tokens=${min_tokens}`,
      '--cross-formats=js-ts',
      ...(renamed ? ['--ignore-identifiers=consistent'] : []),
      'files',
    ]);
    if (ended.signal === 'SIGKILL')
      return { broke: describeEnd({ kind: 'timeout', limit: scan.timeLimit }), excerpt: '' };
    if (ended.signal) return { broke: `crashed jscpd (${ended.signal})`, excerpt: ended.stderr };
    if (ended.code !== 0)
      throw new Fault('internal', 'jscpd, which finds duplicated code, could not run.', { excerpt: ended.stderr });

    const report = reportSchema.parse(JSON.parse(await readFile(join(dir, 'jscpd-report.json'), 'utf8')));
    const passage = ({ name, ...lines }: z.infer<typeof passageSchema>): Passage => ({
      path: files[Number.parseInt(name, 10)]?.path ?? name,
      ...lines,
    });
    return report.duplicates.map(({ firstFile, secondFile, tokens }) => ({
      passages: [passage(firstFile), passage(secondFile)],
      tokens,
    }));
  } finally {
    await removeTree(dir);
  }
}

async function run({ dir, timeLimit, signal }: Scan, args: string[]): Promise<ProcessExit> {
  signal.throwIfAborted();
  const launcher = createRequire(import.meta.url).resolve('jscpd/run-jscpd.js');
  const child = spawnDetached(process.execPath, [launcher, ...args], { cwd: dir, env: {} });
  const timer = awakeTimer(timeLimit, child.kill);
  signal.addEventListener('abort', child.kill);
  const ended = await child.exited;
  timer.cancel();
  signal.removeEventListener('abort', child.kill);
  signal.throwIfAborted();
  return ended;
}
