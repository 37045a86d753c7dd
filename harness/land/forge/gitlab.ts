// GitLab, where a pull request is a merge request and a comment is a note.
import { z } from 'zod';
import {
  type Comment,
  type Connection,
  Forge,
  field,
  type Issue,
  type IssueHistory,
  isSameLabel,
  latest,
  nobody,
  type Person,
  type PullRequest,
  type PullRequestChanges,
  type PullRequestDraft,
} from './forge.ts';
import { Http, unless } from './http.ts';

const { text, time } = field;

const developer = 30;

const user = z
  .object({ username: z.string(), id: z.number() })
  .nullish()
  .transform(
    (found): Person =>
      found ? { login: found.username, id: found.id, isBot: /^(project|group)_\d+_bot/.test(found.username) } : nobody,
  );

const requestSchema = z.object({
  web_url: z.string(),
  state: text,
  title: text,
  description: text,
  source_branch: text,
  target_branch: text,
  source_project_id: z.number().nullish(),
  target_project_id: z.number(),
});

const noteSchema = z.object({
  author: user,
  body: text,
  system: z.boolean(),
  internal: z.boolean().nullish(),
  created_at: time,
  updated_at: time,
});
type Note = z.infer<typeof noteSchema>;

const issueSchema = z.object({
  iid: z.number(),
  title: text,
  description: text,
  author: user,
  labels: z.array(z.string()),
  updated_at: time,
});

const labelEventSchema = z.object({ action: text, user, created_at: time, label: z.object({ name: text }).nullish() });

export class GitLab extends Forge {
  readonly name = 'GitLab';
  readonly textLimit = 1_000_000;
  readonly tellsEdits = true;
  protected readonly http: Http;

  constructor(connection: Connection, signal?: AbortSignal) {
    super(connection);
    this.http = new Http(`${connection.site}/api/v4`, ['per_page', 100], connection.session, signal);
  }

  async findPullRequest(branch: string): Promise<PullRequest | undefined> {
    const query = { state: 'opened', source_branch: branch };
    const open = await this.http.list(requestSchema, `${this.repo}/merge_requests`, query);
    const found = open.find((each) => each.source_project_id === each.target_project_id);
    return found && pullOf(found);
  }

  async pullRequest(pullRequest: string): Promise<PullRequest> {
    return pullOf(await this.http.get(requestSchema, this.#request(pullRequest)));
  }

  async comments(issue: number): Promise<Comment[]> {
    return (await this.#notes(issue))
      .filter(({ system }) => !system)
      .map(({ author, body, created_at: at, updated_at }) => ({
        author,
        body,
        at,
        editedAt: updated_at > at ? updated_at : undefined,
      }));
  }

  async history(issue: number, label: string): Promise<IssueHistory> {
    const events = await this.http.list(labelEventSchema, `${this.repo}/issues/${issue}/resource_label_events`);
    const added = events.filter((event) => event.action === 'add' && isSameLabel(event.label?.name, label));
    // An edit that ticks a box is noted as only that, whatever else it changes.
    const edits = (await this.#notes(issue)).filter(
      ({ system, body }) =>
        system && /^(<\w+>)?(changed (the description|title)|marked the (checklist item|task))/.test(body),
    );
    return {
      labelled: latest(added.map(({ user, created_at }) => ({ by: user, at: created_at }))),
      edited: latest(edits.map(({ author, created_at }) => ({ by: author, at: created_at }))),
    };
  }

  protected pathOf(repository: string): string {
    return `/projects/${encodeURIComponent(repository)}`;
  }

  protected async login(): Promise<string> {
    return (await this.http.get(user, '/user')).login;
  }

  protected async isWriter({ id }: Person): Promise<boolean> {
    const level = z.object({ access_level: z.number() });
    const member = await this.http.get(level, `${this.repo}/members/all/${id}`).catch(unless('missing'));
    if (!member || member.access_level < developer) return false;
    return !(await this.http.get(z.object({ bot: z.boolean().nullish() }), `/users/${id}`)).bot;
  }

  protected async createPullRequest({ head, base, title, body }: PullRequestDraft): Promise<string> {
    const fields = { source_branch: head, target_branch: base, title, description: withoutActions(body) };
    return (await this.http.send(requestSchema, 'POST', `${this.repo}/merge_requests`, fields)).web_url;
  }

  protected async editPullRequest(pullRequest: string, changes: PullRequestChanges): Promise<void> {
    const fields =
      'state' in changes
        ? { state_event: 'close' }
        : {
            target_branch: changes.base,
            title: changes.title,
            description: changes.body && withoutActions(changes.body),
          };
    await this.http.send(z.unknown(), 'PUT', this.#request(pullRequest), fields);
  }

  protected async listIssues(labels: string[]): Promise<Issue[]> {
    const query = { state: 'opened', labels: labels.join(',') };
    return (await this.http.list(issueSchema, `${this.repo}/issues`, query)).map(issueOf);
  }

  /** Internal notes are left out, since what an agent is told may show in public. */
  async #notes(issue: number): Promise<Note[]> {
    const notes = await this.http.list(noteSchema, `${this.repo}/issues/${issue}/notes`, { sort: 'asc' });
    return notes.filter(({ internal }) => !internal);
  }

  #request(url: string): string {
    const { repo, number } = this.locate(url);
    return `${repo}/merge_requests/${number}`;
  }
}

/** GitLab obeys a line such as `/merge`, with the token's rights, so none is ever sent. */
function withoutActions(body: string): string {
  return body.replace(/^(?=\/[a-z_]+(?:\s|$))/gim, '\u200b');
}

function pullOf(request: z.infer<typeof requestSchema>): PullRequest {
  const { web_url: url, state, title, description: body, source_branch: head, target_branch: base } = request;
  return { url, state: state === 'merged' || state === 'closed' ? state : 'open', title, body, head, base };
}

function issueOf({ iid, title, description, author, labels, updated_at }: z.infer<typeof issueSchema>): Issue {
  return { number: iid, title, body: description, author, labels, updatedAt: updated_at };
}
