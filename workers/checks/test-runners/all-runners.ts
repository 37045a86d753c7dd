import { buildTools } from './build-tools.ts';
import { bun } from './bun.ts';
import { cargo } from './cargo.ts';
import { ctest } from './ctest.ts';
import { go, goJson } from './go.ts';
import { jest } from './jest.ts';
import { minitest } from './minitest.ts';
import { mocha } from './mocha.ts';
import { nodeSpec } from './node-spec.ts';
import { phpunit } from './phpunit.ts';
import { pytest } from './pytest.ts';
import { rspec } from './rspec.ts';
import { tap } from './tap.ts';
import type { TestRunner } from './test-runner.ts';
import { unittest } from './unittest.ts';
import { vitest } from './vitest.ts';

/** The runners whose output nightjar can read. To add one, write its file in this folder and list it here. */
export const testRunners: TestRunner[] = [
  ...[tap, nodeSpec, vitest, jest, mocha, bun, pytest, unittest, go, goJson, cargo, rspec, minitest, phpunit, ctest],
  buildTools,
];
