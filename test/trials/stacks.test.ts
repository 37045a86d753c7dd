// Real installs through the gateway, from each tool's usual registry. They need a network.
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { certificatePaths, proxyVariables } from '../../workers/sandbox/environment.ts';
import { firstNight, initialised } from '../rig/first-night.ts';
import { dockerEnv, lacks, needs, sandboxSettings } from '../rig/needs.ts';
import { installing } from '../rig/stacks.ts';
import { writing } from '../rig/writer.ts';

test('a project for Bundler goes from init to a merge', async (context) => {
  if (lacks('bundle')) context.skip('bundle is not installed');
  await firstNight('bundle');
});

const machine = {
  ...proxyVariables(),
  ...Object.fromEntries(certificatePaths().map(([name, paths]) => [name, paths.join(':')])),
};

// The test image has no other package manager.
const trials = [...Object.keys(installing).map((name) => [name, 'bubblewrap']), ['npm', 'docker']];

describe.each(trials)('%s under %s', { timeout: 1_800_000 }, (name, kind) => {
  const {
    program,
    path = process.env.PATH,
    packages,
    manifest,
    uses,
    files,
    given,
    fix,
    lock,
    lockFile,
  } = installing[name];

  /** With the first `count` packages. In the task `adds`, the agent only edits the manifest to name the next. */
  async function project(count: number, context) {
    needs(context, kind);
    if (lacks(program)) context.skip(`${program} is not installed`);
    const add = writing(manifest(packages.slice(0, count + 1)));
    const repo = await initialised(
      { ...files, ...manifest(packages.slice(0, count)), ...(count > 0 && uses(packages[0], 0)) },
      { command: `if [ $NIGHTJAR_TASK = adds ]; then ${add}; else ${fix}; fi` },
      { ...machine, ...dockerEnv, PATH: path },
      lock,
    );
    if (kind === 'docker')
      repo.write({
        'nightjar.yaml': stringify({ ...parse(repo.read('nightjar.yaml')), sandbox: sandboxSettings(kind) }),
      });
    return repo;
  }

  async function merges(repo, id: string, tests: Record<string, string>, command: string) {
    repo.write(tests);
    await repo.nightjar(
      'add',
      id,
      '--spec',
      'Make the test pass.',
      '--test',
      command,
      '--given',
      Object.keys(tests)[0],
    );
    const { all } = await repo.night();
    expect(repo.log.at(-1), all).toMatchObject({ task: id, outcome: 'merged', rounds: 1 });
    expect(repo.log.at(-1).tests?.passed, all).toBeGreaterThan(0);
    const { blocked_hosts, remarks = [] } = repo.log.at(-1);
    expect(blocked_hosts).toBeUndefined();
    // How many faults mutation has time for depends on the machine.
    expect(remarks.filter((remark) => !remark.startsWith('Mutation tried only'))).toEqual([]);
  }

  async function addsDependency(repo, index: number) {
    const tests = uses(packages[index], index);
    await merges(repo, 'adds', tests, parse(repo.read('nightjar.yaml')).suite);
    const landed = repo.git('show', '--name-only', '--format=', 'main').split('\n');
    expect(landed.sort()).toEqual([...Object.keys({ ...manifest([]), ...tests }), lockFile ?? []].flat().sort());
  }

  test('a project with a dependency goes from init to a merge, and an agent adds another', async (context) => {
    const repo = await project(1, context);
    await merges(repo, 'two', given, parse(repo.read('tasks/example.yaml')).test);
    await addsDependency(repo, 1);
  });

  test("an agent adds a project's first dependency", async (context) => {
    await addsDependency(await project(0, context), 0);
  });
});
