// Which forge a remote is on, and with what token it is asked.
import { Mutex } from '../../../workers/lib/concurrency.ts';
import { Refusal } from '../../../workers/lib/errors.ts';
import { redactorOfVariables } from '../../../workers/lib/redact.ts';
import type { Project } from '../../project/project.ts';
import {
  type ForgeKind,
  type ForgeSettings,
  tokenVariables,
  usualTokenVariables,
} from '../../settings/forge-schema.ts';
import type { Settings } from '../../settings/settings.ts';
import { type Connection, type Forge, pathBelow } from './forge.ts';
import { Gitea } from './gitea.ts';
import { GitHub, isGitHubCloud } from './github.ts';
import { GitLab } from './gitlab.ts';
import { ForgeFault } from './http.ts';

const forges = { github: GitHub, gitlab: GitLab, gitea: Gitea };

const knownHosts: Record<string, ForgeKind> = { 'gitlab.com': 'gitlab', 'gitea.com': 'gitea', 'codeberg.org': 'gitea' };
const firstLabels: Record<string, ForgeKind> = { gitlab: 'gitlab', gitea: 'gitea', forgejo: 'gitea' };

/** `ssh://git@host:22/path`, and the short `git@host:path`. */
const sshAddress = /^(?:ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/|(?:[^@/]+@)?([^:/]+):(?!\/\/)\/?)(.+)/;

type Source = Pick<Project, 'git' | 'settings'>;

const connections = new WeakMap<Settings, Connection & { kind: ForgeKind }>();

/** The forge of the project's remote. It sends nothing yet, and throws a Refusal if there is no forge or no token. */
export async function openForge(project: Source, signal?: AbortSignal): Promise<Forge> {
  const before = connections.get(project.settings);
  const connection = before && !before.session.isStale ? before : await connect(project);
  connections.set(project.settings, connection);
  return new forges[connection.kind](connection, signal);
}

/** Refuses what only a person can mend. Any other fault is returned, since a forge that is down now may come back. */
export async function tryForge(project: Source, signal?: AbortSignal): Promise<Forge | ForgeFault> {
  const forge = await openForge(project, signal);
  try {
    await forge.checkAccess();
    return forge;
  } catch (error) {
    if (!(error instanceof ForgeFault)) throw error;
    if (error.trouble === 'down' || error.trouble === 'limited') return error;
    const remedy =
      error.trouble === 'login' ? 'Renew the token.' : "Check the token's rights, and `forge` in nightjar.yaml.";
    throw new Refusal(`${forge.url} cannot be read. ${remedy} ${error.message}`);
  }
}

/** Whether a run with these tasks needs the forge. */
export function usesForge(settings: Settings, tasks: { land?: Settings['land'] }[] = []): boolean {
  return settings.forge?.label !== undefined || [settings, ...tasks].some(({ land }) => land === 'pull-request');
}

