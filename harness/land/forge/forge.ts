// What nightjar asks of a forge, in terms that fit them all. Times are epoch milliseconds, by the forge's clock.
// Any method may throw a ForgeFault. Every write can be repeated, so a kill between two steps posts nothing twice.
import { z } from 'zod';
import type { Mutex } from '../../../workers/lib/concurrency.ts';
import type { Redact } from '../../../workers/lib/redact.ts';
import { clip, plainText } from '../../../workers/lib/text.ts';
import { ForgeFault, type Http, type Session } from './http.ts';

export interface Person {
  /** Empty for an account that was deleted. */
  login: string;
  id: number;
  /** As far as the forge says so beside what they wrote. */
  isBot: boolean;
}

export interface Act {
  by: Person;
  at: number;
}

export interface Comment {
  /** Unique among the comments and reviews of one issue or pull request. */
  id: string;
  author: Person;
  body: string;
  at: number;
  /** A writer can edit anyone's comment, and its author stays. On a line, a push or resolving it may count as an edit. */
  editedAt?: number;
  /** A maintainer has folded it away, as spam or as outdated. */
  isHidden?: boolean;
  /** For a comment on a line of the change. */
  path?: string;
  line?: number;
  /** Set if it has the form that `keepComment` gives. Anyone can write that form. */
  marker?: string;
}

export interface Review extends Comment {
  lineComments: Comment[];
}

export interface PullRequestDraft {
  head: string;
  base: string;
  title: string;
  body: string;
}

export interface PullRequest extends PullRequestDraft {
  url: string;
  state: 'open' | 'merged' | 'closed';
  /** When it was merged or closed. */
  endedAt?: number;
}

export interface Issue {
  number: number;
  url: string;
  state: 'open' | 'closed';
  title: string;
  body: string;
  author: Person;
  labels: string[];
  /** Moves with every edit, label and comment. */
  updatedAt: number;
}

export interface IssueHistory {
  /** The last time that the label was put on. */
  labelled?: Act;
  /** Of the title, and at least the last of the text. Where `tellsEdits` is false, only of the title. */
  edits: Act[];
}

export interface Job {
  name: string;
  /** `ignored`: skipped, cancelled, waiting for a person or allowed to fail. */
  state: 'pending' | 'passed' | 'failed' | 'ignored';
  /** The end of its log, or else what it reported. Call it only for a job that matters, as it costs requests. */
  log(): Promise<string>;
}

/** An issue by its number, or a pull request by its URL. */
export type Thread = { issue: number } | { pullRequest: string };

export type PullRequestChanges = Partial<Omit<PullRequestDraft, 'head'>> | { state: 'closed' };

export interface Connection {
  /** The forge's front page, with no slash at the end. */
  site: string;
  /** As in `owner/name`. */
  repository: string;
  people?: string[];
  session: Session;
  redact: Redact;
  /** Held from the search for a comment until it is written. */
  commenting: Mutex;
  /** Answers that seldom change, and when each was given. */
  known: Map<string, { at: number; value: unknown }>;
}

/** So long may someone who lost their access go on steering. */
const rememberedFor = 5 * 60_000;
const reservedRequests = 50;

/** How a comment begins that is meant for nightjar. None of nightjar's own begins so. */
export const command = /^\s*\/nightjar(?![\w/.-])[\s:,]*/i;

export abstract class Forge {
  abstract readonly name: string;
  /** The most characters in a description or a comment. More are cut off. */
  abstract readonly textLimit: number;
  /** Whether `history` shows edits of an issue's text. If not, only `updatedAt` hints at them. */
  abstract readonly tellsEdits: boolean;
  protected abstract readonly http: Http;
  protected readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  /** The repository's page. */
  get url(): string {
    return `${this.connection.site}/${this.connection.repository}`;
  }

  /** The last requests before a rate limit are kept for work that has passed. */
  get isNearLimit(): boolean {
    const { allowance } = this.connection.session;
    return allowance !== undefined && allowance.left < reservedRequests && Date.now() < allowance.until;
  }

  /** The login to which the token belongs. It may be the user's own. */
  me(): Promise<string> {
    return this.remembered('me', () => this.login());
  }

  /** Those in `forge.people`. Without that list, those with write access who are not bots. */
  async maySteer(person: Person): Promise<boolean> {
    const { people } = this.connection;
    if (!person.login) return false;
    if (people) return people.some((login) => login.toLowerCase() === person.login.toLowerCase());
    return !person.isBot && this.remembered(`writes ${person.id}`, () => this.isWriter(person));
  }

  /** Whether the forge tells this login who has write access. */
  async tellsWriters(): Promise<boolean> {
    return true;
  }

  /** The open one whose head is this branch of this repository, and not of a fork. */
  abstract findPullRequest(branch: string): Promise<PullRequest | undefined>;
  abstract pullRequest(url: string): Promise<PullRequest>;

