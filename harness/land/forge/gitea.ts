// Gitea, and Forgejo, which began as a copy of it.
import { z } from 'zod';
import {
  type Comment,
  type Connection,
  field,
  type IssueHistory,
  isSameLabel,
  type Job,
  latest,
  type Person,
  type Review,
} from './forge.ts';
import { commentFields, commentOf, GitHubLike, jobStates, standing, user } from './github-like.ts';
import { Http, unless } from './http.ts';

const { text, time } = field;

const reviewSchema = z.object({
  id: z.number(),
  user,
  body: text,
  state: text,
  dismissed: z.boolean(),
  comments_count: z.number(),
  submitted_at: time,
});

const lineSchema = commentFields.extend({ path: text, position: z.number(), original_position: z.number() });

const eventSchema = z.object({
  type: text,
  user,
  body: text,
  created_at: time,
  label: z.object({ name: text }).nullish(),
});

const statusSchema = z.object({ context: text, status: text, description: text, target_url: text });

export class Gitea extends GitHubLike {
  readonly name = 'Gitea';
  readonly textLimit = 65_000;
  readonly tellsEdits = false;
  protected readonly onlyIssues = { type: 'issues' };
  protected readonly http: Http;

  constructor(connection: Connection, signal?: AbortSignal) {
    super(connection);
    this.http = new Http(`${connection.site}/api/v1`, ['limit', 50], connection.session, signal);
  }

  async changeRequests(url: string): Promise<Review[]> {
    const found: Review[] = [];
    const reviews = standing(await this.#reviews(url), { request: 'REQUEST_CHANGES', remark: 'COMMENT' });
    for (const review of reviews) {
      // Gitea itself dismisses a request when its author makes another.
      const last = reviews.findLast(({ user, state }) => user.id === review.user.id && state === review.state);
      if (last?.dismissed) continue;
      const { id, user: author, body, submitted_at: at } = review;
      found.push({ id: `review-${id}`, author, body, at, lineComments: await this.#linesOf(url, review) });
    }
    return found;
  }

  async history(issue: number, label: string): Promise<IssueHistory> {
    const events = await this.http.list(eventSchema, `${this.repo}/issues/${issue}/timeline`, {}, { untilEmpty: true });
    const acts = (fits: (event: z.infer<typeof eventSchema>) => boolean) =>
      events.filter(fits).map(({ user, created_at }) => ({ by: user, at: created_at }));
    return {
      // The body is empty where the label was taken off.
      labelled: latest(
        acts((each) => each.type === 'label' && each.body === '1' && isSameLabel(each.label?.name, label)),
      ),
      edits: acts(({ type }) => type === 'change_title'),
    };
  }

  override async tellsWriters(): Promise<boolean> {
    const { isAdmin, writers } = await this.#access();
    return isAdmin || writers !== undefined;
  }

  protected async login(): Promise<string> {
    return (await this.http.get(user, '/user')).login;
  }

  protected async isWriter({ login, id }: Person): Promise<boolean> {
    const path = `${this.repo}/collaborators/${encodeURIComponent(login)}/permission`;
    const told = await this.http.get(z.object({ permission: text }), path).catch(unless('denied', 'missing'));
    if (told) return ['write', 'admin', 'owner'].includes(told.permission);
    return (await this.#access()).writers?.some((each) => each.id === id) ?? false;
  }

  /**
   * Only a repository's admin may ask for another's rights. But in a person's repository, those who can be assigned are just
   * its writers. In an organisation's, which is never among them itself, readers can be too.
   */
  async #access(): Promise<{ isAdmin: boolean; writers?: Person[] }> {
    const schema = z.object({ owner: user, permissions: z.object({ admin: z.boolean() }) });
    const { owner, permissions } = await this.http.get(schema, this.repo);
    const assignees = (await this.http.get(z.array(user), `${this.repo}/assignees`).catch(unless('denied'))) ?? [];
    return { isAdmin: permissions.admin, writers: assignees.some(({ id }) => id === owner.id) ? assignees : undefined };
  }

  protected async filterFor(): Promise<Record<string, string>> {
    return {};
  }

  protected async lineComments(url: string): Promise<Comment[]> {
    const found: Comment[] = [];
    for (const review of await this.#reviews(url)) found.push(...(await this.#linesOf(url, review)));
    return found;
  }

  protected async jobs(commit: string): Promise<Job[]> {
    const path = `${this.repo}/commits/${commit}/status`;
    return (await this.http.list(statusSchema, path, {}, { key: 'statuses' })).map((status) => ({
      // Gitea Actions adds the event, so one job would have another name on the target branch.
      name: status.context.replace(/ \((?:push|pull_request\w*)\)$/, ''),
      // Gitea Actions reports a job that was cancelled as a failure.
      state: (status.description !== 'Has been cancelled' && jobStates[status.status]) || 'ignored',
      log: async () => (await this.#logOf(commit, status.target_url)) ?? status.description,
    }));
  }

  /** A status names a job of Gitea Actions only by its page. Only an owner may look that up, but a public page has its log. */
  async #logOf(commit: string, page: string): Promise<string | undefined> {
    const place = /\/actions\/runs\/\d+\/jobs\/\d+$/.exec(page)?.[0];
    if (!place) return undefined;
    const entry = z.object({ id: z.number(), html_url: text });
    const list = async (path: string, key: string, query = {}) =>
      (await this.http
        .list(entry, `${this.repo}/actions/${path}`, query, { key })
        .catch(unless('missing', 'denied'))) ?? [];
    const runs = await list('runs', 'workflow_runs', { head_sha: commit });
    const run = runs.find(({ html_url }) => html_url.endsWith(place.replace(/\/jobs\/\d+$/, '')));
    const job = run && (await list(`runs/${run.id}/jobs`, 'jobs')).find(({ html_url }) => html_url.endsWith(place));
    return this.http.log(
      job ? `${this.repo}/actions/jobs/${job.id}/logs` : `/../../${this.connection.repository}${place}/logs`,
    );
  }

  /** An admin, and each author, also sees those that have not been sent. */
  async #reviews(url: string): Promise<z.infer<typeof reviewSchema>[]> {
    return (await this.http.list(reviewSchema, `${this.pull(url)}/reviews`)).filter(({ state }) => state !== 'PENDING');
  }

  async #linesOf(url: string, { id, comments_count }: z.infer<typeof reviewSchema>): Promise<Comment[]> {
    if (comments_count === 0) return [];
    const lines = await this.http.get(z.array(lineSchema), `${this.pull(url)}/reviews/${id}/comments`);
    return lines.map((each) => ({
      ...commentOf(each),
      path: each.path,
      line: each.position || each.original_position,
    }));
  }
}
