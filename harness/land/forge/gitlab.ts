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
  type Job,
  latest,
  nobody,
  type Person,
  type PullRequest,
  type PullRequestChanges,
  type PullRequestDraft,
  type Review,
  type Thread,
} from './forge.ts';
import { Http, unless } from './http.ts';

const { text, time } = field;

const developer = 30;
/** A review's summary is a plain note, saved just before its verdict. */
const summaryWithin = 60_000;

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
  merged_at: time.nullish(),
  closed_at: time.nullish(),
  head_pipeline: z.object({ sha: text, ref: text }).nullish(),
});

const noteSchema = z.object({
  id: z.number(),
  author: user,
  body: text,
  system: z.boolean(),
  internal: z.boolean().nullish(),
  created_at: time,
  updated_at: time,
  position: z.object({ new_path: text, new_line: z.number().nullish(), old_line: z.number().nullish() }).nullish(),
});
type Note = z.infer<typeof noteSchema>;

const issueSchema = z.object({
  iid: z.number(),
  web_url: z.string(),
  state: text,
  title: text,
  description: text,
  author: user,
  labels: z.array(z.string()),
  updated_at: time,
});

const labelEventSchema = z.object({ action: text, user, created_at: time, label: z.object({ name: text }).nullish() });

const statusSchema = z.object({
  id: z.number(),
  name: text,
  status: text,
  allow_failure: z.boolean().nullish(),
  description: text,
});

