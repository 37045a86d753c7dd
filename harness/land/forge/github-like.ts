// What Gitea's API has in common with GitHub's, on which it is modelled.
import { z } from 'zod';
import {
  type Comment,
  command,
  Forge,
  field,
  type Issue,
  type Job,
  nobody,
  type Person,
  type PullRequest,
  type PullRequestChanges,
  type PullRequestDraft,
  type Thread,
} from './forge.ts';

const { text, time } = field;

/** Gitea's own accounts have ids below 1. */
export const user = z
  .object({ login: z.string(), id: z.number(), type: text })
  .nullish()
  .transform(
    (found): Person =>
      found && found.login.toLowerCase() !== 'ghost'
        ? { login: found.login, id: found.id, isBot: found.type === 'Bot' || found.id < 1 }
        : nobody,
  );

export const commentFields = z.object({
  id: z.number(),
  user,
  body: text,
  created_at: time,
  updated_at: time,
  minimized: z.object({}).nullish(),
});

export function commentOf(comment: z.infer<typeof commentFields>): Comment {
  const { id, user: author, body, created_at: at, updated_at, minimized } = comment;
  return {
    id: `${id}`,
    author,
    body,
    at,
    editedAt: updated_at > at ? updated_at : undefined,
    isHidden: Boolean(minimized),
  };
}

const branch = z.object({ ref: z.string(), label: text, repo: z.object({ id: z.number() }).nullish() });

const pullSchema = z.object({
  html_url: z.string(),
  state: z.enum(['open', 'closed']),
  title: text,
  body: text,
  merged_at: text,
  closed_at: time.nullish(),
  head: branch,
  base: branch,
});

function pullOf({ html_url: url, state, title, body, head, base, ...end }: z.infer<typeof pullSchema>): PullRequest {
  // Once the branch is deleted, Gitea has its name only in the label.
  const name = head.ref.startsWith('refs/pull/') ? head.label : head.ref;
  const endedAt = Date.parse(end.merged_at) || end.closed_at || undefined;
  return { url, state: end.merged_at ? 'merged' : state, title, body, head: name, base: base.ref, endedAt };
}

const issueSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  state: z.enum(['open', 'closed']),
  title: text,
  body: text,
  user,
  labels: z.array(z.object({ name: text })).nullish(),
  updated_at: time,
  pull_request: z.unknown().optional(),
});

function issueOf({ number, html_url: url, state, title, body, ...rest }: z.infer<typeof issueSchema>): Issue {
  const labels = rest.labels?.map(({ name }) => name) ?? [];
  return { number, url, state, title, body, author: rest.user, labels, updatedAt: rest.updated_at };
}

export const jobStates: Record<string, Job['state']> = {
  pending: 'pending',
  success: 'passed',
  failure: 'failed',
  error: 'failed',
  timed_out: 'failed',
};

/** Of reviews in their order, the remarks that are commands, and the requests that no approval by the same person follows. */
export function standing<T extends { state: string; user: Person; body: string }>(
  reviews: T[],
  states: { request: string; remark: string },
): T[] {
  return reviews.filter(({ state, user, body }, at) =>
    state === states.request
      ? !reviews.slice(at).some((later) => later.state === 'APPROVED' && later.user.id === user.id)
      : state === states.remark && command.test(body),
  );
}

export abstract class GitHubLike extends Forge {
  /** Narrows the list of open pull requests, where the forge can. */
  protected abstract filterFor(branch: string): Promise<Record<string, string>>;
  protected abstract readonly onlyIssues: Record<string, string>;
  protected abstract lineComments(url: string): Promise<Comment[]>;

  async findPullRequest(name: string): Promise<PullRequest | undefined> {
    const open = await this.http.list(pullSchema, `${this.repo}/pulls`, {
      state: 'open',
      ...(await this.filterFor(name)),
    });
    const found = open.find(({ head, base }) => head.ref === name && head.repo?.id === base.repo?.id);
    return found && pullOf(found);
  }

  async pullRequest(url: string): Promise<PullRequest> {
    return pullOf(await this.http.get(pullSchema, this.pull(url)));
  }

  async issue(number: number): Promise<Issue> {
    return issueOf(await this.http.get(issueSchema, `${this.repo}/issues/${number}`));
  }

  protected pathOf(repository: string): string {
    return `/repos/${repository.split('/').slice(-2).map(encodeURIComponent).join('/')}`;
  }

  protected pull(pullRequest: string): string {
    const { repo, number } = this.locate({ pullRequest });
    return `${repo}/pulls/${number}`;
  }

  protected async createPullRequest(draft: PullRequestDraft): Promise<string> {
    return (await this.http.send(pullSchema, 'POST', `${this.repo}/pulls`, draft)).html_url;
  }

  protected async editPullRequest(url: string, changes: PullRequestChanges): Promise<void> {
    await this.http.send(z.unknown(), 'PATCH', this.pull(url), changes);
  }

  protected async listComments(thread: Thread): Promise<Comment[]> {
    const { repo, number } = this.locate(thread);
    const plain = await this.http.list(commentFields, `${repo}/issues/${number}/comments`);
    return [...plain.map(commentOf), ...('issue' in thread ? [] : await this.lineComments(thread.pullRequest))];
  }

  protected async writeComment(thread: Thread, body: string, id?: string): Promise<void> {
    const { repo, number } = this.locate(thread);
    if (id) await this.http.send(z.unknown(), 'PATCH', `${repo}/issues/comments/${id}`, { body });
    else await this.http.send(z.unknown(), 'POST', `${repo}/issues/${number}/comments`, { body });
  }

  protected async listIssues(labels: string[]): Promise<Issue[]> {
    const query = { state: 'open', labels: labels.join(','), ...this.onlyIssues };
    const found = await this.http.list(issueSchema, `${this.repo}/issues`, query);
    return found.filter((each) => !each.pull_request).map(issueOf);
  }
}
