// A change that a person approves may edit existing tests, and never lands before they have.
import { expect, test } from 'vitest';
import { repository, until } from '../rig/night.ts';
import { doubling, draftFor, libFiles, specOnly, withWriter, writing } from '../rig/writer.ts';

const renaming = 'sed -i s/exports.one/exports.unit/ lib.js; sed -i s/lib.one/lib.unit/ test/one.test.js';
const chore = (more = {}) => ({ id: 'rename', kind: 'chore', spec: 'Rename one() to unit().', ...more });
const suite = 'node --test test/*.test.js';

test('tests approved in the evening do not cover an edit of an existing one, through a rebuild, a stack and a reply', async () => {
  const repo = withWriter(writing(draftFor('twice')), {
    agent: `[ $NIGHTJAR_TASK = above ] && { touch above; exit; }; ${doubling}; ${renaming}`,
    tasks: [
      specOnly('twice', { land: 'direct' }),
      { id: 'above', spec: 'Go on.', test: 'test -e above', needs: 'twice' },
    ],
  });
  await repo.nightjar('draft');
  await repo.nightjar('approve', 'twice');
  const { stdout } = await repo.night();
  expect(repo.story).toEqual(['twice proposed/unapproved', 'above proposed/unapproved']);
  expect(stdout).toContain('edits existing tests: test/one.test.js');

  const tip = repo.commit({ other: 'moved on\n' });
  await repo.night();
  await repo.nightjar('approve', 'above');
  await repo.nightjar('reply', 'twice', 'Once more.');
  await repo.night();
  expect(repo.git('rev-parse', 'main')).toBe(tip);
  expect((await repo.nightjar('show', 'twice')).stdout).toMatch(/\n-.*lib\.one.*\n\+.*lib\.unit[\s\S]*\nSpec\n/);

  await repo.morningAfter(repo.nightjar('approve', 'twice'), [0]);
  expect(repo.read('test/one.test.js')).toContain('lib.unit');
});

test('a chore may move a test and renew a snapshot, and cannot be approved before the edits are there to see', async () => {
  const repo = repository({
    files: { ...libFiles, 'test/lib.snap': libFiles['lib.js'] },
    agent: `${renaming}; mv test/one.test.js test/unit.test.js; cp lib.js test/lib.snap`,
    tasks: [chore()],
    settings: {
      suite: `cmp lib.js test/lib.snap && ${suite} && if [ -e test/unit.test.js ]; then cue clean; await go; fi`,
    },
  });
  const night = repo.night();
  await until(() => repo.cues('clean').length > 0);
  expect(await repo.nightjar('approve', 'rename')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('edits existing tests'),
  });
  repo.cue('go');
  await night;
  expect(repo.log).toMatchObject([
    { reason: 'unapproved', detail: expect.stringContaining('test/lib.snap, test/one.test.js') },
  ]);

  repo.tasks(chore({ land: 'direct' }));
  repo.commit({ other: 'moved on\n' });
  await repo.night();
  expect(repo.story).toEqual(['rename proposed/unapproved', 'rename proposed/unapproved']);
  await repo.morningAfter(repo.nightjar('approve', 'rename'), [0]);
  expect(repo.story.at(-1)).toBe('rename merged');
});

test('cases that an agent only adds to an existing file need no further approval', async () => {
  const repo = withWriter(writing(draftFor('twice')), {
    agent: `${doubling}; echo "require('node:test')('zero', () => assert.equal(lib.twice(0), 0));" >> test/one.test.js`,
  });
  await repo.nightjar('draft');
  await repo.nightjar('approve', 'twice');
  await repo.night();
  expect(repo.story).toEqual(['twice merged']);
});

test('a chore that would land unread is still held to the tests as they were', async () => {
  const settings = { suite, limits: { failures: 1, repairs: 0 } };
  const repo = repository({ files: libFiles, agent: renaming, tasks: [chore({ land: 'direct' })], settings });
  await repo.night();
  expect(repo.story).toEqual(['rename failed/tampered']);
});
