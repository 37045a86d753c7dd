import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type Docker from 'dockerode';
import { Refusal } from '../../lib/errors.ts';
import { shortHash } from '../../lib/hash.ts';
import { packageRoot } from '../../lib/package.ts';
import { Fault } from '../../protocol/faults.ts';
import { proxyVariables } from '../environment.ts';
import { sandboxStateIn } from '../owner.ts';
import type { SandboxHost } from '../sandbox.ts';
import { type Engine, found } from './engine.ts';

/** Enough for some gigabytes over a slow connection. */
const imageDeadline = 3_600_000;
/** How much of a failed build's output is shown. */
const linesShown = 15;

interface Progress {
  stream?: string;
  /** The engine's API has deprecated the plain `error` beside it. */
  errorDetail?: { message: string };
}

/** The name of the sandbox's image, pulled or built if the engine lacks it. */
export async function ensureImage(engine: Engine, host: SandboxHost): Promise<string> {
  const { image, dockerfile } = host.spec;
  if (dockerfile === undefined && image !== undefined) {
    if (!(await has(engine, image))) await pull(engine, image, 'sandbox.image', host);
    return image;
  }
  const recipe = dockerfile ?? (await readFile(join(packageRoot, 'docker', 'Dockerfile'), 'utf8'));
  const tag = `nightjar-sandbox:${shortHash(recipe)}`;
  if (!(await has(engine, tag))) await build(engine, recipe, tag, host);
  return tag;
}

export async function ensureServiceImages(engine: Engine, host: SandboxHost): Promise<void> {
  for (const [name, { image }] of Object.entries(host.spec.services ?? {})) {
    if (!(await has(engine, image))) await pull(engine, image, `sandbox.services.${name}.image`, host);
  }
}

/** What a name stands for now. A pull or a build may move it. */
export async function imageId(engine: Engine, image: string): Promise<string> {
  return (await engine.call(`look for the image ${image}`, (docker) => docker.getImage(image).inspect())).Id;
}

function has(engine: Engine, image: string): Promise<boolean> {
  return engine.call(`look for the image ${image}`, (docker) => found(docker.getImage(image).inspect()));
}

async function pull(engine: Engine, image: string, setting: string, { say, signal }: SandboxHost): Promise<void> {
  say(`Pulling the image ${image}.`);
  try {
    await engine.call(
      `pull ${image}`,
      async (docker, abortSignal) => {
        const failure = failureIn(await follow(docker, await docker.pull(image, { abortSignal })));
        if (failure !== undefined) throw new Error(failure);
      },
      { deadline: imageDeadline, signal },
    );
  } catch (error) {
    if (signal.aborted || !(error instanceof Fault)) throw error;
    throw new Refusal(`${error.message} Check ${setting}. If it needs a login, run: docker pull ${image}`);
  }
}

async function build(engine: Engine, recipe: string, tag: string, host: SandboxHost): Promise<void> {
  host.say(`Building the image ${tag}. This happens once for each version of the Dockerfile.`);
  const { scratch } = sandboxStateIn(host.stateDir);
  await mkdir(scratch, { recursive: true });
  const context = await mkdtemp(`${scratch}/`);
  await writeFile(join(context, 'Dockerfile'), recipe);
  const options = { t: tag, networkmode: host.spec.docker_network, buildargs: proxyVariables(), forcerm: true };
  const events = await engine
    .call(
      'build the image',
      async (docker, abortSignal) =>
        follow(docker, await docker.buildImage({ context, src: ['Dockerfile'] }, { ...options, abortSignal })),
      { deadline: imageDeadline, signal: host.signal },
    )
    .finally(() => rm(context, { recursive: true, force: true }));

  const failure = failureIn(events);
  if (failure === undefined) return;
  const remedy = /^(COPY|ADD) failed/.test(failure)
    ? 'The build has no context, so COPY and ADD cannot reach your files. Use `setup`, or build it yourself and set sandbox.image.'
    : 'Fix the Dockerfile (sandbox.dockerfile), or name an image in sandbox.image.';
  const output = events.map(({ stream }) => stream ?? '').join('');
  const lastLines = output.trimEnd().split('\n').slice(-linesShown);
  throw new Refusal([`The sandbox's image could not be built: ${failure}`, ...lastLines, remedy].join('\n'));
}

function failureIn(events: Progress[]): string | undefined {
  return events.find(({ errorDetail }) => errorDetail)?.errorDetail?.message;
}

/** The engine answers 200 at once, and reports a failure among these events. */
function follow(docker: Docker, stream: NodeJS.ReadableStream): Promise<Progress[]> {
  return new Promise((resolve, reject) => {
    docker.modem.followProgress(stream, (error, events: Progress[]) => (error ? reject(error) : resolve(events)));
  });
}
