// A stand-in for the API of GitHub Enterprise Server. Its replies have only some of the fields of the real ones.
import { type Api, failure, logins, type Model, ok, paged, type Route } from './forge-model.ts';

const user = (login: string) => ({ login, id: logins.indexOf(login) + 1, type: login === 'helper' ? 'Bot' : 'User' });

const comment = ({ id, by, body, at, updated }) => ({ id, user: user(by), body, created_at: at, updated_at: updated });

const issue = ({ number, url, state, title, body, by, labels, updated, head }) => ({
  number,
  html_url: url,
  state: state === 'open' ? state : 'closed',
  title,
  body: body || null,
  user: user(by),
  labels: labels.map((name) => ({ name })),
  updated_at: updated,
  ...(head ? { pull_request: { html_url: url } } : {}),
});

const pull = ({ number, url, state, title, body, head, base, sha, ended = null, isFork }) => ({
  number,
  html_url: url,
  state: state === 'open' ? state : 'closed',
  title,
  body,
  merged_at: state === 'merged' ? ended : null,
  closed_at: ended,
  head: { ref: head, label: `owner:${head}`, sha, repo: { id: isFork ? 2 : 1 } },
  base: { ref: base, label: `owner:${base}`, repo: { id: 1 } },
});

function routes(model: Model): Route[] {
  const repo = (method: string, rest: string) => new RegExp(`^${method} /api/v3/repos/owner/project${rest}$`);
  const numbered = (method: string, rest: string, answer): Route => [
    repo(method, rest.replace('N', '(\\d+)')),
    (request, number) => {
      const among = rest.startsWith('/pulls') ? model.pulls : model.threads;
      const thread = among.find((each) => each.number === Number(number));
      return thread ? answer(request, thread) : failure(404, 'Not Found');
    },
  ];
  const events = (rest: string, types: string[], form) =>
    numbered('GET', rest, (request, thread) =>
      paged(request, thread.events.filter(({ type }) => types.includes(type)).map(form)),
    );
  return [
    [/^GET \/api\/v3\/user$/, () => ok(user('night'))],
    [
      /^POST \/api\/graphql$/,
      ({ body: { query, variables } }) => {
        if (query.includes('viewer')) return ok({ data: { viewer: { login: 'night[bot]' } } });
        const edit = model.at(variables.issue).events.findLast(({ type }) => type === 'body');
        return ok({
          data: { repository: { issue: { lastEditedAt: edit?.at ?? null, editor: edit ? user(edit.by) : null } } },
        });
      },
    ],
    [repo('GET', ''), () => ok({ id: 1, owner: user('owner') })],
    [
      repo('GET', '/collaborators/(\\w+)/permission'),
      (_, login) => ok({ permission: { owner: 'admin', stranger: 'read' }[login] ?? 'write' }),
    ],
    [
      repo('GET', '/pulls'),
      (request) => {
        const wanted = Object.fromEntries(request.url.searchParams);
        const found = model.pulls.filter(
          ({ state, head }) => state === wanted.state && `owner:${head}` === wanted.head,
        );
        return paged(request, found.map(pull));
      },
    ],
    [
      repo('POST', '/pulls'),
      ({ body }) => {
        const isTaken = model.pulls.some(
          ({ head, state, isFork }) => head === body.head && state === 'open' && !isFork,
        );
        const isValid = !isTaken && model.hasBranches(body.head, body.base) && body.body.length <= 65_536;
        return isValid ? ok(pull(model.open('night', body)), 201) : failure(422, 'Validation Failed');
      },
    ],
    numbered('GET', '/pulls/N', (_, found) => ok(pull(found))),
    numbered('PATCH', '/pulls/N', ({ body }, found) => {
      const isValid = !body.base || (found.state === 'open' && model.hasBranches(body.base));
      return isValid && found.state !== 'merged'
        ? ok(pull(Object.assign(found, body)))
        : failure(422, 'Validation Failed');
    }),
    events('/pulls/N/reviews', ['changes', 'approval'], ({ id, by, body, type, at }) => ({
      id,
      user: user(by),
      body,
      state: type === 'changes' ? 'CHANGES_REQUESTED' : 'APPROVED',
      submitted_at: at,
    })),
    events('/pulls/N/comments', ['line'], (each) => ({
      ...comment(each),
      pull_request_review_id: each.review,
      path: each.path,
      line: each.line,
      original_line: each.line,
    })),
    [
      repo('GET', '/issues'),
      (request) => {
        const wanted = request.url.searchParams.get('labels').split(',');
        const found = model.threads.filter(
          ({ state, labels }) => state === 'open' && wanted.every((name) => labels.includes(name)),
        );
        return paged(request, found.toReversed().map(issue));
      },
    ],
    numbered('GET', '/issues/N', (_, found) => ok(issue(found))),
    events('/issues/N/events', ['labeled', 'unlabeled', 'title'], ({ id, type, by, at, name }) => ({
      id,
      event: type === 'title' ? 'renamed' : type,
      actor: user(by),
      created_at: at,
      ...(name ? { label: { name } } : {}),
    })),
    events('/issues/N/comments', ['comment'], comment),
    numbered('POST', '/issues/N/comments', ({ body }, found) =>
      body.body.length > 65_536
        ? failure(422, 'Validation Failed')
        : ok(comment(model.add(found, 'night', 'comment', body)), 201),
    ),
    [repo('PATCH', '/issues/comments/(\\d+)'), ({ body }, id) => ok(comment(model.edit(Number(id), body.body)))],
    [
      repo('GET', '/commits/(\\w+)/check-runs'),
      (request, commit) => {
        const runs = model.jobs
          .filter(({ sha }) => sha === commit)
          .map(({ id, name, state }) => ({
            id,
            name,
            status: state === 'pending' ? 'in_progress' : 'completed',
            conclusion: { passed: 'success', failed: 'failure' }[state] ?? null,
            html_url: `${model.site}/owner/project/actions/runs/1/job/${id}`,
            app: { slug: 'github-actions' },
            output: { title: null, summary: null, text: null },
          }));
        return paged(request, runs, (check_runs) => ({ total_count: runs.length, check_runs }));
      },
    ],
    [repo('GET', '/commits/\\w+/status'), () => ok({ state: 'pending', statuses: [] })],
    [
      repo('GET', '/actions/jobs/(\\d+)/logs'),
      (_, id) => ({ status: 302, headers: { location: `${model.storage}/${id}` } }),
    ],
  ];
}

export const gitHubApi: Api = {
  routes,
  pullPath: 'pull',
  countsApart: false,
  limitHeader: 'x-ratelimit',
  limitStatus: 403,
};
