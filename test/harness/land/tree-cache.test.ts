import { once } from 'node:events';
import { expect, test } from 'vitest';
import { TreeCache } from '../../../harness/land/tree-cache.ts';

test('a run of the base goes on for one attempt when the attempt that started it is aborted', async () => {
  const [cache, first, finished] = [new TreeCache(), new AbortController(), new AbortController()];
  const find = async (signal) => {
    await once(finished.signal, 'abort');
    signal.throwIfAborted();
    return 'green';
  };
  const started = cache.get('tree', first.signal, find);
  const joined = cache.get('tree', new AbortController().signal, () => Promise.reject(new Error('run twice')));
  first.abort(new Error('run_cost'));
  await expect(started).rejects.toThrow('run_cost');
  finished.abort();

  expect(await joined).toBe('green');
});

test('it is stopped when nobody waits for it, and the next to ask starts it again', async () => {
  const [cache, only] = [new TreeCache(), new AbortController()];
  const started = cache.get('tree', only.signal, (signal) => once(signal, 'abort').then(() => signal.throwIfAborted()));
  only.abort(new Error('stopped'));
  await expect(started).rejects.toThrow('stopped');

  expect(await cache.get('tree', new AbortController().signal, async () => 'green')).toBe('green');
});
