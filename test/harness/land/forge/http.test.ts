import { expect, test } from 'vitest';
import { z } from 'zod';
import { Http } from '../../../../harness/land/forge/http.ts';
import { startServer } from '../../../rig/servers.ts';

const token = 'made-up-forge-token';
const number = z.number();

async function served(answer: Parameters<typeof startServer>[0], signal?: AbortSignal) {
  const server = await startServer(answer);
  return { ...server, http: new Http(server.url, ['size', 2], { token, replies: new Map(), limitedUntil: 0 }, signal) };
}

const pageOf = ({ url }) => Number(new URL(url, 'http://localhost').searchParams.get('page'));

test("a link to the next page gives only its query, and another host's redirect is followed only for a log, with no token", async () => {
  const other = await startServer(({ headers }, response) => response.end(`Sent: ${headers.authorization}`));
  const { http, seen } = await served(({ url }, response) => {
    if (url.startsWith('/away')) response.writeHead(302, { location: `${other.url}/log` }).end();
    else if (url.includes('after')) response.end('[2]');
    else response.writeHead(200, { link: `<${other.url}/other?after=1>; rel="next"` }).end('[1]');
  });
  expect(await http.list(number, '/list')).toEqual([1, 2]);
  expect(seen.at(-1)).toBe('/list?after=1');
  await expect(http.get(number, '/away')).rejects.toThrow(`It leads to ${other.url}`);
  expect(other.seen).toEqual([]);
  expect(await http.log('/away')).toBe('Sent: undefined');
});

test('a write follows a repository that was renamed', async () => {
  const { http } = await served((request, response) => {
    if (request.url === '/old') response.writeHead(307, { location: '/new' }).end();
    else if (request.method === 'POST' && request.headers.authorization === `Bearer ${token}`) request.pipe(response);
    else response.writeHead(401).end();
  });
  expect(await http.send(z.unknown(), 'POST', '/old', { title: 'a' })).toEqual({ title: 'a' });
});

test.each([
  ['a full page', [[1, 2], [3]], {}, [1, 2, 3]],
  ['a total, where the server has a smaller page', [[1], [2]], { 'x-total-count': '2' }, [1, 2]],
  ['a page that is null', [[1, 2], null], {}, [1, 2]],
  ['paging that is ignored', Array(3).fill([1, 2, 3]), {}, [1, 2, 3]],
])('a list is read whole, given %s', async (_, pages, headers, whole) => {
  const { http } = await served((request, response) =>
    response.writeHead(200, headers).end(JSON.stringify(pages[pageOf(request) - 1] ?? null)),
  );
  expect(await http.list(number, '/list')).toEqual(whole);
});

const date = 'Mon, 01 Jan 2024 00:00:00 GMT';

test.each([
  [429, { 'retry-after': '120' }, 2],
  [503, { 'retry-after': 'Mon, 01 Jan 2024 00:05:00 GMT', date }, 5],
  [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${Date.parse(date) / 1000 + 600}`, date }, 10],
  [429, { 'retry-after': 'soon' }, 1],
  [429, { 'retry-after': '99999999' }, 60],
])('after %i with %j, nothing is sent for %i minutes', async (status, headers, minutes) => {
  const { http, seen } = await served((_, response) => response.writeHead(status, headers).end());
  const before = Date.now();
  const { trouble, outcome } = await http.get(number, '/a').catch((error) => error);
  expect(trouble).toBe('limited');
  expect(outcome.retryAt - minutes * 60_000).toSatisfy((asked) => asked >= before && asked <= Date.now());
  await expect(http.get(number, '/b')).rejects.toMatchObject({ trouble: 'limited' });
  expect(seen).toEqual(['/a']);
});

test('a limit that ends at once is waited for', async () => {
  const { http, seen } = await served((_, response) =>
    response.writeHead(seen.length === 1 ? 429 : 200, { 'retry-after': '0.01' }).end('7'),
  );
  expect(await http.get(number, '/a')).toBe(7);
});

test.each([
  [200, '<html>Sign in</html>', 'down', undefined],
  [200, '"not a number"', 'down', undefined],
  [500, `Bad header: ${token}`, 'down', undefined],
  [401, '', 'login', undefined],
  [403, 'No right', 'denied', true],
  [404, '', 'missing', undefined],
  [422, 'Too long', 'rejected', true],
])('a write that gets %i and %j is a fault: %s', async (status, body, trouble, refused) => {
  const { http } = await served((_, response) => response.writeHead(status).end(body));
  const fault = await http.send(number, 'POST', '/a', {}).catch((error) => error);
  expect([fault.trouble, fault.outcome.reason, fault.outcome.refused]).toEqual([trouble, 'remote', refused]);
  expect(fault.message).not.toContain(token);
});

test('a broken connection is a fault, and a stop is not', async () => {
  const stop = new AbortController();
  const reason = new Error('Stopped.');
  const { http } = await served(
    ({ url, socket }) => (url === '/broken' ? socket.destroy() : stop.abort(reason)),
    stop.signal,
  );
  await expect(http.get(number, '/broken')).rejects.toMatchObject({ trouble: 'down' });
  await expect(http.get(number, '/silent')).rejects.toBe(reason);
});

test('of a long log, the end is kept', async () => {
  const { http } = await served((_, response) => response.end(`${'line\n'.repeat(1e6)}not ok`));
  const log = await http.log('/log');
  expect([log.length, log.slice(-6)]).toEqual([1e6, 'not ok']);
});
