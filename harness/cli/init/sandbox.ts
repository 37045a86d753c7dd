import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../../workers/lib/errors.ts';
import { packageRoot } from '../../../workers/lib/package.ts';
import { removeTree } from '../../../workers/lib/remove-tree.ts';
import { prepareSandboxes } from '../../../workers/sandbox/open.ts';
import { sandboxSchema } from '../../settings/sandbox-schema.ts';
import type { SuggestedAgent } from './agents.ts';

/** An engine that is up answers at once. */
const pingTime = 10_000;

/** Where neither works, the one that suits this system, and what stands in its way. Never `none`. */
export async function chooseSandbox(root: string): Promise<{ kind: 'bubblewrap' | 'docker'; obstacle?: string }> {
  const bubblewrap = await tryBubblewrap(root).catch(messageOf);
  if (!bubblewrap) return { kind: 'bubblewrap' };
  const docker = await tryDocker().catch(messageOf);
  if (!docker) return { kind: 'docker' };
  return process.platform === 'linux'
    ? { kind: 'bubblewrap', obstacle: `${bubblewrap} ${docker}` }
    : { kind: 'docker', obstacle: `${docker} Install it and start it.` };
}

async function tryBubblewrap(root: string): Promise<void> {
  const owner = mkdtempSync(join(tmpdir(), 'nightjar-init-'));
  const spec = sandboxSchema(root).parse({ kind: 'bubblewrap' });
  const host = {
    spec,
    stateDir: owner,
    maskedPaths: [root],
    say: (): void => {},
    signal: new AbortController().signal,
  };
  await prepareSandboxes(host).finally(() => removeTree(owner));
}

/** Only a ping: pulling an image can take minutes. */
async function tryDocker(): Promise<void> {
  const { Engine } = await import('../../../workers/sandbox/docker/engine.ts');
  // dockerode takes a signal here, though its types do not say so.
  await new Engine().call(
    'be reached',
    (docker, abortSignal) => Reflect.apply(docker.ping, docker, [{ abortSignal }]),
    {
      deadline: pingTime,
    },
  );
}

/** nightjar's own Dockerfile, adapted. Undefined where the plain image will do. */
export function dockerfileFor(
  { image, build = [] }: { image: string; build?: string[] },
  { dockerArgument, npmPackage }: SuggestedAgent,
): string | undefined {
  if (build.length === 0 && !dockerArgument && !npmPackage) return undefined;
  const usual = readFileSync(join(packageRoot, 'docker/Dockerfile'), 'utf8');
  const [, nodeImage, rest = ''] = /^ARG BASE=(\S+)\nFROM .*\n([\s\S]*)/m.exec(usual) ?? [];
  const lacksNode = (dockerArgument || npmPackage) && !/\bnode\b/.test(image);
  return [
    "# The image of nightjar's sandbox. It is built with no context, so it cannot copy your files.",
    `FROM ${image}`,
    ...build,
    ...(lacksNode
      ? ['# The agent program is installed with npm.', `COPY --from=${nodeImage} /usr/local /usr/local`]
      : []),
    ...(npmPackage ? [`RUN npm install --global ${npmPackage}`] : []),
    dockerArgument ? rest.replace(`ARG ${dockerArgument}=`, '$&latest') : rest,
  ].join('\n');
}