/** `kind` is undefined for a host that does not tell it. Only a login of `gh` can then show that it is GitHub. */
export async function locateForge({
  git,
  settings,
}: Source): Promise<{ kind?: ForgeKind; site: string; repository: string }> {
  const { forge = {}, remote = 'origin' } = settings;
  const address = await git.text(['remote', 'get-url', '--push', '--', remote], { allow: [2] });
  if (!address)
    throw new Refusal(`There is no remote called ${remote}, and so no forge. Add it with \`git remote add\`.`);
  const [, long, short, sshPath] = sshAddress.exec(address) ?? [];
  const web = /^https?:\/\//i.test(address) && URL.canParse(address) ? new URL(address) : undefined;
  const alias = long ?? short;
  // A server on port 80 would only send the token on to HTTPS, after it had travelled in the clear.
  const origin = web && (web.port ? web.origin : `https://${web.host}`);
  const found = forge.url ?? origin ?? (alias && `https://${await sshHost(alias)}`);
  if (!found || !URL.canParse(found))
    throw new Refusal(`${remote} is on no forge. Set \`forge.url\` in nightjar.yaml.`);
  const site = found.replace(/\/+$/, '').replace(/\/\/(?:www|ssh|altssh)\.(?=git(?:hub|lab)\.com$)/, '//');
  const path = (web ? pathBelow(site, web.pathname) : (sshPath ?? address)).replace(/(\.git)?\/*$/, '');
  const { hostname } = new URL(site);
  // Anyone can call a host gitlab.example. It gets GITLAB_TOKEN only if the settings, which need trust, send work there.
  const byName = settings.remote || settings.forge ? firstLabels[hostname.split('.')[0] ?? ''] : undefined;
  const kind = forge.kind ?? (isGitHubCloud(hostname) ? 'github' : (knownHosts[hostname] ?? byName));
  return { kind, site, repository: web || sshPath ? path : path.split('/').slice(-2).join('/') };
}

/** What a run that lacks this shell's variables must be given for the forge. A login of `gh` needs none. */
export async function forgeVariables(project: Source): Promise<string[]> {
  const { forge = {} } = project.settings;
  const { kind = 'github', site } = await locateForge(project);
  const names = variablesFor(kind, site, forge);
  const set = names.filter((name) => process.env[name]?.trim());
  return (set.length > 0 || (kind === 'github' && !forge.token_env) ? set : names).slice(0, 1);
}

async function connect(project: Source): Promise<Connection & { kind: ForgeKind }> {
  const { forge = {}, secrets, sandbox, mcp = {} } = project.settings;
  const { kind: told, site, repository } = await locateForge(project);
  const kind = told ?? 'github';
  const { host } = new URL(site);
  const names = variablesFor(kind, site, forge);
  const passedIn = [...sandbox.env, ...Object.values(mcp).flatMap(({ env }) => env)];
  const [name] = names.filter((each) => process.env[each]?.trim() && !passedIn.includes(each));
  const asksGh = kind === 'github' && !forge.token_env;
  const token = name ? process.env[name]?.trim() : asksGh ? await loginOfGh(host) : undefined;
  if (!token || (!told && forge.token_env)) {
    const shared = names.find((each) => passedIn.includes(each) && process.env[each]);
    if (shared)
      throw new Refusal(
        `${shared} is passed into the sandbox, so it is not used for ${host}. Put another token in another variable, and name that in \`forge.token_env\`.`,
      );
    if (!told)
      throw new Refusal(
        `It is not known what kind of forge ${host} is. Set \`forge.kind\` in nightjar.yaml, or for GitHub log in with \`gh auth login\`.`,
      );
    throw new Refusal(
      `There is no token for ${host}. Set ${names[0]}${asksGh ? ', or log in with `gh auth login`' : ''}.`,
    );
  }
  if (/[^!-~]/.test(token))
    throw new Refusal(`The token for ${host} has a space or a strange character in it. Copy it again.`);
  const session = { token, replies: new Map(), limitedUntil: 0 };
  const redact = redactorOfVariables(secrets, [token]);
  return { kind, site, repository, people: forge.people, session, redact, commenting: new Mutex(), known: new Map() };
}

/** As for `gh`, a token for github.com is never sent to a server, unless that server's own workflow has set it. */
function variablesFor(kind: ForgeKind, site: string, { token_env }: ForgeSettings): string[] {
  if (token_env || kind !== 'github') return tokenVariables({ kind, token_env });
  const [cloud, server] = [usualTokenVariables.github.slice(0, 2), usualTokenVariables.github.slice(2)];
  if (isGitHubCloud(new URL(site).host)) return cloud;
  return process.env.GITHUB_SERVER_URL === site ? [...server, ...cloud] : server;
}

function loginOfGh(host: string): Promise<string> {
  const unset = Object.fromEntries(tokenVariables({ kind: 'github' }).map((name) => [name, undefined]));
  return outputOf('gh', ['auth', 'token', `--hostname=${host}`], { ...unset, GH_NO_UPDATE_NOTIFIER: '1' });
}

/** It may be an alias in ssh's settings. */
async function sshHost(host: string): Promise<string> {
  if (isGitHubCloud(host) || host in knownHosts) return host;
  return /^hostname (.+)/m.exec(await outputOf('ssh', ['-G', '--', host]))?.[1] ?? host;
}

async function outputOf(program: string, args: string[], env = {}): Promise<string> {
  const { execa } = await import('execa');
  const { failed, stdout } = await execa(program, args, { env, stdin: 'ignore', timeout: 60_000, reject: false });
  return failed ? '' : stdout.trim();
}
