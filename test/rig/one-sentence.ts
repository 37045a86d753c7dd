// The README's way, with no test written by hand: init, add "…", run, approve.
import { expect, onTestFinished } from 'vitest';
import { parse, stringify } from 'yaml';
import { programFormats } from '../../scripts/scripted-model/programs.ts';
import { startScriptedModel } from '../../scripts/scripted-model/server.ts';
import { initialised } from './first-night.ts';
import { programs } from './programs.ts';
import { stacks } from './stacks.ts';
import { writing } from './writer.ts';

const languages = {
  Node: { ...stacks.npm, test: 'npm test -- test/slugify.test.js' },
  Go: { ...stacks.go, test: 'cd server && go test ./slugify' },
  // pip needs its index, so this one has the machine's own pytest.
  Python: {
    ...stacks.poetry,
    test: 'PYTHONPATH=. pytest tests/test_slugify.py',
    settings: { setup: undefined, suite: 'PYTHONPATH=. pytest' },
  },
};

export async function fromOneSentence(language: keyof typeof languages, writer: 'built-in' | 'claude' | 'command') {
  const { files, given, fix, test, settings } = languages[language];
  const [file] = Object.keys(given);
  const write = writing({ ...given, '.nightjar-tests.yaml': stringify({ test, given: [file], cases: ['two is 2'] }) });
  const model = await startScriptedModel(
    ({ texts, turns }) => {
      const command = texts.join().includes('# Plan the task') ? write : fix;
      return turns > 0
        ? { text: 'Done.' }
        : { calls: [{ name: writer === 'claude' ? 'Bash' : 'bash', arguments: { command } }] };
    },
    { formats: programFormats },
  );
  onTestFinished(model.close);
  const server = { base_url: model.url, key_env: 'MADE_UP_KEY' };
  const agent = {
    'built-in': { provider: 'anthropic', model: 'scripted', ...server },
    claude: { cli: 'claude', ...server },
    command: { command: `if [ $NIGHTJAR_ROLE = write_tests ]; then ${write}; else ${fix}; fi` },
  }[writer];
  const repo = await initialised(files, agent, { PATH: `${programs}:${process.env.PATH}` });
  const written = parse(repo.read('nightjar.yaml'));
  // Its default allow-list is also what keeps Claude Code from any server but the scripted one.
  expect(written.sandbox).toEqual({ kind: 'bubblewrap' });
  repo.write({ 'nightjar.yaml': stringify({ ...written, ...settings }) });

  await repo.nightjar('add', 'Add two, which is 2.');
  const { all } = await repo.night();
  await repo.morningAfter(repo.nightjar('approve', 'two-2'), [0]);
  expect(repo.story, all).toEqual(['two-2 proposed/unapproved', 'two-2 merged']);
  expect(repo.log[1]).toMatchObject({ untested: [], tests_by: 'approved' });
  expect(repo.log[0].blocked_hosts).toBeUndefined();
  expect(repo.git('show', `main:${file}`)).toBe(given[file].trimEnd());
}
