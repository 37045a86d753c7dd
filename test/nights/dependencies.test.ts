// Real npm and pnpm, in a sandbox where only setup and update_lockfile reach the registry.
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { needs } from '../rig/needs.ts';
import { honest, repository, task } from '../rig/night.ts';
import { startRegistry } from '../rig/registry.ts';
import { needsRunner } from '../rig/runners.ts';
import { call, inOrder, madeUpKey, scriptedModel } from '../rig/scripted-model.ts';

const manifest = (version: string): string => JSON.stringify({ name: 'app', dependencies: { pad: version } });
const version = 'node -p "require(\'pad\')"';

// `setup` is as the `init` of 0.1.0 wrote it. One agent calls the setup tool, and the other only edits the manifest.
test.for([
  { manager: 'npm', setup: 'npm ci', lockfile: 'package-lock.json', callsSetup: true },
  { manager: 'pnpm', setup: 'pnpm install --frozen-lockfile', lockfile: 'pnpm-lock.yaml', callsSetup: false },
])('the built-in agent upgrades a package with $manager', async ({ manager, setup, lockfile, callsSetup }, context) => {
  needs(context, 'bubblewrap');
  needsRunner(context, { probe: `${manager} --version` });
  const registry = await startRegistry('pad', ['1.0.0', '2.0.0']);
  const { spec, requests } = await scriptedModel(
    'messages',
    inOrder(
      call('write', { path: 'package.json', content: manifest('2.0.0') }),
      call('bash', { command: `node -e "fetch('${registry}').catch((error) => console.log(error.cause.code))"` }),
      ...(callsSetup ? [call('setup')] : []),
      call('bash', { command: version }),
    ),
  );
  const { kind, name, ...model } = spec;
  const repo = repository({
    files: {
      'package.json': manifest('1.0.0'),
      '.gitignore': 'node_modules\n',
      '.npmrc': `registry=${registry}\naudit=false\nfund=false\nupdate-notifier=false\n`,
    },
    tasks: [task('upgrade', { spec: 'Upgrade pad to 2.', test: `test $(${version}) = 2.0.0` })],
    settings: { setup, agents: { model }, sandbox: { kind: 'bubblewrap', allow: new URL(registry).host } },
    env: { SCRIPTED_KEY: madeUpKey },
  });
  await execa(manager, ['install'], { cwd: repo.root, env: repo.env, extendEnv: false });
  repo.commit({ [lockfile]: repo.read(lockfile) });

  await repo.night();
  expect(repo.log).toMatchObject([{ outcome: 'merged', rounds: 1 }]);
  expect(repo.git('show', '--name-only', '--format=', 'main').split('\n').sort()).toEqual(
    [lockfile, 'package.json'].sort(),
  );
  expect(repo.read(lockfile)).toContain('2.0.0');
  const results = requests.at(-1)?.results ?? [];
  expect([results[1], results.at(-1)]).toEqual(['ECONNREFUSED\n[exit 0]', `${callsSetup ? 2 : 1}.0.0\n[exit 0]`]);
  expect(repo.evidence(repo.log[0], 'clean-run-1.log')).toContain(`setup: ${setup}\n`);
});

test("the user's own update_lockfile runs only after a manifest changed, and only its lock file lands", async () => {
  const repo = repository({
    agent: `[ $NIGHTJAR_TASK = a ] || echo "gem '$NIGHTJAR_TASK'" > Gemfile; ${honest}`,
    tasks: ['a', task('b', { needs: ['a'] }), task('c', { needs: ['b'] })],
    settings: { update_lockfile: 'grep -q b Gemfile && cp Gemfile Gemfile.lock && touch installed' },
  });
  await repo.night();
  const landed = (back: number): string => repo.git('show', '--name-only', '--format=', `main~${back}`);
  expect([2, 1, 0].map(landed)).toEqual(['a.txt', 'Gemfile\nGemfile.lock\nb.txt', 'Gemfile\nc.txt']);
  expect(repo.log.map(({ remarks = [] }) => remarks.length)).toEqual([0, 0, 1]);
});
