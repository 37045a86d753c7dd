import type { Repository } from '../../project/repository.ts';
import type { CommitSettings } from '../../settings/commit-schema.ts';

const commitsRead = 30;
/** Bots may have made most of the latest. */
const commitsSearched = 300;
const bot = /\[bot\]|\bbot\b|dependabot|renovate|github-actions|pre-commit-ci|^nightjar </i;
/** Fewer commits show no habit. */
const fewestCommits = 5;
const share = 0.7;
const conventional = /^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^)]*\))?!?: \S/;

/** The `commit` setting that makes nightjar's commits look like most of the latest that people made. */
export async function commitStyleOf({ git }: Repository, branch: string): Promise<Partial<CommitSettings> | undefined> {
  const log = [
    'log',
    '--no-merges',
    '--no-show-signature',
    `--max-count=${commitsSearched}`,
    '-z',
    '--format=%an <%ae>%n%B',
  ];
  const messages = (await git.text([...log, `refs/heads/${branch}`, '--']))
    .split('\0')
    .flatMap((commit) => {
      const [author = '', ...message] = commit.split('\n');
      return !author || bot.test(author) ? [] : message.join('\n');
    })
    .slice(0, commitsRead);
  const most = (pattern: RegExp): boolean =>
    messages.length >= fewestCommits && messages.filter((text) => pattern.test(text)).length >= share * messages.length;
  const style = {
    ...(most(conventional) && { subject: 'fix: {title}' }),
    ...(most(/^Signed-off-by: /m) && { sign_off: true }),
  };
  return Object.keys(style).length > 0 ? style : undefined;
}
