import { createRequire } from 'node:module';

/** The system keeps the lock until the file is closed or the process ends, however it ends, so it is never stale. */
export function tryLock(fd: number): boolean {
  // This release of the package ships no types.
  const native: { tryLock(fd: number): boolean } = createRequire(import.meta.url)('fs-native-extensions');
  return native.tryLock(fd);
}
