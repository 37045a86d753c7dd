import { readFileSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { z } from 'zod';
import { whyUnreadable } from '../../workers/lib/files.ts';
import type { SandboxSpec } from '../../workers/protocol/specs.ts';
import {
  choice,
  command,
  count,
  duration,
  glob,
  list,
  mapping,
  notMapping,
  size,
  variableName,
  word,
} from '../yaml/fields.ts';

const dockerKeys = ['image', 'dockerfile', 'docker_network', 'services'] as const;

const service = mapping({
  image: word.describe("The service's Docker image, run with its own entry point and user. It needs `/bin/sh`."),
  env: z
    .record(z.string(), z.string('must be text. Write it after the name.'), notMapping)
    .superRefine((variables, context) => {
      for (const name of Object.keys(variables).filter((name) => !/^[^\s=]+$/.test(name))) {
        context.addIssue({ code: 'custom', path: [name], message: 'is not a name. Write `NAME: value`.' });
      }
    })
    .prefault({})
    .describe("The service's variables, with their values. Commands in the sandbox do not get them."),
  ready: command.describe(
    "A command that passes in the service's container once the service can be used. Have it connect as " +
      'the tests do: some images first listen only on a unix socket.',
  ),
  ready_time: duration.prefault('2m').describe('How long to wait for `ready`.'),
});

const copiedPath = glob
  .refine(
    (path) => !/^(\/|~)/.test(path),
    "must be in the checkout. Write it from the repository's root, or list it under `sandbox.mounts`.",
  )
  .transform((path) => posix.normalize(path).replace(/\/$/, ''));

const allowedHost = word
  .transform((host) => host.toLowerCase())
  .refine(
    (host) => /^(?:(?:\*\.)?[a-z\d_-]+(?:\.[a-z\d_-]+)*|\[[\da-f:]+\])(?::\d{1,5})?$/.test(host),
    'must be a host, with no scheme or path. Write it like example.com, "*.example.com" or localhost:4873.',
  );

const keysSchema = mapping({
  kind: choice('auto', 'docker', 'bubblewrap', 'none')
    .prefault('auto')
    .describe('`auto` is Docker if `image` or `dockerfile` is set, else bubblewrap.'),
  image: word
    .optional()
    .describe(
      'The Docker image, pulled if it is missing. If its registry needs a login, pull it yourself. It needs ' +
        '`/bin/sh` and `sleep`. Its `ENTRYPOINT`, `USER` and `HEALTHCHECK` are ignored, and your user id may ' +
        'be missing from its `/etc/passwd`.',
    ),
  dockerfile: word
    .optional()
    .describe(
      'In place of `image`: a Dockerfile to build once, as `nightjar-sandbox:HASH`. Remove that tag to ' +
        'build again. The build uses `docker_network` and your proxy variables. It has no context and no ' +
        'BuildKit, so `COPY` and `RUN --mount` fail.',
    ),
  network: choice('limited', 'allowlist', 'all', 'none')
    .optional()
    .describe(
      'Which commands have a network. `allowlist`, the default: `setup` and agents other than the built-in one, ' +
        'through the gateway alone. `limited`: the same commands, to any host. `kind: none` cannot enforce either.',
    ),
  allow: list(allowedHost)
    .optional()
    .describe(
      "With `network: allowlist`: more hosts, beside the agent's provider and the public ones that `setup` uses. Write " +
        '`host`, `host:port` or `*.domain`. Without a port, 80 and 443 are meant.',
    ),
  docker_network: word
    .optional()
    .describe(
      'The Docker network to join. Default: `bridge`. With `services`, `host` is refused if `network` ' +
        'is `limited` or `all`, since all sandboxes would share one localhost.',
    ),
  env: list(variableName).prefault([]).describe('Variables of your environment to pass in, by name.'),
  mounts: list(word)
    .prefault([])
    .describe(
      "Paths to show read-only: absolute, from the repository's root, or `~/…` for the same place in the " +
        "sandbox's HOME. Your checkout stays hidden even under a mounted folder. With `kind: none`, `~/x` is " +
        'a writable link.',
    ),
  decrypt: list(word)
    .optional()
    .describe(
      'Globs of files under git-crypt, or another encrypting git filter, that agents and tests may read and change. ' +
        'Their contents can reach the model and the logs. Other such files stay encrypted.',
    ),
  copy: list(copiedPath)
    .optional()
    .describe(
      'Files of your checkout that git ignores, such as `.env`, to put into every workspace: paths, folders or ' +
        'globs, up to 10 MB in all. They never land, and the secrets in them are redacted.',
    ),
  ports: list(count(1).refine((port) => port >= 1024 && port <= 65_535, 'must be a port from 1024 to 65535.'))
    .transform((ports) => [...new Set(ports)])
    .optional()
    .describe("Ports of this machine's localhost that every command can reach, whatever `network` says."),
  memory: size
    .optional()
    .describe(
      "The most memory for each sandbox and each service, such as `512m` or `4g`. Default: half of the machine's, " +
        "or of the Docker engine's. A process that needs more exits with 137.",
    ),
  services: z
    .record(z.string(), service, notMapping)
    .optional()
    .describe('Docker only. Servers on localhost, by name. Each sandbox gets new ones, which are removed with it.'),
});

function isShared(network = ''): boolean {
  return network === 'host' || network.startsWith('container:');
}

export function sandboxSchema(root: string): z.ZodType<SandboxSpec> {
  return keysSchema.transform((keys, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
    const kind = keys.kind !== 'auto' ? keys.kind : keys.image || keys.dockerfile ? 'docker' : 'bubblewrap';
    const network = keys.network ?? (kind === 'none' ? 'limited' : 'allowlist');
    let dockerfile: string | undefined;
    if (kind !== 'docker') {
      for (const key of dockerKeys.filter((key) => keys[key] !== undefined)) {
        refuse(key, `applies only to Docker, and the sandbox is ${kind}. Remove it, or write \`kind: docker\`.`);
      }
    } else if (keys.dockerfile && keys.image) {
      refuse('dockerfile', 'and `sandbox.image` both name the image. Remove one.');
    } else if (keys.dockerfile) {
      try {
        dockerfile = readFileSync(resolve(root, keys.dockerfile), 'utf8');
      } catch (error) {
        refuse('dockerfile', `${whyUnreadable(error)}. Give a file's path from the repository's root.`);
      }
    }
    if (kind === 'none' && keys.memory !== undefined)
      refuse('memory', 'cannot be limited without a sandbox. Remove it, or choose another `kind`.');
    if (keys.allow && network !== 'allowlist')
      refuse('allow', 'applies only to `network: allowlist`. Add that, or remove it.');
    if (kind === 'none' && (network === 'none' || network === 'allowlist')) {
      refuse('network', 'cannot be cut off without a sandbox. Remove it, or choose another `kind`.');
    }
    if (
      Object.keys(keys.services ?? {}).length > 0 &&
      /^(limited|all)$/.test(network) &&
      isShared(keys.docker_network)
    ) {
      refuse(
        'services',
        `need a localhost for each sandbox, but on \`docker_network: ${keys.docker_network}\` all commands that ` +
          'have a network share one. Use a bridge network, or remove `network`.',
      );
    }
    const mounts = keys.mounts.map((path) => (path.startsWith('~/') ? path : resolve(root, path)));
    return { ...keys, kind, network, dockerfile, mounts, docker_network: keys.docker_network ?? 'bridge' };
  });
}
