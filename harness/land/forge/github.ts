// GitHub.com, and GitHub Enterprise in the cloud or on a server.
import { z } from 'zod';
import { paragraphs } from '../../../workers/lib/markdown.ts';
import {
  type Comment,
  type Connection,
  field,
  type IssueHistory,
  isSameLabel,
  type Job,
  latest,
  nobody,
  type Person,
  type Review,
} from './forge.ts';
import { commentFields, commentOf, GitHubLike, jobStates, standing, user } from './github-like.ts';
import { ForgeFault, Http, unless } from './http.ts';

const { text, time } = field;

const sendingTime = 2000;

const reviewSchema = z.object({ id: z.number(), user, body: text, state: text, submitted_at: time.nullish() });

const lineSchema = commentFields.extend({
  pull_request_review_id: z.number().nullish(),
  path: text,
  line: z.number().nullish(),
  original_line: z.number().nullish(),
});

const eventSchema = z.object({ event: text, actor: user, created_at: time, label: z.object({ name: text }).nullish() });

const checkSchema = z.object({
  id: z.number(),
  name: text,
  status: text,
  conclusion: text,
  app: z.object({ slug: text }).nullish(),
  output: z.object({ title: text, summary: text, text }),
});

const statusSchema = z.object({ context: text, state: text, description: text });

const editQuery = `query($owner: String!, $name: String!, $issue: Int!) {
  repository(owner: $owner, name: $name) {
    issue(number: $issue) { lastEditedAt editor { login type: __typename ... on User { id: databaseId } } }
  }
}`;

const editSchema = z.object({
  lastEditedAt: time.nullable(),
  editor: z.object({ login: text, type: text, id: z.number().nullish() }).nullable(),
});

/** GitHub's own hosts have their API on another. */
export function isGitHubCloud(host: string): boolean {
  return host === 'github.com' || host.endsWith('.ghe.com');
}

export class GitHub extends GitHubLike {
  readonly name = 'GitHub';
  readonly textLimit = 65_000;
  readonly tellsEdits = true;
  protected readonly onlyIssues = {};
  protected readonly http: Http;
  readonly #graphqlPath: string;

  constructor(connection: Connection, signal?: AbortSignal) {
    super(connection);
    const { site, session } = connection;
    const { host } = new URL(site);
    const api = isGitHubCloud(host) ? `https://api.${host}` : `${site}/api/v3`;
    this.http = new Http(api, ['per_page', 100], session, signal);
    this.#graphqlPath = isGitHubCloud(host) ? '/graphql' : '/../graphql';
  }

