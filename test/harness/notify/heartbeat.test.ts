import { expect, test } from 'vitest';
import { pingHeartbeat } from '../../../harness/notify/http.ts';
import { startListener } from './listener.ts';

test('only a night that is done pings the bare URL', async () => {
  const monitor = await startListener();
  expect(await pingHeartbeat(`${monitor.url}/`, 'start')).toBeUndefined();
  expect(await pingHeartbeat(`${monitor.url}?create=1`, 'fail')).toBeUndefined();
  expect(await pingHeartbeat(monitor.url, 'done')).toBeUndefined();
  expect(monitor.requests.map(({ path }) => path)).toEqual(['/s3cret/start', '/s3cret/fail?create=1', '/s3cret']);
});

test('a monitor need not know start and fail, but must know the bare URL', async () => {
  const monitor = await startListener();
  monitor.status = 404;
  expect(await pingHeartbeat(monitor.url, 'start')).toBeUndefined();
  expect(await pingHeartbeat(monitor.url, 'done')).toBe('The heartbeat monitor answered with HTTP 404.');
  expect(await pingHeartbeat('s3cret', 'done')).not.toContain('s3cret');
});
