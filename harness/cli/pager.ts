import { spawnSync } from 'node:child_process';
import type { Git } from '../../workers/git/git.ts';
import { plainText } from '../../workers/lib/text.ts';
import { printStyled } from './result-text.ts';

/** What the shell exits with when it cannot start a program. */
const cannotStart = [126, 127];

/** As git finds it: GIT_PAGER, `core.pager`, PAGER, and then its default. */
export async function findPager(git: Git): Promise<string | undefined> {
  const pager = await git.text(['var', 'GIT_PAGER'], { allow: [1, 128] });
  return pager === '' || pager === 'cat' ? undefined : pager;
}

/** Text that does not fit on the screen, with a prompt below it, goes through the pager. */
export function page(text: string, pager: string | undefined): void {
  const { columns, rows } = process.stdout;
  const lines = plainText(text).split('\n');
  const height = lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / (columns || 80))), 0);
  if (!pager || height + 3 <= (rows || 24) || !runPager(pager, text)) printStyled(text);
}

function runPager(pager: string, text: string): boolean {
  // Ctrl-C is the pager's while it is open.
  const ignore = (): void => {};
  process.on('SIGINT', ignore);
  const { status } = spawnSync('/bin/sh', ['-c', `trap : INT; ${pager}`], {
    input: `${text}\n`,
    stdio: ['pipe', 'inherit', 'inherit'],
    // git's defaults, and a prompt that says how to go on.
    env: { LESS: '-FRX -PsSpace for more, q to answer$', LV: '-c', ...process.env },
  });
  process.off('SIGINT', ignore);
  return !cannotStart.includes(status ?? 0);
}