  override async tellsWriters(): Promise<boolean> {
    return (await this.#permission(await this.me())) !== undefined;
  }

  async changeRequests(url: string): Promise<Review[]> {
    const all = await this.http.list(reviewSchema, `${this.pull(url)}/reviews`);
    const reviews = standing(all, { request: 'CHANGES_REQUESTED', remark: 'COMMENTED' });
    const lines = reviews.length > 0 ? await this.#lines(url) : [];
    return reviews.map(({ id, user: author, body, submitted_at }) => {
      const at = submitted_at ?? 0;
      // They were drafts until then, and sending the review updates them.
      const lineComments = lines
        .filter((line) => line.pull_request_review_id === id)
        .map((line) => lineOf(line.updated_at > at + sendingTime ? line : { ...line, updated_at: line.created_at }));
      return { id: `review-${id}`, author, body, at, lineComments };
    });
  }

  async history(issue: number, label: string): Promise<IssueHistory> {
    const events = await this.http.list(eventSchema, `${this.repo}/issues/${issue}/events`);
    const acts = (fits: (event: z.infer<typeof eventSchema>) => boolean) =>
      events.filter(fits).map(({ actor, created_at }) => ({ by: actor, at: created_at }));
    const [owner, name] = this.connection.repository.split('/').slice(-2);
    const schema = z.object({ repository: z.object({ issue: editSchema }) });
    const { lastEditedAt: at, editor } = (await this.#graphql(schema, editQuery, { owner, name, issue })).repository
      .issue;
    const by = editor ? { login: editor.login, id: editor.id ?? 0, isBot: editor.type !== 'User' } : nobody;
    return {
      labelled: latest(acts((event) => event.event === 'labeled' && isSameLabel(event.label?.name, label))),
      edits: [...acts(({ event }) => event === 'renamed'), ...(at ? [{ by, at }] : [])],
    };
  }

  /** An app's token, such as a workflow's own, may not ask for `/user`. */
  protected async login(): Promise<string> {
    const person = await this.http.get(user, '/user').catch(unless('denied'));
    if (person) return person.login;
    const { viewer } = await this.#graphql(z.object({ viewer: z.object({ login: text }) }), '{ viewer { login } }');
    return viewer.login.replace(/(\[bot\])?$/, '[bot]');
  }

  protected async isWriter({ login }: Person): Promise<boolean> {
    return ['write', 'admin'].includes((await this.#permission(login)) ?? '');
  }

  /** Undefined if this token may not ask. */
  async #permission(login: string): Promise<string | undefined> {
    const path = `${this.repo}/collaborators/${encodeURIComponent(login)}/permission`;
    const asked = this.http.get(z.object({ permission: text }), path).catch(unless('missing'));
    return asked.then((told) => told?.permission ?? 'none', unless('denied'));
  }

  /** The remote's URL may name an earlier owner. */
  protected async filterFor(branch: string): Promise<Record<string, string>> {
    const { owner } = await this.remembered('owner', () => this.http.get(z.object({ owner: user }), this.repo));
    return { head: `${owner.login}:${branch}` };
  }

  protected async lineComments(url: string): Promise<Comment[]> {
    return (await this.#lines(url)).map(lineOf);
  }

  protected async jobs(commit: string): Promise<Job[]> {
    const path = `${this.repo}/commits/${commit}`;
    const checks = await this.http.list(checkSchema, `${path}/check-runs`, {}, { key: 'check_runs' });
    const statuses = await this.http.list(statusSchema, `${path}/status`, {}, { key: 'statuses' });
    return [
      ...checks.map(
        ({ id, name, status, conclusion, app, output }): Job => ({
          name,
          state: status === 'completed' || status === 'waiting' ? (jobStates[conclusion] ?? 'ignored') : 'pending',
          log: async () =>
            (app?.slug === 'github-actions' && (await this.http.log(`${this.repo}/actions/jobs/${id}/logs`))) ||
            paragraphs(output.title, output.summary, output.text),
        }),
      ),
      ...statuses.map(
        ({ context, state, description }): Job => ({
          name: context,
          state: jobStates[state] ?? 'ignored',
          log: async () => description,
        }),
      ),
    ];
  }

  #lines(url: string): Promise<z.infer<typeof lineSchema>[]> {
    return this.http.list(lineSchema, `${this.pull(url)}/comments`);
  }

  /** Its errors come with the status 200. */
  async #graphql<T>(data: z.ZodType<T>, query: string, variables = {}): Promise<T> {
    const failure = z.object({ errors: z.tuple([z.object({ type: text, message: text })], z.unknown()) });
    const schema = z.union([failure, z.object({ data })]);
    const reply = await this.http.send(schema, 'POST', this.#graphqlPath, { query, variables });
    if (!('errors' in reply)) return reply.data;
    const [{ type, message }] = reply.errors;
    const trouble = type.startsWith('RATE_LIMIT') ? 'limited' : type === 'NOT_FOUND' ? 'missing' : 'rejected';
    throw new ForgeFault(trouble, `GitHub answered: ${message}`);
  }
}

function lineOf(comment: z.infer<typeof lineSchema>): Comment {
  const { id, path, line, original_line } = comment;
  return { ...commentOf(comment), id: `line-${id}`, path, line: line ?? original_line ?? undefined };
}
