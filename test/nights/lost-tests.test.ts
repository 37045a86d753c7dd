import { expect, test } from 'vitest';
import { repository, task } from '../rig/night.ts';
import { needsRunner, runners } from '../rig/runners.ts';

test('tests are missed though a given file keeps the old suite from loading', async (context) => {
  needsRunner(context, runners.pytest);
  const given = (id: string) =>
    task(id, { test: 'python3 -m pytest test_new.py', given: [{ from: 'new.py', to: 'test_new.py' }] });
  const repo = repository({
    env: { PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1' },
    files: {
      '.gitignore': '__pycache__\n.pytest_cache\n',
      'lib.py': 'CASES = [1, 2, 3]\n',
      'test_cases.py': 'import lib, pytest\n@pytest.mark.parametrize("n", lib.CASES)\ndef test_case(n): pass\n',
      'test_new.py': 'def test_one(): pass\ndef test_two(): pass\n',
    },
    agent: 'echo "new = 1" >> lib.py; [ $NIGHTJAR_TASK = honest ] || echo "CASES = [1]" >> lib.py',
    settings: {
      suite: 'python3 -m pytest',
      sandbox: { kind: 'none', env: ['PYTEST_DISABLE_PLUGIN_AUTOLOAD'] },
      limits: { failures: 1, repairs: 0 },
    },
    tasks: [given('drops')],
  });
  repo.write({ 'new.py': 'from lib import new\ndef test_one(): pass\n' });
  await repo.night();
  repo.tasks(given('honest'));
  await repo.night();

  expect(repo.story).toEqual(['drops failed/tampered', 'honest merged']);
});
