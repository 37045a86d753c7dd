// Gitea, and Forgejo, which began as a copy of it.
import { z } from 'zod';
import { type Connection, field, type IssueHistory, isSameLabel, latest, type Person } from './forge.ts';
import { GitHubLike, user } from './github-like.ts';
import { Http, unless } from './http.ts';

const { text, time } = field;

const eventSchema = z.object({
  type: text,
  user,
  body: text,
  created_at: time,
  label: z.object({ name: text }).nullish(),
});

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

  async history(issue: number, label: string): Promise<IssueHistory> {
    const events = await this.http.list(eventSchema, `${this.repo}/issues/${issue}/timeline`, {}, { untilEmpty: true });
    const last = (fits: (event: z.infer<typeof eventSchema>) => boolean) =>
      latest(events.filter(fits).map(({ user, created_at }) => ({ by: user, at: created_at })));
    return {
      // The body is empty where the label was taken off.
      labelled: last((event) => event.type === 'label' && event.body === '1' && isSameLabel(event.label?.name, label)),
      edited: last(({ type }) => type === 'change_title'),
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
}
