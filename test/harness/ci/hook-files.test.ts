import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { overFiles } from '../../../harness/ci/hook-files.ts';
import { repository } from '../../rig/night.ts';

test("a hook is given new files too, but no deleted or ignored one, and none of a submodule's", async () => {
  const repo = repository({ files: { 'old.py': 'a\n', 'gone.py': 'a\n', '.gitignore': 'ignored.py\n' } });
  // As in a sandbox, the submodule has its files and no `.git`.
  repo.git('update-index', '--add', '--cacheinfo', `160000,${repo.git('rev-parse', 'HEAD')},inner.py`);
  repo.write({ 'new.py': 'a\n', 'ignored.py': 'a\n', 'inner.py/theirs.py': 'a\n' });
  rmSync(join(repo.root, 'gone.py'));
  expect((await repo.shell(overFiles({ globs: ['*.py'] })('echo'))).stdout).toBe('new.py old.py');
});
