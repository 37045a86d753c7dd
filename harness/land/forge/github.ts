import { z } from 'zod';
import { messageOf, Refusal } from '../../../workers/lib/errors.ts';
import { Fault, outcomeOf } from '../../../workers/protocol/faults.ts';
import { excerptOf } from '../../../workers/protocol/outcomes.ts';
import type { Project } from '../../project/project.ts';
import { type Issue, issueSchema } from '../../tasks/import/issues.ts';
import { withoutLogins } from '../remote-branch.ts';
import type { Forge, PullRequestDraft, PullRequestStatus } from './forge.ts';

/** gh answers in a second or two, or not at all. */
const timeLimit = 60_000;

/** gh's exit code when it has no login at all. One that the forge refuses is a plain failure. */
const notLoggedIn = 4;

/** The last two win over NO_COLOR, and would put colours into its JSON. */
const env = {
  GH_PROMPT_DISABLED: '1',
  GH_NO_UPDATE_NOTIFIER: '1',
  NO_COLOR: '1',
  CLICOLOR_FORCE: undefined,
  GH_FORCE_TTY: undefined,
};

/** `ssh://git@host:22/path`, and the short `git@host:path`. */
const sshAddress = /^(?:ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/|(?:[^@/]+@)?([^:/]+):(?!\/\/)\/?)(.+)/;

const pullRequestSchema = z.object({
  url: z.string(),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  baseRefName: z.string(),
  isCrossRepository: z.boolean(),
});
const fields = '--json=url,state,baseRefName,isCrossRepository';
const states = { OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' } as const;

/** gh is missing or not logged in, which only a person can fix. */
class AccessFault extends Fault {}

/** Pull requests, through the user's own `gh` and its login. */
export class GitHub implements Forge {
  readonly #project: Project;
  readonly #signal: AbortSignal | undefined;

  constructor(project: Project, signal?: AbortSignal) {
    this.#signal = signal;
    this.#project = project;
  }

  async checkAccess(): Promise<Fault | undefined> {
    try {
      await this.#gh(['pr', 'list', `--repo=${await this.#repository()}`, '--limit=1', fields]);
      return undefined;
    } catch (error) {
      if (error instanceof AccessFault)
        throw new Refusal('land: pull-request needs the GitHub CLI. Install gh, and log in with `gh auth login`.');
      if (error instanceof Fault) return error;
      throw error;
    }
  }

  async propose({ head, base, title, body }: PullRequestDraft): Promise<string> {
    const branch = [`--repo=${await this.#repository()}`, `--head=${head}`];
    const listed = await this.#gh(['pr', 'list', ...branch, '--state=open', fields]);
    // A fork may have a branch of the same name.
    const open = z
      .array(pullRequestSchema)
      .parse(JSON.parse(listed))
      .find(({ isCrossRepository }) => !isCrossRepository);
    if (open) {
      await this.#edit(open.url, { base, title, body });
      return open.url;
    }
    const printed = await this.#gh(
      ['pr', 'create', ...branch, `--base=${base}`, `--title=${title}`, '--body-file=-'],
      body,
    );
    return printed.split('\n').at(-1) ?? '';
  }

  async status(url: string): Promise<PullRequestStatus> {
    const { state, baseRefName } = pullRequestSchema.parse(JSON.parse(await this.#gh(['pr', 'view', url, fields])));
    return { state: states[state], base: baseRefName };
  }

  close(url: string): Promise<void> {
    return this.#edit(url, { state: 'closed' });
  }

  async openIssues(labels: string[], most: number): Promise<Issue[]> {
    try {
      const filter = ['--state=open', ...labels.map((label) => `--label=${label}`), `--limit=${most}`];
      const listed = await this.#gh([
        'issue',
        'list',
        `--repo=${await this.#repository()}`,
        ...filter,
        '--json=number,title,body,author,comments',
      ]);
      return z.array(issueSchema).parse(JSON.parse(listed));
    } catch (error) {
      const remedy =
        error instanceof AccessFault
          ? 'Install gh, and log in with `gh auth login`.'
          : excerptOf(outcomeOf(error))?.split('\n')[0];
      throw new Refusal(`The issues could not be read: ${messageOf(error)} ${remedy ?? ''}`);
    }
  }

  /** The `gh pr edit` that Debian 12 and Ubuntu 24.04 ship asks for a field that GitHub has withdrawn, and fails. */
  async #edit(url: string, changes: Omit<PullRequestDraft, 'head'> | { state: 'closed' }): Promise<void> {
    const { hostname, pathname } = new URL(url);
    const path = `repos${pathname.replace(/\/pull(?=\/\d+$)/, '/pulls')}`;
    await this.#gh(['api', path, `--hostname=${hostname}`, '--method=PATCH', '--input=-'], JSON.stringify(changes));
  }

  /** Left to itself, gh would prefer a fork's upstream to the remote that was pushed to. */
  async #repository(): Promise<string> {
    const { git, settings } = this.#project;
    const listed = await git.call((client) => client.remote(['get-url', '--push', '--', settings.remote ?? 'origin']));
    const url = String(listed).trimEnd();
    const [, long, short, path] = sshAddress.exec(url) ?? [];
    const host = long ?? short;
    if (!host) return withoutLogins(url);
    // It may be an alias in ssh's settings, which gh looks up for a remote but not for `--repo`.
    const { execa } = await import('execa');
    const { stdout } = await execa('ssh', ['-G', '--', host], { stdin: 'ignore', timeout: timeLimit, reject: false });
    return `ssh://${/^hostname (.+)/m.exec(stdout ?? '')?.[1] ?? host}/${path}`;
  }

  async #gh(args: string[], input = ''): Promise<string> {
    const { execa } = await import('execa');
    const result = await execa('gh', args, {
      cwd: this.#project.root,
      env,
      input,
      timeout: timeLimit,
      cancelSignal: this.#signal,
      detached: true,
      reject: false,
    });
    if (!result.failed) return result.stdout;
    this.#signal?.throwIfAborted();
    const excerpt = result.stderr || result.originalMessage;
    const unusable = result.code === 'ENOENT' || result.exitCode === notLoggedIn || excerpt?.includes('HTTP 401');
    throw new (unusable ? AccessFault : Fault)('remote', `gh ${args.slice(0, 2).join(' ')} failed.`, { excerpt });
  }
}
