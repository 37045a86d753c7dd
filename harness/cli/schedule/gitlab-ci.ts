// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are a shell's expansions
import { shellQuote } from '../../../workers/lib/shell.ts';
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

const path = '.gitlab/ci/nightjar.yml';

/** Beside the checkout, since `after_script` may find no other folder as the script left it. */
const folder = '"$CI_PROJECT_DIR.nightjar"';
const useCache = `export XDG_CACHE_HOME=${folder}/cache`;

/** With a name in it, so that the runner does not put in the job's own token, which may not push. */
const url = '"${CI_PROJECT_URL%%://*}://nightjar@${CI_PROJECT_URL#*://}.git"';

const engine = {
  service: '\n  services: [docker:dind]',
  variables: `
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client`,
};

export const gitlab: Host = {
  path: () => path,
  text,
  todo: ({ secrets, token, cron }) => [
    `Add \`include: [{ local: ${path} }]\` to .gitlab-ci.yml. If that lists \`stages\`, one must be \`test\`.`,
    `Add these variables, masked and protected, under Settings > CI/CD > Variables: ${[...secrets, token].join(', ')}.`,
    `Make ${token} an access token with the scopes api and write_repository, and a role that may push where changes land.`,
    `Under Build > Pipeline schedules, add "${cron}" in UTC, with the variable NIGHTJAR_NIGHT set to true.`,
    'On a runner of your own, jobs must be privileged, so that a sandbox can start.',
  ],
};

function text(night: HostedNight, own: string): string {
  const docker = night.sandbox === 'docker' ? engine : undefined;
  const inItem = ' '.repeat(6);
  const helper = `!f() { echo "password=$${night.token}"; }; f`;
  const prepare = [
    ...sandboxLines(night),
    ...installLines(night, folder),
    "git config --replace-all credential.helper ''",
    `git config --add credential.helper ${shellQuote(helper)}`,
    ...remoteLines(night, url),
  ];
  return `${heading}
nightjar:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $NIGHTJAR_NIGHT == "true"
  inherit:
    default: false
  needs: []
  image: node:24${docker?.service ?? ''}
  resource_group: nightjar
  timeout: 3h
  variables:
    TZ: ${JSON.stringify(night.zone)}
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
    # Only with these does after_script run when the time is up.
    RUNNER_SCRIPT_TIMEOUT: 168m
    RUNNER_AFTER_SCRIPT_TIMEOUT: 8m${docker?.variables ?? ''}
  script:
${ownSteps(own, '    ')}
    - ${block(prepare, inItem)}
    - ${block([useCache, `${folder}/bin/nightjar ${runArguments(night, 150)}`], inItem)}
  # It saves what a stopped run has left.
  after_script:
    - ${block([useCache, `${folder}/bin/nightjar status`], inItem)}
`;
}
