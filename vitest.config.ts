import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: process.env.ON_DEMAND ? [] : ['test/soak/**', 'test/releases/record.test.ts'],
    // Only a guard against hangs: tests start real programs, and none asserts on speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    // Most tests wait on a child process, so one worker per core would leave cores idle. A percentage stops at 100.
    maxWorkers: Math.ceil(availableParallelism() * 1.5),
  },
});
