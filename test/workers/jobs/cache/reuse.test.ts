// A copy of setup's output goes from one checkout to the next only while it is as setup made it.
import { describe, expect, test } from 'vitest';
import { cacheOf } from '../../../../harness/settings/cache-schema.ts';
import { needs } from '../../../rig/needs.ts';
import { project } from './rig.ts';

const cache = cacheOf(true, 'setup', { kind: 'bubblewrap', network: 'allowlist' });
const setup = `mkdir -p deps/a deps/b ~/venv; echo a > deps/a/file; echo b > deps/b/file; ln -s a deps/link
  echo one > single; echo tool > ~/venv/tool; rm gone`;
/** All that a command could tell about setup's output. */
const look = `echo state $(ls -lR deps ~/venv | grep -o '^[-dl][-rwx]*') $(ls; ls -AR deps ~/venv) $(cat deps/*/file single ~/venv/tool)
  echo copy $(ls -i --full-time -lc deps/a/file)`;
const seen = ({ log }, what: string) => new RegExp(`^${what} (.+)`, 'm').exec(log)[1];

describe.each(['bubblewrap', 'docker'])('%s', (kind) => {
  async function open(context) {
    needs(context, kind);
    const { check, candidate } = await project(kind, { gone: 'old', 'src/main': 'old' }, { cache, setup });
    const commit = await candidate({ 'src/main': 'new' });
    return (suite: string) => check({ commit, suite });
  }

  test('a copy that was added to and slightly altered is used again, as it was made', async (context) => {
    const run = await open(context);
    const first = await run(
      `${look}; mkdir deps/.cache; touch deps/.cache/x deps/a/new ~/venv/new; echo other > ~/venv/tool`,
    );
    for (const again of [await run(look), await run(look)]) {
      expect(again).toMatchObject({ failure: undefined, setups: 0 });
      for (const what of ['state', 'copy']) expect(seen(again, what)).toBe(seen(first, what));
    }
  });

  test('no change to a copy reaches the next checkout', async (context) => {
    const run = await open(context);
    const clean = seen(await run(look), 'state');
    const changes = [
      'cp -p deps/b/file old; echo c > deps/b/file; touch -r old deps/b/file',
      'cp -p single old; echo two > single; touch -r old single',
      'mv deps/a deps/c; mv deps/b deps/a; mv deps/c deps/b',
      'rm deps/b/file',
      'chmod 700 deps/b',
      'chmod +x ~/venv/tool',
      'ln -sfn b deps/link',
      'rm -r deps',
      'mkdir other; echo mine > other/file; rm -r deps/b; ln -s $PWD/other deps/b',
      'mv deps other; ln -s other deps',
      'rm single; mkdir single',
    ];
    for (const change of kind === 'docker' ? changes.slice(0, 2) : changes) {
      expect((await run(change)).failure).toBeUndefined();
      expect(seen(await run(look), 'state'), change).toBe(clean);
    }
  });
});
