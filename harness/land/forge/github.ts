// GitHub.com, and GitHub Enterprise in the cloud or on a server.
import { z } from 'zod';
import { type Connection, field, type IssueHistory, isSameLabel, latest, nobody, type Person } from './forge.ts';
import { GitHubLike, user } from './github-like.ts';
import { ForgeFault, Http, unless } from './http.ts';

const { text, time } = field;

const eventSchema = z.object({ event: text, actor: user, created_at: time, label: z.object({ name: text }).nullish() });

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

  async history(issue: number, label: string): Promise<IssueHistory> {
    const events = await this.http.list(eventSchema, `${this.repo}/issues/${issue}/events`);
    const last = (fits: (event: z.infer<typeof eventSchema>) => boolean) =>
      latest(events.filter(fits).map(({ actor, created_at }) => ({ by: actor, at: created_at })));
    const [owner, name] = this.connection.repository.split('/').slice(-2);
    const schema = z.object({ repository: z.object({ issue: editSchema }) });
    const { lastEditedAt: at, editor } = (await this.#graphql(schema, editQuery, { owner, name, issue })).repository
      .issue;
    const by = editor ? { login: editor.login, id: editor.id ?? 0, isBot: editor.type !== 'User' } : nobody;
    return {
      labelled: last((event) => event.event === 'labeled' && isSameLabel(event.label?.name, label)),
      edited: latest([last(({ event }) => event === 'renamed'), at ? { by, at } : undefined]),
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
