// How a test says that it needs Docker or bubblewrap:
//
//   describe.each(sandboxKinds)('%s', (kind) => {
//     beforeEach((context) => needs(context, kind));
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import type { TestContext } from 'vitest';

export const sandboxKinds = ['none', 'bubblewrap', 'docker'] as const;
export type SandboxKind = (typeof sandboxKinds)[number];

const { NIGHTJAR_TEST_DOCKER_HOST: dockerHost, NIGHTJAR_TEST_IMAGE: image, NIGHTJAR_TEST_STRICT: strict } = process.env;

/** For the environment of whatever is tested. Without a test engine it leads nowhere, never to a default socket. */
export const dockerEnv = { DOCKER_HOST: dockerHost || 'unix:///dev/null/no-test-engine' };

/** Keys for `sandbox:` in nightjar.yaml. The test engine has no bridge network. */
export function sandboxSettings(kind: SandboxKind): { kind: SandboxKind; image?: string; docker_network?: string } {
  return kind === 'docker' ? { kind, image, docker_network: 'host' } : { kind };
}

/** Why each cannot be used here, if so. */
const obstacles: Record<SandboxKind, () => string | undefined> = {
  none: () => undefined,
  bubblewrap: () => {
    const trial = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', '--proc', '/proc', 'true']);
    if (trial.error) return 'bubblewrap is not installed';
    return trial.status === 0 ? undefined : `bubblewrap does not start (${String(trial.stderr).trim()})`;
  },
  docker: () => {
    if (!dockerHost || !image) return 'no test engine: see scripts/services.sh';
    const socket = /^unix:\/\/(.*)/.exec(dockerHost)?.[1];
    return socket && !statSync(socket, { throwIfNoEntry: false }) ? `no engine at ${dockerHost}` : undefined;
  },
};
const known = new Map<SandboxKind, string | undefined>();

/** Skips the test where `kind` is missing, or fails it when NIGHTJAR_TEST_STRICT=1. */
export function needs(context: Pick<TestContext, 'skip'>, kind: SandboxKind): void {
  const first = !known.has(kind);
  if (first) known.set(kind, obstacles[kind]());
  const obstacle = known.get(kind);
  if (obstacle === undefined) return;
  if (strict === '1') throw new Error(`This test needs ${kind}: ${obstacle}.`);
  // The default reporter counts skipped tests but does not say why.
  if (first) process.stderr.write(`Skipping tests that need ${kind}: ${obstacle}.\n`);
  context.skip(obstacle);
}

/** Whether to skip a test for want of this program. With NIGHTJAR_TEST_STRICT=1 the test runs, and fails. */
export function lacks(program: string): boolean {
  return strict !== '1' && spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0;
}
