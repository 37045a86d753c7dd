// `setup` may never ask a registry: the project has no dependency yet, or its lock file says where each one is.
// Adding one does. So while the gateway learns hosts, each tool that `setup` names is asked for a small package,
// and goes wherever the project's settings send it. No code of that package is run.

import { shellQuote } from '../lib/shell.ts';
import type { CommitJob } from '../protocol/jobs.ts';
import type { SandboxedCheckout } from './checkout.ts';

const gradleScript = `allprojects { afterEvaluate {
  if (repositories.empty) repositories.mavenCentral()
  configurations.detachedConfiguration(dependencies.create('org.opentest4j:opentest4j:1.0.0')).resolvedConfiguration.hasError()
} }`;

/** pip and Maven are not here: they ask their registry at each fresh install. `tool` is the program as `setup` calls it. */
const requests: Record<string, (tool: string) => string> = {
  npm: (tool) => `${tool} view --fetch-retries=0 ms version`,
  pnpm: (tool) => `npm_config_fetch_retries=0 ${tool} store add ms`,
  yarn: (tool) =>
    `if grep -qs ^__metadata: yarn.lock; then ${tool} npm info -f version ms; else ${tool} info ms version; fi`,
  bun: (tool) => `${tool} add --dry-run --ignore-scripts ms`,
  uv: (tool) => `${tool} pip install --no-cache --no-build --target "$(mktemp -d)" six`,
  poetry: (tool) => `grep -qs '^\\[\\[package' poetry.lock || ${tool} add --no-interaction six`,
  cargo: (tool) =>
    `grep -qs '^source = "registry' Cargo.lock || { cd "$(mktemp -d ./XXXXXX)" && ` +
    `printf '[package]\\nname="a"\\nversion="0.0.0"\\n[lib]\\npath="a.rs"\\n[dependencies]\\nitoa="1"\\n[workspace]' >Cargo.toml && ${tool} fetch; }`,
  // With a go.sum, only a new module makes it ask the checksum database.
  go: (tool) => `cd "$(mktemp -d)" && ${tool} mod download rsc.io/quote@v1.0.0`,
  gradle: (tool) =>
    `[ -d ~/.gradle/caches/modules-2/files-2.1 ] || { echo ${shellQuote(gradleScript)} >~/ask.gradle && ${tool} --no-daemon -q -I ~/ask.gradle help; }`,
};

/** Each runs in the folder to which `setup` has gone by then. */
export function registryRequests(setup: string): string[] {
  const found = new Map<string, string>();
  let enter = '';
  const outside: string[] = [];
  for (const command of setup.split(/&&|\|\||[;\n]|(?=[()])|(?<=[()])/).map((each) => each.trim())) {
    if (command === '(') outside.push(enter);
    if (command === ')') enter = outside.pop() ?? '';
    if (command.startsWith('cd ')) enter += `${command} && `;
    const [, tool = '', name = ''] =
      /^(?:\w+=\S* +)*((?:corepack +|[\w.~/-]*\/)?([a-z]+?)w?)(?: |$)/.exec(command) ?? [];
    if (Object.hasOwn(requests, name)) found.set(enter + name, `${enter}{ ${requests[name]?.(tool)}; }`);
  }
  return [...found.values()];
}

/** It may alter the checkout, so it comes last. Whether it succeeds does not matter: the gateway has seen where it went. */
export async function askRegistries(
  checkout: SandboxedCheckout,
  { setup = '', limits }: CommitJob,
  signal: AbortSignal,
): Promise<void> {
  const log = `${checkout.evidence}/registries.log`;
  for (const script of registryRequests(setup))
    await checkout.sandbox.run({
      script,
      env: { CI: 'false' },
      online: true,
      timeLimit: limits.check_time,
      log,
      signal,
    });
}
