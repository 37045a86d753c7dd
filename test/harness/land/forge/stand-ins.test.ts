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

    site.limit.left = 0;
    const { trouble, outcome } = await forge.comments(1).catch((error) => error);
    expect(trouble).toBe('limited');
    expect(outcome.retryAt).toBeGreaterThanOrEqual(reset * 1000);
  });

  test("a fork's branch of the same name is not taken for ours", async () => {
    const { forge, site, push } = await connected(kind);
    push('a');
    const fork = site.model.open('stranger', { ...draft('a'), isFork: true });
    expect(await forge.propose(draft('a'))).not.toBe(fork.url);
  });

  test('a bot with write access steers only if it is named', async () => {
    const { forge, site, reopen } = await connected(kind);
    await site.as('helper').openIssue('From a bot', '', ['night']);
    const [{ author }] = await forge.openIssues(['night']);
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

test('on GitHub, a folded comment is marked', async () => {
  const { forge, site } = await connected('github');
  const issue = await site.owner.openIssue('Talk');
  await site.owner.comment(issue, 'Outdated.');
  rewrite(site, /\/comments$/, ([comment]) => ({ body: [{ ...comment, minimized: { reason: 'outdated' } }] }));
  expect(await forge.comments(issue)).toMatchObject([{ isHidden: true }]);
});

test('on GitLab, an edit that also ticks a box is an edit', async () => {
  const { forge, site } = await connected('gitlab');
  const issue = await site.stranger.openIssue('Work', '- [ ] One', ['night']);
  await site.stranger.editIssue(issue, { body: '- [x] One\n\nAnd more.' });
  rewrite(site, /\/notes$/, ([note]) => ({
    body: [{ ...note, body: 'marked the checklist item **One** as completed' }],
  }));
  expect((await forge.history(issue, 'night')).edited.by.login).toBe('stranger');
});
