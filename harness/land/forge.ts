import { execa } from 'execa';
import { z } from 'zod';
import { Fault, Refusal } from '../../workers/protocol/outcomes.ts';
import type { Project } from '../queue/project.ts';

/** gh answers in a second or two, or not at all. */
const timeLimit = 60_000;

const pullRequestSchema = z.object({
  url: z.string(),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  baseRefName: z.string(),
  isCrossRepository: z.boolean(),
});
const fields = '--json=url,state,baseRefName,isCrossRepository';
type PullRequest = z.infer<typeof pullRequestSchema>;

interface Draft {
  head: string;
  base: string;
  title: string;
  body: string;
}

/** Pull requests, through the user's own `gh` and its login. */
export class Forge {
  readonly #project: Project;
  readonly #signal: AbortSignal | undefined;

  constructor(project: Project, signal?: AbortSignal) {
    this.#signal = signal;
    this.#project = project;
  }

  /** Finds out in the evening, and not after the first task, that gh cannot be used. */
  async require(): Promise<void> {
    await this.#gh(['--version']).catch(() => {
      throw new Refusal('land: pull-request needs the GitHub CLI. Install gh, and log in with `gh auth login`.');
    });
  }

  /** Returns its URL. One that is open for this branch already, as after a crash, is brought up to date. */
  async propose({ head, base, title, body }: Draft): Promise<string> {
    const repository = `--repo=${await this.#repository()}`;
    const listed = await this.#gh(['pr', 'list', repository, `--head=${head}`, '--state=open', fields]);
    // A fork may have a branch of the same name.
    const open = z
      .array(pullRequestSchema)
      .parse(JSON.parse(listed))
      .find(({ isCrossRepository }) => !isCrossRepository);
    const text = [`--base=${base}`, `--title=${title}`, '--body-file=-'];
    const said = await this.#gh(
      open ? ['pr', 'edit', open.url, ...text] : ['pr', 'create', repository, `--head=${head}`, ...text],
      body,
    );
    return open?.url ?? said.split('\n').at(-1) ?? '';
  }

  async view(url: string): Promise<PullRequest> {
    return pullRequestSchema.parse(JSON.parse(await this.#gh(['pr', 'view', url, fields])));
  }

  /** Left to itself, gh would prefer a fork's upstream to the remote that was pushed to. */
  async #repository(): Promise<string> {
    const { git, settings } = this.#project;
    return (await git.text(['remote', 'get-url', '--push', '--', settings.remote ?? ''])).replace(/\/\/[^/@]+@/, '//');
  }

  async #gh(args: string[], input = ''): Promise<string> {
    const env = { GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1', NO_COLOR: '1' };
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
    throw new Fault('remote', `gh ${args.slice(0, 2).join(' ')} failed.`, {
      excerpt: result.stderr || result.originalMessage,
    });
  }
}
