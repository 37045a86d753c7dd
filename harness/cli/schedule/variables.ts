// A timer starts with a bare environment. What is no secret goes into the job, and the rest into a file of the user's.
import { appendFileSync, chmodSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { keyOf } from '../../../workers/protocol/keys.ts';
import { certificatePaths, proxyVariables } from '../../../workers/sandbox/environment.ts';
import { forgeVariables, usesForge } from '../../land/forge/open.ts';
import type { Project } from '../../project/project.ts';
import { Queue } from '../../queue/queue.ts';
import { settingsSchema } from '../../settings/settings-schema.ts';
import { parseYaml } from '../../yaml/parse.ts';
import { pathFolders } from '../on-path.ts';

/** They say where things are: the stores, git's settings, the engine and toolchains. */
const places =
  /^(LANG|XDG_(CACHE|CONFIG)_HOME|GH_CONFIG_DIR|GIT_CONFIG_(GLOBAL|NOSYSTEM)|DOCKER_(HOST|CERT_PATH|TLS_VERIFY)|(RUSTUP|JAVA|VOLTA)_HOME|(PY|RB|NOD)ENV_ROOT|(ASDF|MISE)_DATA_DIR|GOROOT)$/;

/** Whether a machine has its own value for it, which no secret should replace. */
export function isOfMachine(name: string): boolean {
  return places.test(name) || /^(PATH|HOME|USER|TZ|CI)$/.test(name);
}

export function carriedVariables(): Record<string, string> {
  const certificates = certificatePaths().map(([name]) => name);
  const carried = Object.entries(process.env).filter(([name]) => places.test(name) || certificates.includes(name));
  return { PATH: pathFolders().join(':'), ...Object.fromEntries(carried) };
}

/** What the env file must set. A proxy's URL may hold a password, so it belongs there too. */
export async function neededVariables(project: Project): Promise<string[]> {
  const { tasks } = (await Queue.open(project)).tasks();
  const forge = usesForge(project.settings, tasks) ? await forgeVariables(project) : [];
  const names = [...settingsVariables(project), ...forge, ...Object.keys(proxyVariables())];
  return [...new Set(names)].filter((name) => !(name in carriedVariables()));
}

/** Those that nightjar.yaml names or implies, but for the forge's token. */
export function settingsVariables(project: Project): string[] {
  const { agents, sandbox, mcp = {} } = project.settings;
  const keys = agents.flatMap(({ spec }) => {
    const keyless = spec.base_url && !keyOf(spec);
    return keyless ? [] : (spec.key_env ?? []);
  });
  const names = [
    ...keys,
    ...addressVariables(project),
    ...sandbox.env,
    ...Object.values(mcp).flatMap(({ env }) => env),
  ];
  return [...new Set(names)];
}

/** The variables in URLs and addresses. */
export function addressVariables({ root }: Project): string[] {
  const used = new Set<string>();
  const [written] = parseYaml(readFileSync(join(root, 'nightjar.yaml')));
  settingsSchema(root, { values: process.env, need: 'optional', used }).safeParse(written?.value);
  return [...used];
}

export function readEnvFile(path: string): NodeJS.Dict<string> {
  return existsSync(path) ? parseEnv(readFileSync(path, 'utf8')) : {};
}

/** Adds an empty line for each name that it lacks. nightjar never writes a value there. */
export function prepareEnvFile(path: string, names: string[]): void {
  const present = readEnvFile(path);
  const blanks = names.filter((name) => !(name in present)).map((name) => `${name}=\n`);
  const heading = '# For the nightly run. Write NAME=value, in quotes if the value holds a #.\n';
  const start = existsSync(path) ? (blanks.length > 0 ? '\n' : '') : heading;
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, start + blanks.join(''), { mode: 0o600 });
  chmodSync(path, 0o600);
}
