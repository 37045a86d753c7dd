// A real Gitea on loopback. It starts when a test first needs it, and serves the rest of that file.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { afterAll } from 'vitest';
import type { Actor, Backend, Place } from './forge.ts';
import { quietPort } from './ports.ts';
import type { Scratch } from './scratch.ts';

const password = 'made-up-password-1';

const configuration = (folder: string, port: number) => `WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[repository]
ROOT = ${folder}/repositories
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[cron.update_checker]
ENABLED = false
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[log]
LEVEL = Warn
`;

let started: ReturnType<typeof start> | undefined;
let stop: (() => Promise<void>) | undefined;
let repositories = 0;

afterAll(() => stop?.());

async function start() {
  const folder = mkdtempSync(join(tmpdir(), 'gitea-'));
  const port = await quietPort();
  const url = `http://127.0.0.1:${port}`;
  // Gitea refuses to run as root.
  const isRoot = process.getuid() === 0;
  const idOfNobody = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  const ids = isRoot ? { uid: idOfNobody('-u'), gid: idOfNobody('-g') } : {};
  const file = join(folder, 'app.ini');
  writeFileSync(file, configuration(folder, port));
  if (isRoot) for (const path of [folder, file]) chownSync(path, ids.uid, ids.gid);
  const env = { PATH: process.env.PATH, HOME: folder, USER: isRoot ? 'nobody' : userInfo().username };
  const options = { ...ids, env, cwd: folder };
  const server = spawn('gitea', ['--config', file, 'web'], options);
  const ended = once(server, 'exit');
  let output = '';
  for (const stream of [server.stdout, server.stderr]) stream.on('data', (chunk) => (output += chunk));
  process.once('exit', () => server.kill('SIGKILL'));
  stop = async () => {
    server.kill('SIGKILL');
    await ended;
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  };
  while (!(await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null) throw new Error(`Gitea did not start:\n${output}`);
    await Promise.race([sleep(100), ended]);
  }

  const account = ['--username=admin1', '--email=admin1@example.test', `--password=${password}`];
  const create = ['--config', file, 'admin', 'user', 'create', '--admin', '--must-change-password=false', ...account];
  await execa('gitea', create, { ...options, extendEnv: false });
  const call = async (headers: object, method: string, path: string, body?: object) => {
    const init = { method, headers: { ...headers, 'content-type': 'application/json' }, body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/v1${path}`, init);
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${response.status} to ${method} ${path}: ${text}`);
    return path === '/markdown' ? text : JSON.parse(text || 'null');
  };
  const tokenOf = async (login: string, scopes: string[]): Promise<string> => {
    const authorization = `Basic ${btoa(`${login}:${password}`)}`;
    return (await call({ authorization }, 'POST', `/users/${login}/tokens`, { name: 'test', scopes })).sha1;
  };
  const authorization = `token ${await tokenOf('admin1', ['all'])}`;
  const api = (sudo: string, method: string, path: string, body?: object) =>
    call({ authorization, sudo }, method, path, body);
  for (const username of ['owner', 'writer', 'stranger', 'night']) {
    const fields = { username, email: `${username}@example.test`, password, must_change_password: false };
    await api('admin1', 'POST', '/admin/users', fields);
  }
  return { url, folder, api, token: await tokenOf('night', ['write:repository', 'write:issue', 'read:user']) };
}