/** Any other is on its way. */
const jobStates: Record<string, Job['state']> = {
  success: 'passed',
  failed: 'failed',
  canceled: 'ignored',
  skipped: 'ignored',
  manual: 'ignored',
};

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
    return pullOf(await this.http.get(requestSchema, this.#path({ pullRequest })));
  }

  /** GitLab keeps no review as such. Its verdict is a note by the system, and its comments are those that came before. */
  async changeRequests(pullRequest: string): Promise<Review[]> {
    const notes = await this.#notes({ pullRequest });
    const verdicts = notes.filter(({ system, body }) => system && /^(requested changes|approved this)/.test(body));
    return verdicts.flatMap((verdict) => {
      const { id, author, created_at: at } = verdict;
      const theirs = verdicts.filter((each) => each.author.id === author.id);
      if (theirs.some((each) => each.id >= id && each.body.startsWith('approved'))) return [];
      const since = theirs.findLast((each) => each.id < id)?.id ?? 0;
      const said = notes
        .filter((note) => !note.system && note.author.id === author.id && note.id > since && note.id < id)
        .map(commentOf);
      const summary = said.findLast(
        (each) => !each.path && at - each.at < summaryWithin && !each.body.startsWith('<!-- nightjar:'),
      );
      const lineComments = said.filter(({ path }) => path);
      return { id: `review-${id}`, author, body: summary?.body ?? '', at, editedAt: summary?.editedAt, lineComments };
    });
  }

  async issue(issue: number): Promise<Issue> {
    return issueOf(await this.http.get(issueSchema, this.#path({ issue })));
  }

  async history(issue: number, label: string): Promise<IssueHistory> {
    const events = await this.http.list(labelEventSchema, `${this.#path({ issue })}/resource_label_events`);
    const added = events.filter((event) => event.action === 'add' && isSameLabel(event.label?.name, label));
    // An edit that ticks a box is noted as only that, whatever else it changes.
    const edits = (await this.#notes({ issue })).filter(
      ({ system, body }) =>
        system && /^(<\w+>)?(changed (the description|title)|marked the (checklist item|task))/.test(body),
    );
    return {
      labelled: latest(added.map(({ user, created_at }) => ({ by: user, at: created_at }))),
      edits: edits.map(({ author, created_at }) => ({ by: author, at: created_at })),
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
    await this.http.send(z.unknown(), 'PUT', this.#path({ pullRequest }), fields);
  }

  protected async listComments(thread: Thread): Promise<Comment[]> {
    return (await this.#notes(thread)).filter(({ system }) => !system).map(commentOf);
  }

  protected async writeComment(thread: Thread, body: string, id?: string): Promise<void> {
    const path = `${this.#path(thread)}/notes${id ? `/${id}` : ''}`;
    await this.http.send(z.unknown(), id ? 'PUT' : 'POST', path, { body: withoutActions(body) });
  }

  protected async jobs(commit: string, pullRequest?: string): Promise<Job[]> {
    const tested = (pullRequest && (await this.#mergeOf(commit, pullRequest))) || commit;
    const all = await this.http.list(statusSchema, `${this.repo}/repository/commits/${tested}/statuses`);
    // A commit may have several pipelines.
    const statuses = all.filter(({ id, name }) => !all.some((later) => later.name === name && later.id > id));
    // Those behind a job that waits for a person stay `created`.
    const isBlocked = statuses.some(({ status, allow_failure }) => status === 'manual' && !allow_failure);
    return statuses.map(({ id, name, status, allow_failure, description }) => ({
      name,
      state:
        (status === 'failed' && allow_failure) || (status === 'created' && isBlocked)
          ? 'ignored'
          : (jobStates[status] ?? 'pending'),
      log: async () => (await this.http.log(`${this.repo}/jobs/${id}/trace`)) || description,
    }));
  }

  protected async listIssues(labels: string[]): Promise<Issue[]> {
    const query = { state: 'opened', labels: labels.join(',') };
    return (await this.http.list(issueSchema, `${this.repo}/issues`, query)).map(issueOf);
  }

  /** A pipeline for merged results runs on a commit of its own. */
  async #mergeOf(commit: string, pullRequest: string): Promise<string | undefined> {
    const { head_pipeline: pipeline } = await this.http.get(requestSchema, this.#path({ pullRequest }));
    if (!pipeline?.ref.endsWith('/merge')) return undefined;
    const parents = z.object({ parent_ids: z.array(z.string()) });
    const { parent_ids } = await this.http.get(parents, `${this.repo}/repository/commits/${pipeline.sha}`);
    return parent_ids.includes(commit) ? pipeline.sha : undefined;
  }

  /** Internal notes are left out, since what an agent is told may show in public. */
  async #notes(thread: Thread): Promise<Note[]> {
    const notes = await this.http.list(noteSchema, `${this.#path(thread)}/notes`, { sort: 'asc' });
    return notes.filter(({ internal }) => !internal);
  }

  #path(thread: Thread): string {
    const { repo, number } = this.locate(thread);
    return `${repo}/${'issue' in thread ? 'issues' : 'merge_requests'}/${number}`;
  }
}

/** GitLab obeys a line such as `/merge`, with the token's rights, so none is ever sent. */
function withoutActions(body: string): string {
  return body.replace(/^(?=\/[a-z_]+(?:\s|$))/gim, '\u200b');
}

function pullOf(request: z.infer<typeof requestSchema>): PullRequest {
  const { web_url: url, state, title, description: body, source_branch: head, target_branch: base } = request;
  const pull = { url, title, body, head, base };
  if (state !== 'merged' && state !== 'closed') return { ...pull, state: 'open' };
  return { ...pull, state, endedAt: request.merged_at ?? request.closed_at ?? undefined };
}

function commentOf({ id, author, body, created_at: at, updated_at, position }: Note): Comment {
  const comment = { id: `${id}`, author, body, at, editedAt: updated_at > at ? updated_at : undefined };
  return position
    ? { ...comment, path: position.new_path, line: position.new_line ?? position.old_line ?? undefined }
    : comment;
}

function issueOf({ iid, web_url: url, state, title, description, ...rest }: z.infer<typeof issueSchema>): Issue {
  const { author, labels, updated_at: updatedAt } = rest;
  return {
    number: iid,
    url,
    state: state === 'closed' ? state : 'open',
    title,
    body: description,
    author,
    labels,
    updatedAt,
  };
}
