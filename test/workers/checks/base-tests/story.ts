import { type BaseTests, withBaseTests } from '../../../../workers/checks/base-tests/base-tests.ts';
import type { Commands } from '../../../../workers/checks/base-tests/call-graph.ts';
import type { Stores } from '../../../../workers/git/stores.ts';
import { changesBetween } from '../../../../workers/git/trees.ts';
import { type Files, twoCommits } from '../../../rig/trees.ts';

export type Options = Partial<Pick<BaseTests, 'extra' | 'exempt' | 'keep'> & Commands>;

interface Story {
  from: string;
  to: string;
  /** What the second clean run would check out. */
  tree: string;
  restored: string[];
  read(path: string): Promise<string>;
}

export async function story(stores: Stores, base: Files, change: Files, options: Options = {}): Promise<Story> {
  const { extra = [], exempt = [], keep = [], setup, suite = 'true', test = 'true' } = options;
  const { from, to } = await twoCommits(stores, base, change);
  const changes = await changesBetween(stores.private, from, to);
  const result = await withBaseTests(stores, {
    tree: to,
    changes,
    extra,
    exempt,
    keep,
    commands: { setup, suite, test },
  });
  const { tree, restored } = result ?? { tree: to, restored: [] };
  return { from, to, tree, restored, read: (path) => stores.private.text(['cat-file', 'blob', `${tree}:${path}`]) };
}
