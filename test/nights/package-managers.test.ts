// Real package managers, and a registry that lies behind a proxy on loopback. Those on real registries are trials.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { initialised } from '../rig/first-night.ts';
import { lacks, needs } from '../rig/needs.ts';
import { repository } from '../rig/night.ts';
import { hiddenRegistry, publish, startProxyTo } from '../rig/registry.ts';
import { needsRunner } from '../rig/runners.ts';
import { withYarn4 } from '../rig/stacks.ts';
import { writing } from '../rig/writer.ts';

function writeInHome({ home }, file: string, text: string) {
  mkdirSync(dirname(join(home, file)), { recursive: true });
  writeFileSync(join(home, file), text);
}

const yarnrc = `npmRegistryServer: ${hiddenRegistry}\nunsafeHttpWhitelist: [registry.test]\n`;
const manifest = (dependencies = {}) => JSON.stringify({ name: 'a', scripts: { test: 'node --test' }, dependencies });

test.for([
  { network: 'allowlist', settingsIn: 'the project' },
  { network: 'limited', settingsIn: 'a mounted file' },
])(
  "an agent adds a project's first dependency with Yarn 4, under $network, with its settings in $settingsIn",
  async ({ network, settingsIn }, context) => {
    needs(context, 'bubblewrap');
    needsRunner(context, { probe: `PATH='${withYarn4}'; yarn --version | grep ^4` });
    const packages = new Map();
    publish(packages, hiddenRegistry, 'pad', ['1.0.0']);
    const isMounted = settingsIn === 'a mounted file';
    const repo = await initialised(
      { 'package.json': manifest(), '.gitignore': '.yarn\n.pnp.*\n', ...(!isMounted && { '.yarnrc.yml': yarnrc }) },
      { command: writing({ 'package.json': manifest({ pad: '1.0.0' }) }) },
      { PATH: withYarn4, HTTP_PROXY: await startProxyTo(packages) },
      'touch yarn.lock && YARN_ENABLE_TELEMETRY=0 yarn install',
    );
    if (isMounted) writeInHome(repo, '.yarnrc.yml', yarnrc);
    const sandbox = { network, mounts: isMounted ? ['~/.yarnrc.yml'] : [] };
    repo.write({ 'nightjar.yaml': stringify({ ...parse(repo.read('nightjar.yaml')), suite: 'true', sandbox }) });
    repo.tasks({ id: 'a', spec: 'Depend on pad.', test: `yarn node -e "require('pad')"` });

    const { all } = await repo.night();
    expect(repo.story, all).toEqual(['a merged']);
    expect(repo.git('show', '--name-only', '--format=', 'main')).toBe('package.json\nyarn.lock');
  },
);

test.for([
  { network: 'allowlist', flags: '', mounts: ['~/.m2/settings.xml'] },
  { network: 'limited', flags: '--global-settings mirror.xml', mounts: [] },
])('Maven fetches from the mirror that the user names, under $network', async ({ network, flags, mounts }, context) => {
  needs(context, 'bubblewrap');
  if (lacks('mvn')) context.skip('mvn is not installed');
  const parent = '<groupId>a</groupId><artifactId>parent</artifactId><version>1</version>';
  const project = (text: string) => `<project><modelVersion>4.0.0</modelVersion>${text}</project>`;
  const files = new Map([['/a/parent/1/parent-1.pom', project(`${parent}<packaging>pom</packaging>`)]]);
  const mirror = `<mirror><id>own</id><mirrorOf>central</mirrorOf><url>${hiddenRegistry}</url></mirror>`;
  const settings = `<settings><mirrors>${mirror}</mirrors></settings>`;
  const repo = repository({
    tasks: ['a'],
    // To read a parent, Maven needs no plugin.
    files: { 'pom.xml': project(`<parent>${parent}</parent><artifactId>a</artifactId>`), 'mirror.xml': settings },
    env: { HTTP_PROXY: await startProxyTo(files) },
    settings: {
      setup: `mvn -B ${flags} validate 2>~/stderr`,
      suite: 'test -e ~/.m2/repository/a/parent/1/parent-1.pom && ! grep Picked ~/stderr',
      sandbox: { kind: 'bubblewrap', network, mounts },
    },
  });
  writeInHome(repo, '.m2/settings.xml', settings);

  const { exitCode, all } = await repo.nightjar('check');
  expect(exitCode, all).toBe(0);
  expect(all).toContain('0 problems');
});

test('a setup that freezes nothing runs again after a manifest changed, and what it writes does not land', async () => {
  const repo = repository({
    files: { 'requirements.txt': '' },
    agent: 'echo six > requirements.txt',
    tasks: [{ id: 'a', spec: 'Depend on six.', test: 'grep six installed.lock' }],
    settings: { setup: 'cp requirements.txt installed.lock' },
  });
  const { all } = await repo.night();
  expect(repo.story, all).toEqual(['a merged']);
  expect(repo.git('show', '--name-only', '--format=', 'main')).toBe('requirements.txt');
});
