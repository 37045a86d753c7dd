import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { unitTests } from './test/rig/unit-tests.ts';

const unit = unitTests();
const onDemand = process.env.ON_DEMAND ? [] : ['test/soak/**', 'test/trials/**', 'test/releases/record.test.ts'];

export default defineConfig({
  test: {
    // Only a guard against hangs: tests start real programs, and none asserts on speed.
    testTimeout: 600_000,
    hookTimeout: 180_000,
    // Most tests wait on a child process, so one worker per core would leave cores idle. A percentage stops at 100.
    maxWorkers: Math.ceil(availableParallelism() * 1.5),
    projects: [
      // Loading the modules again for each file would take longer than the tests do.
      {
        extends: true,
        test: { name: 'unit', include: unit, isolate: false, setupFiles: ['test/rig/forbid-processes.ts'] },
      },
      {
        extends: true,
        test: {
          name: 'integration',
          include: ['test/**/*.test.ts'],
          exclude: [...unit, ...onDemand],
          globalSetup: ['test/rig/fresh-build.ts'],
        },
      },
    ],
  },
});
