// What GitHub and GitLab have, and Gitea has not.
import { describe, expect, test } from 'vitest';
import { connected, draft } from './connected.ts';

describe.each(['github', 'gitlab'])('%s', (kind) => {
  test('asking again costs nothing until something changes, and a spent limit says when it ends', async () => {
    const { forge, site } = await connected(kind);
    for (let count = 0; count < 100; count++) await site.owner.openIssue('Work', '', ['night']);
    const first = await forge.openIssues(['night']);
    const { left, reset } = site.limit;
    expect(await forge.openIssues(['night'])).toEqual(first);
    expect(site.limit.left).toBe(left);
    await site.owner.openIssue('More', '', ['night']);
    expect(await forge.openIssues(['night'])).toHaveLength(101);

    expect(forge.isNearLimit).toBe(false);
    site.limit.left = 10;
    await forge.issue(2);
    expect(forge.isNearLimit).toBe(true);
    site.limit.left = 0;
    const { trouble, outcome } = await forge.issue(1).catch((error) => error);
    expect(trouble).toBe('limited');
    expect(outcome.retryAt).toBeGreaterThanOrEqual(reset * 1000);
  });

  test("a fork's branch of the same name is not taken for ours, and stored logs never see the token", async () => {
    const { forge, site, push } = await connected(kind);
    const [commit] = push('a');
    const fork = site.model.open('stranger', { ...draft('a'), isFork: true });
    expect(await forge.propose(draft('a'))).not.toBe(fork.url);
    await site.setCi('a', 'failed', { log: 'not ok' });
    expect(await (await forge.ci(commit))[0].log()).toBe('not ok');
    expect(site.storage.map(({ authorization }) => authorization)).toEqual([undefined]);
  });

  test('a bot with write access steers only if it is named', async () => {
    const { forge, site, reopen } = await connected(kind);
    const { author } = await forge.issue(await site.as('helper').openIssue('From a bot'));
    expect(await forge.maySteer(author)).toBe(false);
    expect(await (await reopen({ people: 'helper' })).maySteer(author)).toBe(true);
  });
});

/** Changes the replies to one kind of request. */
function rewrite(site, path: RegExp, change: (body) => object) {
  site.intercept(async ({ url }, pass) => {
    const answer = await pass();
    return path.test(url.pathname) ? { status: 200, ...change(answer.body) } : answer;
  });
}

test("on GitHub, a workflow's token knows its own name, and one that may not ask for rights lets nobody steer", async () => {
  const { forge, site } = await connected('github');
  rewrite(site, /\/(user|permission)$/, () => ({
    status: 403,
    body: { message: 'Resource not accessible by integration' },
  }));
  expect(await forge.me()).toBe('night[bot]');
  expect(await forge.tellsWriters()).toBe(false);
  expect(await forge.maySteer({ login: 'owner', id: 1, isBot: false })).toBe(false);
});

test("on GitHub, an outside service's status counts beside the checks, and a folded comment is marked", async () => {
  const { forge, site, push } = await connected('github');
  const [commit] = push('a');
  await site.setCi('a', 'passed');
  rewrite(site, /\/status$/, () => ({
    body: { statuses: [{ context: 'outside', state: 'error', description: 'Broke.' }] },
  }));
  const [own, outside] = await forge.ci(commit);
  expect([own.state, outside.state, await outside.log()]).toEqual(['passed', 'failed', 'Broke.']);

  const issue = await site.owner.openIssue('Talk');
  await site.owner.comment(issue, 'Outdated.');
  rewrite(site, /\/comments$/, ([comment]) => ({ body: [{ ...comment, minimized: { reason: 'outdated' } }] }));
  expect(await forge.comments({ issue })).toMatchObject([{ isHidden: true }]);
});

test('on GitLab, only jobs that decide count, on the commit that the pipeline ran on', async () => {
  const { forge, site, push } = await connected('gitlab');
  const [commit, merged] = push('a', 'b');
  const url = await forge.propose(draft('a'));
  const stateOf = async (...jobs: [name: string, status: string, allow_failure?: boolean][]) => {
    const body = jobs.map(([name, status, allow_failure], id) => ({ id, name, status, allow_failure }));
    rewrite(site, /\/statuses$/, () => ({ body }));
    return (await forge.ci(commit)).map(({ state }) => state).join(' ');
  };
  expect(await stateOf(['test', 'failed'], ['test', 'success'], ['audit', 'failed', true])).toBe('passed ignored');
  expect(await stateOf(['test', 'failed'], ['deploy', 'manual'], ['after', 'created'])).toBe('failed ignored ignored');
  expect(await stateOf(['test', 'success'], ['after', 'created'])).toBe('passed pending');

  await site.setCi('b', 'failed');
  let parent_ids = [commit];
  const head_pipeline = { sha: merged, ref: 'refs/merge-requests/1/merge' };
  rewrite(site, /(requests\/1|commits\/\w+)$/, (body) => ({
    body: body.iid ? { ...body, head_pipeline } : { parent_ids },
  }));
  expect(await forge.ci(commit, url)).toMatchObject([{ state: 'failed' }]);
  parent_ids = ['an earlier head'];
  expect(await forge.ci(commit, url)).toEqual([]);
});

test('on GitLab, an edit that also ticks a box is an edit', async () => {
  const { forge, site } = await connected('gitlab');
  const issue = await site.stranger.openIssue('Work', '- [ ] One', ['night']);
  await site.stranger.editIssue(issue, { body: '- [x] One\n\nAnd more.' });
  rewrite(site, /\/notes$/, ([note]) => ({
    body: [{ ...note, body: 'marked the checklist item **One** as completed' }],
  }));
  expect((await forge.history(issue, 'night')).edits[0].by.login).toBe('stranger');
});