/** `api(login, method, path, body)` calls Gitea as anyone, and `path` is the repository's there. */
export async function onGitea(repo: Scratch) {
  started ??= start();
  const { url, folder: data, api, token } = await started;
  const name = `project-${++repositories}`;
  const path = `/repos/owner/${name}`;
  await api('owner', 'POST', '/user/repos', { name, default_branch: 'main' });
  for (const login of ['writer', 'night'])
    await api('owner', 'PUT', `${path}/collaborators/${login}`, { permission: 'write' });
  const remote = `${url.replace('//', `//night:${token}@`)}/owner/${name}.git`;
  const folder = join(data, 'repositories/owner', `${name}.git`);
  appendFileSync(join(repo.home, '.gitconfig'), `[safe]\n\tdirectory = ${folder}\n`);
  repo.git('push', '--quiet', remote, 'main');
  // Gitea takes in a push after it has answered.
  while ((await api('owner', 'GET', path)).empty) await sleep(50);

  const pulls = async () => (await api('owner', 'GET', `${path}/pulls?state=all&limit=50`)).sort((a, b) => a.id - b.id);
  const numberOf = async (place: Place) =>
    typeof place === 'number' ? place : (await pulls()).findLast(({ head }) => head.label === place).number;
  const labelId = async (label: string) => {
    const known = (await api('owner', 'GET', `${path}/labels`)).find((each) => each.name === label);
    return (known ?? (await api('owner', 'POST', `${path}/labels`, { name: label, color: '#333333' }))).id;
  };

  const as = (login: string): Actor => {
    const send = (method: string, rest: string, body?: object) => api(login, method, path + rest, body);
    const review = async (branch: string, fields: object) =>
      send('POST', `/pulls/${await numberOf(branch)}/reviews`, fields);
    return {
      async openIssue(title, body = '', names = []) {
        const labels = [];
        for (const each of names) labels.push(await labelId(each));
        // Only the web form lets a stranger label. A moment of write access leaves the same history.
        const isLent = login === 'stranger' && labels.length > 0;
        if (isLent) await api('owner', 'PUT', `${path}/collaborators/${login}`, { permission: 'write' });
        const { number } = await send('POST', '/issues', { title, body, labels });
        if (isLent) await api('owner', 'DELETE', `${path}/collaborators/${login}`);
        return number;
      },
      editIssue: (issue, changes) => send('PATCH', `/issues/${issue}`, changes),
      label: async (issue, label) => send('POST', `/issues/${issue}/labels`, { labels: [await labelId(label)] }),
      unlabel: async (issue, label) => send('DELETE', `/issues/${issue}/labels/${await labelId(label)}`),
      comment: async (place, body) => (await send('POST', `/issues/${await numberOf(place)}/comments`, { body })).id,
      editComment: (id, body) => send('PATCH', `/issues/comments/${id}`, { body }),
      requestChanges(branch, body, lines = []) {
        const comments = lines.map(({ line, ...rest }) => ({ ...rest, new_position: line }));
        return review(branch, { event: 'REQUEST_CHANGES', body, comments });
      },
      approve: (branch) => review(branch, { event: 'APPROVED' }),
      async merge(branch, how = 'merge', { deleteBranch = false } = {}) {
        const fields = { Do: how, delete_branch_after_merge: deleteBranch };
        for (let left = 300; ; left--) {
          try {
            return await send('POST', `/pulls/${await numberOf(branch)}/merge`, fields);
          } catch (error) {
            // It is still looking for conflicts.
            if (left === 0 || !/try again later/i.test(error.message)) throw error;
            await sleep(200);
          }
        }
      },
      close: async (branch) => send('PATCH', `/pulls/${await numberOf(branch)}`, { state: 'closed' }),
    };
  };

  const backend: Backend = {
    remote,
    folder,
    token,
    as,
    async answer({ method, url: asked, headers: { authorization }, body }) {
      const init = {
        method,
        headers: { authorization, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      };
      const response = await fetch(url + asked.pathname + asked.search, { ...init, redirect: 'manual' });
      const headers = [...response.headers].filter(([key]) => /^(link|location|etag|content-type|x-)/.test(key));
      return { status: response.status, headers: Object.fromEntries(headers), body: await response.text() };
    },
    pulls: async () =>
      (await pulls()).map(({ html_url, head, base, title, body, state, merged }) => ({
        url: html_url,
        head: head.label,
        base: base.ref,
        title,
        body,
        state: merged ? 'merged' : state,
      })),
    async comments(place) {
      const comments = await api('owner', 'GET', `${path}/issues/${await numberOf(place)}/comments`);
      return comments.map(({ user, body }) => ({ author: user.login, body }));
    },
    async setCi(ref, state, { name: context = 'test', log = '' } = {}) {
      const fields = { context, description: log, state: { passed: 'success', failed: 'failure' }[state] ?? state };
      await api('owner', 'POST', `${path}/statuses/${repo.git('-C', folder, 'rev-parse', ref)}`, fields);
    },
    protect: (branch) => api('owner', 'POST', `${path}/branch_protections`, { rule_name: branch }),
  };

  /** Takes the next job of Gitea Actions as a runner would, and fails it with this log. */
  const failJob = async (lines: string[]) => {
    const call = async (method: string, body: object, { uuid = '', token = '' } = {}) => {
      const headers = { 'content-type': 'application/json', 'x-runner-uuid': uuid, 'x-runner-token': token };
      const init = { method: 'POST', headers, body: JSON.stringify(body) };
      const response = await fetch(`${url}/api/actions/runner.v1.RunnerService/${method}`, init);
      if (!response.ok) throw new Error(`Gitea refused ${method}: ${await response.text()}`);
      return response.json();
    };
    const invitation = await api('owner', 'POST', `${path}/actions/runners/registration-token`);
    const { runner } = await call('Register', { name: 'test', labels: ['any'], ...invitation });
    let task: { id: string } | undefined;
    for (; !task; await sleep(100)) ({ task } = await call('FetchTask', {}, runner));
    const time = new Date().toISOString();
    const rows = lines.map((content) => ({ time, content }));
    await call('UpdateLog', { taskId: task.id, rows, noMore: true }, runner);
    await call('UpdateTask', { state: { id: task.id, result: 'RESULT_FAILURE', stoppedAt: time } }, runner);
  };
  return { ...backend, api, path, site: url, failJob };
}
