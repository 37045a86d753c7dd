// What the stand-ins for GitHub and GitLab share: people, issues and pull requests over a real bare repository.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import type { Actor, Answer, Backend, Place, Request } from './forge.ts';
import type { Scratch } from './scratch.ts';
import { startServer } from './servers.ts';

const token = 'made-up-forge-token';

/** A person's id is their place here, from 1. `helper` is a bot with write access. */
export const logins = ['owner', 'writer', 'stranger', 'night', 'helper'];

export type Route = [pattern: RegExp, answer: (request: Request, ...parts: string[]) => Answer];

export interface Api {
  routes(model: Model): Route[];
  pullPath: string;
  /** Whether issues and pull requests are numbered apart. */
  countsApart: boolean;
  limitHeader: string;
  limitStatus: number;
}

export const ok = (body: unknown, status = 200): Answer => ({ status, body });
export const failure = (status: number, message: string): Answer => ({ status, body: { message } });

export class Model {
  readonly site: string;
  readonly folder: string;
  /** Where logs are kept, which is another origin. */
  storage = '';
  /** Issues and pull requests. Each has `events`: its comments, reviews, labels and edits. */
  readonly threads = [];
  readonly jobs = [];
  readonly #repo: Scratch;
  readonly #api: Api;
  #ids = 100;
  #time = 0;

  constructor(repo: Scratch, site: string, api: Api) {
    this.#repo = repo;
    this.#api = api;
    this.site = site;
    this.folder = `${repo.dir}/owner/project.git`;
    repo.git('clone', '--quiet', '--bare', '--template=', '.', this.folder);
    this.git('config', 'core.logAllRefUpdates', 'true');
  }

  git(...args: string[]) {
    return this.#repo.git('-C', this.folder, ...args);
  }

