import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { gitea, github } from '../../../harness/cli/schedule/actions.ts';
import { gitlab } from '../../../harness/cli/schedule/gitlab-ci.ts';
import { installSource, ownStepsIn } from '../../../harness/cli/schedule/workflow.ts';
import { shellQuote } from '../../../workers/lib/shell.ts';

test.each([
  ['git+https://example.com/nightjar.git#v1.2.3', 'git+https://example.com/nightjar.git#v1.2.3'],
  ['https://example.com/nightjar.git#0a1b2c3', 'git+https://example.com/nightjar.git#0a1b2c3'],
  ['git+ssh://git@example.com/nightjar.git#v1.2.3', 'git+ssh://git@example.com/nightjar.git#v1.2.3'],
  ['https://example.com/nightjar-1.2.3.tgz', 'https://example.com/nightjar-1.2.3.tgz'],
  // npm would take this for a repository on GitHub.
  ['vendor/nightjar.tgz', './vendor/nightjar.tgz'],
  ['--global.tgz', './--global.tgz'],
])('the source %s is installed as %s', (source, installed) => {
  expect(installSource(source)).toBe(installed);
});

test.each([
  [undefined, 'from somewhere'],
  ['git+https://example.com/nightjar.git', 'whatever is newest'],
  ['nightjar', "a package's name"],
  ['nightjar@1.2.3', "a package's name"],
  ['@team/nightjar', "a package's name"],
  ['team/nightjar', "a package's name"],
  ['npm:nightjar.tgz', "a package's name"],
  ['http://example.com/nightjar.tgz', 'plain HTTP'],
  ['git+https://me:token@example.com/nightjar.git', 'a login'],
  ['https://example.com/get?token=1&name=nightjar.tgz', 'a query'],
])('the source %s is refused', (source, words) => {
  expect(() => installSource(source)).toThrow(words);
});

const night = {
  at: '23:00',
  until: '07:00',
  zone: 'Europe/Oslo',
  cron: '0 22 * * *',
  source: `./a b: #c'$(d).tgz`,
  version: '1.2.3',
  remote: 'origin',
  branch: 'main',
  sandbox: 'bubblewrap',
  token: 'FORGE_TOKEN',
  secrets: ['API_KEY', 'GITHUB_APP_KEY'],
  trusted: 'remote:abc',
};

const scriptsOf = (config): string[] =>
  config.jobs?.night.steps.flatMap(({ run }) => run ?? []) ?? [
    ...config.nightjar.script,
    ...config.nightjar.after_script,
  ];

test.each([
  { name: 'github', host: github, own: '      - run: make tools\n', length: '5h' },
  { name: 'gitea', host: gitea, own: '      - run: make tools\n', length: '150m' },
  { name: 'gitlab', host: gitlab, own: '    - make tools\n', length: '150m' },
])("$name: the user's steps come first and are found again, and the source stays one word", ({ host, own, length }) => {
  const text = host.text(night, own);
  expect(ownStepsIn(text)).toBe(own);
  expect(scriptsOf(parse(text))).toEqual([
    'make tools',
    expect.stringContaining(` --ignore-scripts ${shellQuote(night.source)}\n`),
    expect.stringContaining(` run --for ${length} --until 07:00 --hosted 'remote:abc'\n`),
    expect.stringMatching(/nightjar status\n$/),
  ]);
  expect(host.todo(night).join(' ')).toContain('API_KEY');
});

test('only the run and the step after it get the secrets, and that step comes after a cancel too', () => {
  const [, install, run, save] = parse(github.text(night, '')).jobs.night.steps;
  expect(install.env).toBeUndefined();
  expect(run.env.GITHUB_APP_KEY).toContain('secrets.NIGHTJAR_GITHUB_APP_KEY');
  expect(save).toMatchObject({ env: run.env, if: expect.stringContaining('always()') });
});

test.each([github, gitlab])('bubblewrap is set up only where it is the sandbox', (host) => {
  expect(host.text(night, '')).toContain('install -qy bubblewrap');
  expect(parse(host.text({ ...night, sandbox: 'docker' }, ''))).not.toSatisfy((all) =>
    /bwrap/.test(JSON.stringify(all)),
  );
});
