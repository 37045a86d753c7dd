import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { whyUnreadable } from '../../workers/lib/files.ts';
import type { SandboxSpec } from '../../workers/protocol/specs.ts';
import { choice, command, duration, list, mapping, notMapping, size, variableName, word } from '../yaml/fields.ts';

const dockerKeys = ['image', 'dockerfile', 'docker_network', 'memory', 'services'] as const;

const service = mapping({
  image: word.describe("The service's Docker image."),
  env: z
    .record(z.string(), z.string('must be text. Write it after the name.'), notMapping)
    .superRefine((variables, context) => {
      for (const name of Object.keys(variables).filter((name) => !/^[^\s=]+$/.test(name))) {
        context.addIssue({ code: 'custom', path: [name], message: 'is not a name. Write `NAME: value`.' });
      }
    })
    .prefault({})
    .describe("The service's variables, with their values."),
  ready: command.describe("A command that passes in the service's container once it can be used."),
  ready_time: duration.prefault('2m').describe('How long to wait for `ready`.'),
});

const keysSchema = mapping({
  kind: choice('auto', 'docker', 'bubblewrap', 'none')
    .prefault('auto')
    .describe('auto: docker if an image or a Dockerfile is named, else bubblewrap.'),
  image: word.optional().describe('The Docker image to run in.'),
  dockerfile: word.optional().describe('The path of a Dockerfile to build the image from.'),
  network: choice('limited', 'all', 'none')
    .prefault('limited')
    .describe('limited: only setup and agent programs have a network.'),
  docker_network: word.optional().describe('The Docker network to join. Default: bridge.'),
  env: list(variableName).prefault([]).describe('Variables to pass in, by name.'),
  mounts: list(word).prefault([]).describe('Paths to show read-only.'),
  memory: size.optional().describe('The most memory that a container may use.'),
  services: z
    .record(z.string(), service, notMapping)
    .optional()
    .describe('Servers on localhost, new for each sandbox.'),
});

function isShared(network = ''): boolean {
  return network === 'host' || network.startsWith('container:');
}

export function sandboxSchema(root: string): z.ZodType<SandboxSpec> {
  return keysSchema.transform((keys, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
    const kind = keys.kind !== 'auto' ? keys.kind : keys.image || keys.dockerfile ? 'docker' : 'bubblewrap';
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
    if (kind === 'none' && keys.network === 'none') {
      refuse('network', 'cannot be cut off without a sandbox. Remove it, or choose another `kind`.');
    }
    if (Object.keys(keys.services ?? {}).length > 0 && keys.network !== 'none' && isShared(keys.docker_network)) {
      refuse(
        'services',
        `need a localhost for each sandbox, but on \`docker_network: ${keys.docker_network}\` all commands that ` +
          'have a network share one. Use a bridge network, or write `network: none`.',
      );
    }
    const mounts = keys.mounts.map((path) => (path.startsWith('~/') ? path : resolve(root, path)));
    return { ...keys, kind, dockerfile, mounts, docker_network: keys.docker_network ?? 'bridge' };
  });
}
