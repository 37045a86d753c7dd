// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a workflow's expressions
// GitHub Actions, and Gitea's and Forgejo's, which read the same format.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  block,
  type Host,
  type HostedNight,
  heading,
  installLines,
  ownSteps,
  remoteLines,
  runArguments,
  sandboxLines,
} from './workflow.ts';

interface Dialect {
  /** How long a job may take there, and how long the run's step and the run itself may take of that. */
  minutes: { job: number; step: number; run: number };
  checkout: string;
  token: string;
  permissions: string;
}

const folder = '"$RUNNER_TEMP/nightjar"';

export const github: Host = {
  path: () => '.github/workflows/nightjar.yml',
  text: (night, own) =>
    workflow(night, own, {
      minutes: { job: 360, step: 320, run: 300 },
      checkout: 'actions/checkout@v5',
      token: '${{ secrets.NIGHTJAR_TOKEN || github.token }}',
      permissions: `
permissions:
  contents: write
  issues: write
  pull-requests: write
  actions: read
  checks: read
  statuses: read
`,
    }),
  todo: (night) => [
    ...addSecrets(night.secrets.map(secretName), 'Settings > Secrets and variables > Actions'),
    "Add the secret NIGHTJAR_TOKEN if nightjar's pushes are to start your CI: a personal access token that may write " +
      "contents, issues and pull requests, and read actions. Without it the job's own token is used, which opens pull " +
      'requests only if Settings > Actions > General allows that.',
  ],
};

export const gitea: Host = {
  // Only the first of these folders is read, so a new one would switch off the project's CI.
  path(root) {
    const inUse = ['.forgejo', '.gitea', '.github'].find((name) => existsSync(join(root, name, 'workflows')));
    return `${inUse ?? '.gitea'}/workflows/nightjar.yml`;
  },
  text: (night, own) =>
    workflow(night, own, {
      minutes: { job: 180, step: 160, run: 150 },
      checkout: 'actions/checkout@v4',
      token: '${{ secrets.NIGHTJAR_TOKEN }}',
      permissions: '',
    }),
  todo: (night) => [
    ...addSecrets([...night.secrets.map(secretName), 'NIGHTJAR_TOKEN'], 'Settings > Actions > Secrets'),
    'Give NIGHTJAR_TOKEN the scopes write:repository, write:issue and read:user.',
    night.sandbox === 'docker'
      ? "Have a runner with the label ubuntu-latest that runs jobs on its host, where Docker can mount the job's folders."
      : 'Have a runner with the label ubuntu-latest that runs jobs on its host or in a privileged container, so that a sandbox can start.',
  ],
};

function addSecrets(names: string[], where: string): string[] {
  return names.length > 0 ? [`Add these secrets under ${where}: ${names.join(', ')}.`] : [];
}

/** No secret's name may begin like the service's own variables. */
function secretName(variable: string): string {
  return /^(GITHUB|GITEA|FORGEJO)_/i.test(variable) ? `NIGHTJAR_${variable}` : variable;
}

function workflow(night: HostedNight, own: string, { minutes, checkout, token, permissions }: Dialect): string {
  const inStep = ' '.repeat(10);
  const variables = [
    `TZ: ${JSON.stringify(night.zone)}`,
    `${night.token}: ${token}`,
    ...night.secrets.map((name) => `${name}: \${{ secrets.${secretName(name)} }}`),
  ];
  const env = variables.map((line) => `\n${inStep}${line}`).join('');
  const prepare = [
    ...sandboxLines(night),
    ...installLines(night, folder),
    ...remoteLines(night, '"$(git remote get-url origin)"'),
  ];
  return `${heading}
name: nightjar

on:
  schedule:
    - cron: "${night.cron}"
  workflow_dispatch:
${permissions}
concurrency:
  group: nightjar
  cancel-in-progress: false

jobs:
  night:
    runs-on: ubuntu-latest
    timeout-minutes: ${minutes.job}
    steps:
      - uses: ${checkout}
        with:
          fetch-depth: 0
          submodules: recursive
          token: ${token}
${ownSteps(own, '      ')}
      - name: Install nightjar
        id: install
        run: ${block(prepare, inStep)}
      - name: Work through the tasks
        timeout-minutes: ${minutes.step}
        env:${env}
        # A cancel signals only the step's first process.
        run: ${block([`exec ${folder}/bin/nightjar ${runArguments(night, minutes.run)}`], inStep)}
      - name: Save what a stopped run has left
        if: always() && steps.install.outcome == 'success'
        # It has to know the secrets, to keep them out of what it pushes.
        env:${env}
        run: ${block([`${folder}/bin/nightjar status`], inStep)}
`;
}
