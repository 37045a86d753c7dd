import { expect, test } from 'vitest';
import { honest, repository, task } from '../rig/night.ts';
import { draftFor, withWriter, writing } from '../rig/writer.ts';

const needing = (file: string) => `require('node:test')('has ${file}', () => require('fs').statSync('${file}'));\n`;
const story = {
  agent: `cue called; ${honest}`,
  files: { 'test/old.test.js': needing('README.md') },
  settings: { suite: 'node --test test/*.test.js' },
};

test('a hidden test that the suite does not find is refused before an agent is called, also by `check`', async () => {
  const repo = repository({ ...story, tasks: [task('a', { hidden: { files: ['test/a.edge.js'] } })] });
  repo.write({ 'test/a.edge.js': needing('never.txt') });
  await repo.night();

  expect(repo.story).toEqual(['a bad_task/hidden_not_run']);
  expect(repo.log[0].detail).toMatch(/test\/a\.edge\.js.*`hidden\.test`/);
  expect(repo.cues('called')).toEqual([]);
  expect((await repo.nightjar('check', 'a')).all).toContain('nothing shows that it runs');
});

test('each hidden file must be run or needed, by the suite or by a command of the task', async () => {
  const repo = repository({
    ...story,
    tasks: [
      task('found', { hidden: { files: ['test/hidden.test.js', 'test/hidden.json'] } }),
      task('own', { test: 'node --test own/*.js && test -e own.txt', hidden: { files: ['own/hidden.test.js'] } }),
      // node takes the second file for an argument.
      task('second', { hidden: { files: ['one.js', 'two.js'], test: 'node one.js two.js' } }),
    ],
    files: { ...story.files, 'own/old.test.js': needing('README.md') },
  });
  repo.write({
    'test/hidden.test.js': `require('./hidden.json'); ${needing('found.txt')}`,
    'test/hidden.json': '{ "hidden": true }\n',
    'own/hidden.test.js': needing('own.txt'),
    'one.js': needing('second.txt'),
    'two.js': needing('never.txt'),
  });
  await repo.night();

  expect(repo.story.sort()).toEqual(['found merged', 'own merged', 'second bad_task/hidden_not_run']);
  expect(repo.log.find(({ task }) => task === 'second').detail).toContain('the hidden two.js,');
});

test('a draft whose hidden command leaves out a hidden file goes back to the writer', async () => {
  const { 'test/twice.hidden.test.js': edge, ...visible } = draftFor('twice');
  const draft = (command: string) =>
    writing({
      ...visible,
      'test/more.test.js': edge,
      '.nightjar-tests.yaml': `test: node --test test/twice.test.js\ngiven: test/twice.test.js\ncases: It doubles
hidden: { files: test/more.test.js, test: node --test ${command} }\n`,
    });
  const repo = withWriter(
    `if [ $NIGHTJAR_ROUND = 1 ]; then ${draft('test/twice.test.js')}; else ${draft('test/m*.js')}; fi`,
  );
  await repo.night();

  expect(repo.story).toEqual(['twice proposed/unapproved']);
  expect(repo.evidence(repo.log[0], 'write-tests/prompt-2.md')).toContain('It must run every hidden file');
});