  /** Returns the pull request's URL. One that is already open for this branch is brought up to date. */
  async propose({ head, base, ...text }: PullRequestDraft): Promise<string> {
    const [title, body] = [clip(this.connection.redact(text.title), 250), this.#fitted(text.body)];
    const open = await this.findPullRequest(head);
    if (!open) return this.createPullRequest({ head, base, title, body });
    const changes = { title, body, ...(open.base === base ? {} : { base }) };
    if (open.title !== title || !isSameText(open.body, body) || changes.base)
      await this.editPullRequest(open.url, changes);
    return open.url;
  }

  /** `why` is posted first. */
  async close(url: string, why?: string): Promise<void> {
    if (why) await this.keepComment({ pullRequest: url }, 'closed', why);
    await this.editPullRequest(url, { state: 'closed' });
  }

  /** Oldest first: reviews that begin with `/nightjar`, and those that request changes, unless dismissed or approved since. */
  abstract changeRequests(url: string): Promise<Review[]>;

  /** Oldest first. Those on lines are among them, and so are nightjar's own. */
  async comments(thread: Thread): Promise<Comment[]> {
    return (await this.listComments(thread))
      .map((comment) => ({ ...comment, marker: /^<!-- nightjar:(\S+) -->/.exec(comment.body)?.[1] }))
      .sort((a, b) => a.at - b.at);
  }

  /** Posts the text, or puts it into the comment that this login posted with the same marker, which is one word. */
  async keepComment(thread: Thread, marker: string, text: string): Promise<void> {
    const body = this.#fitted(`<!-- nightjar:${marker} -->\n\n${text}`);
    const me = await this.me();
    await this.connection.commenting.run(async () => {
      const own = (await this.comments(thread)).find(
        (each) => each.marker === marker && each.author.login === me && !each.path,
      );
      if (!own || !isSameText(own.body, body)) await this.writeComment(thread, body, own?.id);
    });
  }

  /** Give the pull request whose head it is, if any: its jobs may have run on a merge with the target. */
  async ci(commit: string, pullRequest?: string): Promise<Job[]> {
    const jobs = await this.jobs(commit, pullRequest);
    return jobs.map((job) => ({ ...job, log: async () => this.connection.redact(plainText(await job.log())) }));
  }

  /** Those that have all these labels, oldest first. */
  async openIssues(labels: string[], most = Number.POSITIVE_INFINITY): Promise<Issue[]> {
    // Gitea drops an unknown label from the filter, and GitLab gives `Any` and `None` a meaning.
    const has = (issue: Issue, label: string): boolean => issue.labels.some((each) => isSameLabel(each, label));
    return (await this.listIssues(labels))
      .filter((issue) => labels.every((label) => has(issue, label)))
      .sort((a, b) => a.number - b.number)
      .slice(0, most);
  }

  abstract issue(number: number): Promise<Issue>;
  abstract history(issue: number, label: string): Promise<IssueHistory>;

  /** Throws unless the token opens the repository. */
  async checkAccess(): Promise<void> {
    await this.http.get(z.object({ id: z.number() }), this.pathOf(this.connection.repository));
  }

  protected abstract pathOf(repository: string): string;
  protected abstract login(): Promise<string>;
  protected abstract isWriter(person: Person): Promise<boolean>;
  protected abstract createPullRequest(draft: PullRequestDraft): Promise<string>;
  protected abstract editPullRequest(url: string, changes: PullRequestChanges): Promise<void>;
  protected abstract listComments(thread: Thread): Promise<Comment[]>;
  protected abstract writeComment(thread: Thread, body: string, id?: string): Promise<void>;
  protected abstract jobs(commit: string, pullRequest?: string): Promise<Job[]>;
  protected abstract listIssues(labels: string[]): Promise<Issue[]>;

  /** The API's path of the repository. */
  protected get repo(): string {
    return this.pathOf(this.connection.repository);
  }

  /** A pull request is looked for in the repository that its URL names, since the remote may have changed. */
  protected locate(thread: Thread): { repo: string; number: number } {
    if ('issue' in thread) return { repo: this.repo, number: thread.issue };
    const url = thread.pullRequest;
    const [, path, number] = /^https?:\/\/[^/]+(\/.+?)(?:\/-)?\/(?:pulls?|merge_requests)\/(\d+)\/?$/.exec(url) ?? [];
    if (!path) throw new ForgeFault('missing', `${url} is not the address of a pull request.`);
    return { repo: this.pathOf(pathBelow(this.connection.site, path)), number: Number(number) };
  }

  protected async remembered<T>(key: string, ask: () => Promise<T>): Promise<T> {
    const { known } = this.connection;
    const before = known.get(key);
    if (before && Date.now() - before.at < rememberedFor) return before.value as T;
    const value = await ask();
    known.set(key, { at: Date.now(), value });
    return value;
  }

  #fitted(text: string): string {
    return clip(this.connection.redact(text), this.textLimit);
  }
}

/** A forge may be served from a folder of its host. */
export function pathBelow(site: string, path: string): string {
  const folder = new URL(`${site}/`).pathname;
  return path.slice(path.startsWith(folder) ? folder.length : 0).replace(/^\/+/, '');
}

export function isSameLabel(a: string | undefined, b: string): boolean {
  return a?.toLowerCase() === b.toLowerCase();
}

/** Forges trim a text, and change its line ends. */
function isSameText(a: string, b: string): boolean {
  return a.replaceAll('\r', '').trim() === b.replaceAll('\r', '').trim();
}

export function latest(acts: Act[]): Act | undefined {
  return acts.toSorted((a, b) => a.at - b.at).at(-1);
}

export const nobody: Person = { login: '', id: 0, isBot: false };

/** Fields that every forge's replies have. */
export const field = {
  text: z
    .string()
    .nullish()
    .transform((text) => text ?? ''),
  time: z.string().transform(Date.parse).pipe(z.number()),
};
