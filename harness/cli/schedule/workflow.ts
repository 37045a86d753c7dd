// What the workflows of all hosts have in common. The user's words reach them only quoted, for the shell and for YAML.
import { Refusal } from '../../../workers/lib/errors.ts';
import { shellQuote, shellWord } from '../../../workers/lib/shell.ts';
import type { SandboxSpec } from '../../../workers/protocol/specs.ts';

export interface HostedNight {
  /** HH:MM, in `zone`. */
  at: string;
  until: string;
  zone: string;
  /** The same start, in UTC. */
  cron: string;
  /** As `npm install` takes it. */
  source: string;
  version: string;
  remote: string;
  branch: string;
  sandbox: SandboxSpec['kind'];
  /** The variable from which nightjar reads the forge's token. */
  token: string;
  /** The other variables that the run needs. */
  secrets: string[];
  /** For `run --hosted`. */
  trusted: string;
}

/** A service that runs a workflow every night. */
export interface Host {
  /** From the repository's root. */
  path(root: string): string;
  /** `own` are the user's lines, from the file that this one replaces. */
  text(night: HostedNight, own: string): string;
  /** What the user still has to do there. */
  todo(night: HostedNight): string[];
}

export const heading = '# Written by `nightjar schedule`, which replaces all but your own steps when it is run again.';

const ownBegin = '# Your own steps begin here. Install what the tests and the agents need.';
const ownEnd = '# Your own steps end here.';

export function ownSteps(own: string, indent: string): string {
  return `${indent}${ownBegin}\n${own}${indent}${ownEnd}`;
}

/** Undefined for a file that `schedule` did not write, or whose two comments are gone. */
export function ownStepsIn(text: string): string | undefined {
  const lines = text.split(/(?<=\n)/);
  const [begin = -1, end = -1] = [ownBegin, ownEnd].map((mark) => lines.findIndex((line) => line.trim() === mark));
  return begin >= 0 && end > begin ? lines.slice(begin + 1, end).join('') : undefined;
}

/** A script as a YAML block. */
export function block(lines: string[], indent: string): string {
  return ['|', ...lines.map((line) => indent + line)].join('\n');
}

/** A name alone would install whatever a registry has under it. */
export function installSource(source: string | undefined): string {
  const advice =
    'Give --source the git URL and commit of this nightjar, as in git+https://example.com/nightjar.git#COMMIT, or the URL or path of a .tgz from `npm pack`.';
  if (!source) throw new Refusal(`The workflow has to install nightjar from somewhere. ${advice}`);
  if (/^[\w+]+:\/\/(?!git@)[^/]*@|\?/.test(source))
    throw new Refusal('--source has a login or a query in it, which would be committed. Give an address without one.');
  if (/^(git\+(https|ssh|file):\/\/[^\s#]+|https:\/\/[^\s#]+\.git)(#[\w./-]+)?$/.test(source)) {
    if (source.includes('#')) return source.replace(/^https/, 'git+https');
    throw new Refusal(
      `Each night would install whatever is newest there. Add the commit or the tag of this version: ${source}#COMMIT`,
    );
  }
  if (/^https:\/\/\S+\.(tgz|tar\.gz)$/.test(source)) return source;
  if (/^[^:]+\.tgz$/.test(source)) return source.replace(/^(?!\.?\/)/, './');
  // Anyone may have published under a package's name.
  throw new Refusal(`nightjar is not installed by a package's name, or over plain HTTP. ${advice}`);
}

/** `folder` is a shell word. The version is checked, since a tag or a file can change. */
export function installLines({ source, version }: HostedNight, folder: string): string[] {
  // From git it has to be built.
  const flags = source.startsWith('git+') ? '' : ' --ignore-scripts';
  const wrong = `This workflow is for nightjar ${version}, and its source has another version. Run nightjar schedule again.`;
  return [
    `npm_config_prefix=${folder} npm install --global --engine-strict${flags} ${shellQuote(source)}`,
    `[ "$(${folder}/bin/nightjar --version)" = ${shellWord(version)} ] || { echo ${shellQuote(wrong)} >&2; exit 1; }`,
  ];
}

export function sandboxLines({ sandbox }: HostedNight): string[] {
  if (sandbox !== 'bubblewrap') return [];
  const restriction = 'kernel.apparmor_restrict_unprivileged_userns';
  return [
    'as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }',
    'command -v bwrap >/dev/null || { as_root apt-get update -q && as_root apt-get install -qy bubblewrap; }',
    "# Ubuntu's AppArmor keeps bubblewrap from starting. If something else does, the run says what.",
    `bwrap --unshare-all --ro-bind / / true || as_root sysctl -w ${restriction}=0 || true`,
  ];
}

/** A runner's clone knows neither the remote's name in nightjar.yaml nor its default branch. `url` is a shell word. */
export function remoteLines({ remote, branch }: HostedNight, url: string): string[] {
  const tracking = `refs/remotes/${remote}/${branch}`;
  return [
    `git config ${shellWord(`remote.${remote}.url`)} ${url}`,
    `git fetch --quiet ${shellWord(remote)} ${shellQuote(`+refs/heads/${branch}:${tracking}`)}`,
    `git symbolic-ref ${shellWord(`refs/remotes/${remote}/HEAD`)} ${shellWord(tracking)}`,
  ];
}

/** A start can be hours late, and then `--until` means the next day. `--for` keeps the run inside the job's limit. */
export function runArguments({ until, trusted }: HostedNight, minutes: number): string {
  return `run --for ${minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`} --until ${until} --hosted ${shellQuote(trusted)}`;
}
