// A stand-in for GitLab's API. Its replies have only some of the fields of the real ones.
import { type Api, failure, logins, type Model, ok, paged, type Route } from './forge-model.ts';

const user = (username: string) => ({ username, id: logins.indexOf(username) + 1 });

const stateOf = (state: string) => (state === 'open' ? 'opened' : state);

const issue = ({ number, url, state, title, body, by, labels, updated }) => ({
  iid: number,
  web_url: url,
  state: stateOf(state),
  title,
  description: body,
  author: user(by),
  labels,
  updated_at: updated,
});

const mergeRequest = ({ number, url, state, title, body, head, base, ended, isFork }) => ({
  iid: number,
  web_url: url,
  state: stateOf(state),
  title,
  description: body,
  source_branch: head,
  target_branch: base,
  source_project_id: isFork ? 2 : 1,
  target_project_id: 1,
  merged_at: state === 'merged' ? ended : null,
  closed_at: state === 'closed' ? ended : null,
});

const systemNotes = {
  changes: 'requested changes',
  approval: 'approved this merge request',
  body: 'changed the description',
  title: 'changed title from **one** to **another**',
};

function notesOf(event) {
  const { id, type, by, body, at, updated, path, line, summary } = event;
  const note = { id, author: user(by), body, system: false, internal: false, created_at: at, updated_at: updated };
  if (type === 'line') return [{ ...note, position: { new_path: path, new_line: line, old_line: null } }];
  if (type === 'comment') return [note];
  const verdict = type in systemNotes ? [{ ...note, system: true, body: systemNotes[type] }] : [];
  return summary && body ? [{ ...note, id: summary }, ...verdict] : verdict;
}

/** It obeys `/close`, and takes every such line out of the text. */
function afterActions(thread, text: string) {
  if (/^\/close\s*$/m.test(text)) thread.state = 'closed';
  return text.replace(/^\/(close|merge|label|approve)\b.*\n?/gm, '').trim();
}

function routes(model: Model): Route[] {
  const project = (method: string, rest: string) => new RegExp(`^${method} /api/v4/projects/owner%2Fproject${rest}$`);
  const numbered = (method: string, kinds: string, rest: string, answer): Route => [
    project(method, `/(${kinds})/(\\d+)${rest}`),
    (request, kind, number, id) => {
      const thread = (kind === 'issues' ? model.issues : model.pulls).find((each) => each.number === Number(number));
      return thread ? answer(request, thread, Number(id)) : failure(404, '404 Not found');
    },
  ];
  const either = 'issues|merge_requests';
  return [
    [/^GET \/api\/v4\/user$/, () => ok(user('night'))],
    [/^GET \/api\/v4\/users\/(\d+)$/, (_, id) => ok({ ...user(logins[id - 1]), bot: logins[id - 1] === 'helper' })],
    [project('GET', ''), () => ok({ id: 1 })],
    [
      project('GET', '/members/all/(\\d+)'),
      (_, id) =>
        logins[id - 1] === 'stranger' ? failure(404, '404 Not found') : ok({ access_level: id === '1' ? 50 : 30 }),
    ],
    [
      project('GET', '/merge_requests'),
      (request) => {
        const wanted = Object.fromEntries(request.url.searchParams);
        const found = model.pulls.filter(
          ({ state, head }) => stateOf(state) === wanted.state && head === wanted.source_branch,
        );
        return paged(request, found.map(mergeRequest));
      },
    ],
    [
      project('POST', '/merge_requests'),
      ({ body: { source_branch: head, target_branch: base, title, description } }) => {
        if (model.pulls.some((each) => each.head === head && each.state === 'open' && !each.isFork))
          return failure(409, 'Another open merge request already exists for this source branch');
        if (!model.hasBranches(head, base)) return failure(400, 'The branch does not exist');
        const opened = model.open('night', { head, base, title, body: '' });
        opened.body = afterActions(opened, description);
        return ok(mergeRequest(opened), 201);
      },
    ],
    numbered('GET', 'merge_requests', '', (_, found) => ok(mergeRequest(found))),
    numbered('PUT', 'merge_requests', '', ({ body }, found) => {
      const { target_branch: base = found.base, title = found.title, description = found.body } = body;
      Object.assign(found, { base, title, body: afterActions(found, description) });
      if (body.state_event === 'close' && found.state === 'open') found.state = 'closed';
      return ok(mergeRequest(found));
    }),
    [
      project('GET', '/issues'),
      (request) => {
        const wanted = request.url.searchParams.get('labels').split(',');
        const found = model.issues.filter(
          ({ state, labels }) => state === 'open' && wanted.every((name) => labels.includes(name)),
        );
        return paged(request, found.toReversed().map(issue));
      },
    ],
    numbered('GET', 'issues', '', (_, found) => ok(issue(found))),
    numbered('GET', 'issues', '/resource_label_events', (request, { events }) =>
      paged(
        request,
        events
          .filter(({ name }) => name)
          .map(({ id, type, by, at, name }) => ({
            id,
            action: type === 'labeled' ? 'add' : 'remove',
            user: user(by),
            created_at: at,
            label: { name },
          })),
      ),
    ),
    numbered('GET', either, '/notes', (request, { events }) => {
      const notes = events.flatMap(notesOf);
      return paged(request, request.url.searchParams.get('sort') === 'asc' ? notes : notes.reverse());
    }),
    numbered('POST', either, '/notes', ({ body }, found) =>
      ok(notesOf(model.add(found, 'night', 'comment', { body: afterActions(found, body.body) }))[0], 201),
    ),
    numbered('PUT', either, '/notes/(\\d+)', ({ body }, found, id) =>
      ok(notesOf(model.edit(id, afterActions(found, body.body)))[0]),
    ),
    [
      project('GET', '/repository/commits/(\\w+)/statuses'),
      (request, commit) =>
        paged(
          request,
          model.jobs
            .filter(({ sha }) => sha === commit)
            .map(({ id, name, state }) => ({
              id,
              name,
              status: { passed: 'success', pending: 'running' }[state] ?? state,
              allow_failure: false,
              description: null,
              target_url: null,
            })),
        ),
    ],
    [
      project('GET', '/jobs/(\\d+)/trace'),
      (_, id) => ({ status: 302, headers: { location: `${model.storage}/${id}` } }),
    ],
  ];
}

export const gitLabApi: Api = {
  routes,
  pullPath: '-/merge_requests',
  countsApart: true,
  limitHeader: 'ratelimit',
  limitStatus: 429,
};
