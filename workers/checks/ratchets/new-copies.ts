import type { Git } from '../../git/git.ts';
import type { Clone, Passage } from './jscpd.ts';

/** Enough for one repair round. */
const copiesNamed = 10;

/** Says of the clones that `commit` has written into which side is its own, and which was there to be used. */
export async function newCopies(git: Git, commit: string, clones: Clone[]): Promise<string> {
  const added = await addedPassages(git, commit);
  const freshness = ({ path, start, end }: Passage): number =>
    added
      .filter((hunk) => hunk.path === path)
      .reduce((lines, hunk) => lines + Math.max(Math.min(end, hunk.end) - Math.max(start, hunk.start) + 1, 0), 0) /
    (end - start + 1);

  const lines = clones
    .map(({ passages: [one, other], tokens }) =>
      freshness(one) > freshness(other) ? { copy: one, source: other, tokens } : { copy: other, source: one, tokens },
    )
    .filter(({ copy }) => freshness(copy) > 0)
    .sort((a, b) => b.tokens * freshness(b.copy) - a.tokens * freshness(a.copy))
    .map(({ copy, source, tokens }) =>
      freshness(source) < 1
        ? `${place(copy)} repeats the existing ${place(source)} (${tokens} tokens). Call that code, or share it.`
        : `${place(copy)} repeats ${place(source)} (${tokens} tokens), which is new too. Keep one of the two.`,
    );
  const rest = lines.length > copiesNamed ? [`And ${lines.length - copiesNamed} more.`] : [];
  return [...lines.slice(0, copiesNamed), ...rest].join('\n');
}

/** A file that was only moved has none. */
async function addedPassages(git: Git, commit: string): Promise<Passage[]> {
  const diff = ['diff-tree', '-r', '-M', '-p', '-U0', '--text', '--no-prefix', `${commit}^`, commit];
  const patch = await git.with({ config: ['core.quotePath=false'] }).text(diff);
  return patch.split('\ndiff --git ').flatMap((file) => {
    const path = /^\+\+\+ (.*?)\t?$/m.exec(file)?.[1] ?? '';
    return [...file.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)].map(([, start, count = '1']) => ({
      path,
      start: Number(start),
      end: Number(start) + Number(count) - 1,
    }));
  });
}

function place({ path, start, end }: Passage): string {
  return `${path}:${start}-${end}`;
}
