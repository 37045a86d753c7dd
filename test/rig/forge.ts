// Puts a scratch repository on a forge, and lets a test act there as people do. Gitea is real; the others are stand-ins.
//
//   const forge = await onForge(repo, 'gitea');
//   await repo.night();
//   await forge.writer.requestChanges('nightjar/a', 'Shorter.', [{ path: 'a.txt', line: 1, body: 'This.' }]);
import { mkdtempSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { parse, stringify } from 'yaml';
import { onGitea } from './forge-gitea.ts';
import { gitHubApi } from './forge-github.ts';
import { gitLabApi } from './forge-gitlab.ts';
import { onStandIn } from './forge-model.ts';
import { lacks } from './needs.ts';
import type { Scratch } from './scratch.ts';
import { startServer } from './servers.ts';

export type ForgeKind = 'github' | 'gitlab' | 'gitea';

export const forgeKinds: ForgeKind[] = lacks('gitea') ? ['github', 'gitlab'] : ['github', 'gitlab', 'gitea'];

/** An issue by its number, or the latest pull request of a branch. */
export type Place = number | string;

export interface Actor {
  /** Returns its number. Even a stranger can give labels here, as an issue form lets them. */
  openIssue(title: string, body?: string, labels?: string[]): Promise<number>;
  editIssue(issue: number, changes: { title?: string; body?: string; state?: 'open' | 'closed' }): Promise<void>;
  label(issue: number, name: string): Promise<void>;
  unlabel(issue: number, name: string): Promise<void>;
  /** Returns its id. */
  comment(place: Place, body: string): Promise<number>;
  editComment(id: number, body: string): Promise<void>;
  requestChanges(branch: string, body: string, lines?: { path: string; line: number; body: string }[]): Promise<void>;
  approve(branch: string): Promise<void>;
  merge(branch: string, how?: 'merge' | 'squash' | 'rebase', options?: { deleteBranch?: boolean }): Promise<void>;
  close(branch: string): Promise<void>;
}

export interface Request {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body?: object;
}

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

export interface Backend {
  /** For git. */
  remote: string;
  /** The bare repository on disk. */
  folder: string;
  /** That of `night`, who has write access. */
  token: string;
  answer(request: Request): Promise<Answer>;
  as(login: string): Actor;
  /** Oldest first. */
  pulls(): Promise<{ url: string; head: string; base: string; title: string; body: string; state: string }[]>;
  /** Those that are not on a line, oldest first. */
  comments(place: Place): Promise<{ author: string; body: string }[]>;
  /** Of a commit, or of a branch's tip. On Gitea the log is the status's description. */
  setCi(ref: string, state: 'pending' | 'passed' | 'failed', job?: { name?: string; log?: string }): Promise<void>;
  /** Nobody can push to it any more. */
  protect(branch: string): Promise<void>;
}

/** Adds the remote `origin` with main on it, the `forge` settings and the token. */
export async function onForge(repo: Scratch, kind: ForgeKind = 'github', more = {}) {
  /** Every request to the API, with the answer that it got. */
  const requests: (Request & { answer?: Answer })[] = [];
  let intercept: ((request: Request, pass: () => Promise<Answer>) => Answer | Promise<Answer>) | undefined;
  const { url } = await startServer(async (incoming, response) => {
    const sent = await text(incoming).catch(() => '');
    const { method, headers } = incoming;
    const request = { method, headers, url: new URL(incoming.url, url), body: sent ? JSON.parse(sent) : undefined };
    requests.push(request);
    const pass = () => backend.answer(request);
    request.answer = await (intercept ? intercept(request, pass) : pass());
    const { status, headers: own, body = '' } = request.answer;
    response.writeHead(status, own).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  const backend: Backend =
    kind === 'gitea' ? await onGitea(repo) : await onStandIn(repo, url, kind === 'github' ? gitHubApi : gitLabApi);
  repo.git('remote', 'add', 'origin', backend.remote);
  repo.targetRepository = backend.folder;
  repo.env.FORGE_TOKEN = backend.token;
  const written = parse(repo.read('nightjar.yaml'));
  const settings = { kind, url, token_env: 'FORGE_TOKEN', ...written.forge, ...more };
  repo.write({ 'nightjar.yaml': stringify({ ...written, forge: settings }) });

  return {
    ...backend,
    /** The value of `forge`, for a test that writes nightjar.yaml again. */
    settings,
    requests,
    owner: backend.as('owner'),
    writer: backend.as('writer'),
    stranger: backend.as('stranger'),
    /** Stands between nightjar and the API, until it is called with nothing. */
    intercept(handler?: typeof intercept) {
      intercept = handler;
    },
    /** Commits to a branch as a reviewer, from a clone of their own. Returns the commit. */
    pushTo(branch: string, file: string) {
      const clone = mkdtempSync(`${repo.dir}/reviewer-`);
      repo.git('clone', '--quiet', '--template=', '--branch', branch, backend.remote, clone);
      writeFileSync(`${clone}/${file}`, 'by a reviewer\n');
      repo.git('-C', clone, 'add', file);
      repo.git('-C', clone, 'commit', '--quiet', '--author=Reviewer <reviewer@example.test>', '-m', `Add ${file}`);
      repo.git('-C', clone, 'push', '--quiet');
      return repo.git('-C', clone, 'rev-parse', 'HEAD');
    },
    /** git, in the forge's own repository. */
    git: (...args: string[]) => repo.git('-C', backend.folder, ...args),
    goDown() {
      intercept = () => ({ status: 502, body: '<html>Bad Gateway</html>' });
    },
    /** The next write is done, but its answer is lost on the way. */
    loseAnswer() {
      intercept = async ({ method, url }, pass) => {
        if (method === 'GET' || url.pathname.endsWith('graphql')) return pass();
        intercept = undefined;
        await pass();
        return { status: 504 };
      };
    },
  };
}