  /** No two things happen at the same time. */
  now() {
    this.#time = Math.max(Date.now(), this.#time + 1);
    return new Date(this.#time).toISOString();
  }

  get issues() {
    return this.threads.filter(({ head }) => !head);
  }

  /** As the branches now have them. */
  get pulls() {
    const pulls = this.threads.filter(({ head }) => head);
    const tips = this.#tips();
    for (const pull of pulls.filter(({ state }) => state === 'open')) {
      const [head, base] = [tips[pull.head], tips[pull.base]];
      pull.sha = head ?? pull.sha;
      if (!head || !base) this.end(pull, 'closed');
      else if (this.git('rev-list', '-1', head, `^${base}`) === '') this.end(pull, 'merged');
    }
    return pulls;
  }

  at(place: Place) {
    return typeof place === 'number'
      ? this.issues.find(({ number }) => number === place)
      : this.pulls.findLast(({ head }) => head === place);
  }

  open(by: string, fields: { title: string; body: string; head?: string; base?: string }) {
    const others = this.#api.countsApart ? this.threads.filter(({ head }) => !head === !fields.head) : this.threads;
    const number = others.length + 1;
    const url = `${this.site}/owner/project/${fields.head ? this.#api.pullPath : 'issues'}/${number}`;
    const sha = fields.head && this.#tips()[fields.head];
    const thread = { ...fields, number, url, by, sha, state: 'open', labels: [], events: [], updated: this.now() };
    this.threads.push(thread);
    return thread;
  }

  end(pull, state: string) {
    Object.assign(pull, { state, ended: this.now() });
  }

  hasBranches(...names: string[]) {
    return names.every((name) => name in this.#tips());
  }

  add(thread, by: string, type: string, fields = {}) {
    thread.updated = this.now();
    const event = { id: ++this.#ids, type, by, at: thread.updated, updated: thread.updated, ...fields };
    thread.events.push(event);
    return event;
  }

  edit(id: number, body: string) {
    const event = this.threads.flatMap(({ events }) => events).find((each) => each.id === id);
    return event && Object.assign(event, { body, updated: this.now() });
  }

  setCi(ref: string, state: string, { name = 'test', log = '' } = {}) {
    const sha = this.git('rev-parse', ref);
    const before = this.jobs.findIndex((job) => job.sha === sha && job.name === name);
    this.jobs.splice(before < 0 ? this.jobs.length : before, 1, { id: ++this.#ids, sha, name, state, log });
  }

  as(by: string): Actor {
    const actor: Actor = {
      openIssue: async (title, body = '', labels = []) => {
        const { number } = this.open(by, { title, body });
        for (const name of labels) await actor.label(number, name);
        return number;
      },
      editIssue: async (number, changes) => {
        const issue = Object.assign(this.at(number), changes, { updated: this.now() });
        for (const key of ['title', 'body']) if (key in changes) this.add(issue, by, key);
      },
      label: async (number, name) => {
        this.at(number).labels.push(name);
        this.add(this.at(number), by, 'labeled', { name });
      },
      unlabel: async (number, name) => {
        const issue = this.at(number);
        issue.labels = issue.labels.filter((each) => each !== name);
        this.add(issue, by, 'unlabeled', { name });
      },
      comment: async (place, body) => this.add(this.at(place), by, 'comment', { body }).id,
      editComment: async (id, body) => void this.edit(id, body),
      requestChanges: async (branch, body, lines = []) => {
        const pull = this.at(branch);
        const said = lines.map((line) => this.add(pull, by, 'line', line));
        // GitLab shows the summary as a note of its own, which takes this id.
        const summary = ++this.#ids;
        const { id } = this.add(pull, by, 'changes', { body, summary });
        for (const line of said) line.review = id;
      },
      approve: async (branch) => void this.add(this.at(branch), by, 'approval', { body: '' }),
      merge: async (branch, how = 'merge', { deleteBranch = false } = {}) => {
        this.#merge(this.at(branch), how);
        if (deleteBranch) this.git('update-ref', '-d', `refs/heads/${branch}`);
      },
      close: async (branch) => this.end(this.at(branch), 'closed'),
    };
    return actor;
  }

  #tips(): Record<string, string> {
    const lines = this.git('for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads').split('\n');
    return Object.fromEntries(lines.map((line) => line.split(' ')));
  }

  #merge(pull, how: string) {
    if (pull.state !== 'open') throw new Error(`${pull.url} is ${pull.state}.`);
    const clone = `${this.#repo.dir}/merge-${++this.#ids}`;
    this.#repo.git('clone', '--quiet', '--template=', '--branch', pull.base, this.folder, clone);
    const git = (...args: string[]) => this.#repo.git('-C', clone, ...args);
    if (how === 'rebase') git('rebase', '--quiet', '--force-rebase', pull.base, pull.sha);
    else git('merge', '--quiet', how === 'squash' ? '--squash' : '--no-ff', '-m', `Merge ${pull.head}`, pull.sha);
    if (how === 'squash') git('commit', '--quiet', '-m', `${pull.title} (#${pull.number})`);
    this.git('fetch', '--quiet', clone, `HEAD:refs/heads/${pull.base}`);
    this.end(pull, 'merged');
  }
}

/** One page of a list, with its `Link`. */
export function paged({ url }: Request, items: unknown[], wrap = (page: unknown[]): unknown => page): Answer {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 20), 100);
  const page = Number(url.searchParams.get('page') ?? 1);
  const next = new URL(url);
  next.searchParams.set('page', `${page + 1}`);
  const headers = items.length > page * size ? { link: `<${next}>; rel="next"` } : {};
  return { status: 200, headers, body: wrap(items.slice((page - 1) * size, page * size)) };
}

/** `limit.left` is how many more requests it takes. `storage` has the headers of each request for a stored log. */
export async function onStandIn(repo: Scratch, site: string, api: Api) {
  const model = new Model(repo, site, api);
  const routes = api.routes(model);
  const limit = { left: 5000, reset: Math.ceil(Date.now() / 1000) + 1800 };
  const storage = [];
  const logs = await startServer(({ url, headers }, response) => {
    storage.push(headers);
    response.end(model.jobs.find(({ id }) => url === `/${id}`)?.log);
  });
  model.storage = logs.url;

  const route = (request: Request): Answer => {
    if (request.headers.authorization !== `Bearer ${token}`) return failure(401, 'Bad credentials');
    if (limit.left === 0) return failure(api.limitStatus, 'API rate limit exceeded');
    for (const [pattern, answer] of routes) {
      const parts = pattern.exec(`${request.method} ${request.url.pathname}`);
      if (!parts) continue;
      const answered = answer(request, ...parts.slice(1));
      const etag = `W/"${createHash('sha256')
        .update(JSON.stringify(answered.body ?? ''))
        .digest('hex')}"`;
      if (request.headers['if-none-match'] === etag) return { status: 304 };
      limit.left--;
      return request.method === 'GET' ? { ...answered, headers: { ...answered.headers, etag } } : answered;
    }
    return failure(404, 'Not Found');
  };

  const backend: Backend = {
    remote: model.folder,
    folder: model.folder,
    token,
    as: (login) => model.as(login),
    async answer(request) {
      const answer = route(request);
      const left = {
        [`${api.limitHeader}-remaining`]: `${limit.left}`,
        [`${api.limitHeader}-reset`]: `${limit.reset}`,
      };
      return { ...answer, headers: { ...answer.headers, ...left } };
    },
    pulls: async () =>
      model.pulls.map(({ url, head, base, title, body, state }) => ({ url, head, base, title, body, state })),
    comments: async (place) =>
      model.at(place).events.flatMap(({ type, by, body }) => (type === 'comment' ? { author: by, body } : [])),
    setCi: async (...args) => model.setCi(...args),
    async protect(branch) {
      mkdirSync(`${model.folder}/hooks`, { recursive: true });
      const hook = `#!/bin/sh\n[ "$1" != refs/heads/${branch} ] || { echo "The branch is protected." >&2; exit 1; }\n`;
      writeFileSync(`${model.folder}/hooks/update`, hook, { mode: 0o755 });
    },
  };
  return { ...backend, model, limit, storage };
}
