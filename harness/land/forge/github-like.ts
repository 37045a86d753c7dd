// What Gitea's API has in common with GitHub's, on which it is modelled.
import { z } from 'zod';
import {
  type Comment,
  Forge,
  field,
  type Issue,
  nobody,
  type Person,
  type PullRequest,
  type PullRequestChanges,
  type PullRequestDraft,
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

const commentFields = z.object({
  user,
  body: text,
  created_at: time,
  updated_at: time,
  minimized: z.object({}).nullish(),
});

function commentOf(comment: z.infer<typeof commentFields>): Comment {
  const { user: author, body, created_at: at, updated_at, minimized } = comment;
  return {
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
  head: branch,
  base: branch,
});

function pullOf({ html_url: url, state, title, body, head, base, merged_at }: z.infer<typeof pullSchema>): PullRequest {
  // Once the branch is deleted, Gitea has its name only in the label.
  const name = head.ref.startsWith('refs/pull/') ? head.label : head.ref;
  return { url, state: merged_at ? 'merged' : state, title, body, head: name, base: base.ref };
}

const issueSchema = z.object({
  number: z.number(),
  title: text,
  body: text,
  user,
  labels: z.array(z.object({ name: text })).nullish(),
  updated_at: time,
  pull_request: z.unknown().optional(),
});

function issueOf({ number, title, body, ...rest }: z.infer<typeof issueSchema>): Issue {
  const labels = rest.labels?.map(({ name }) => name) ?? [];
  return { number, title, body, author: rest.user, labels, updatedAt: rest.updated_at };
}

export abstract class GitHubLike extends Forge {
  /** Narrows the list of open pull requests, where the forge can. */
  protected abstract filterFor(branch: string): Promise<Record<string, string>>;
  protected abstract readonly onlyIssues: Record<string, string>;

  async findPullRequest(name: string): Promise<PullRequest | undefined> {
    const open = await this.http.list(pullSchema, `${this.repo}/pulls`, {
      state: 'open',
      ...(await this.filterFor(name)),
    });
    const found = open.find(({ head, base }) => head.ref === name && head.repo?.id === base.repo?.id);
    return found && pullOf(found);
  }

  async pullRequest(url: string): Promise<PullRequest> {
    return pullOf(await this.http.get(pullSchema, this.#pull(url)));
  }

  async comments(issue: number): Promise<Comment[]> {
    return (await this.http.list(commentFields, `${this.repo}/issues/${issue}/comments`)).map(commentOf);
  }

  protected pathOf(repository: string): string {
    return `/repos/${repository.split('/').slice(-2).map(encodeURIComponent).join('/')}`;
  }

  #pull(pullRequest: string): string {
    const { repo, number } = this.locate(pullRequest);
    return `${repo}/pulls/${number}`;
  }

  protected async createPullRequest(draft: PullRequestDraft): Promise<string> {
    return (await this.http.send(pullSchema, 'POST', `${this.repo}/pulls`, draft)).html_url;
  }

  protected async editPullRequest(url: string, changes: PullRequestChanges): Promise<void> {
    await this.http.send(z.unknown(), 'PATCH', this.#pull(url), changes);
  }

  protected async listIssues(labels: string[]): Promise<Issue[]> {
    const query = { state: 'open', labels: labels.join(','), ...this.onlyIssues };
    const found = await this.http.list(issueSchema, `${this.repo}/issues`, query);
    return found.filter((each) => !each.pull_request).map(issueOf);
  }
}
