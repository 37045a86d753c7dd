import { cargo } from './cargo.ts';
import { go } from './go.ts';
import { jest } from './jest.ts';
import { mocha } from './mocha.ts';
import { nodeSpec } from './node-spec.ts';
import { pytest } from './pytest.ts';
import { tap } from './tap.ts';
import type { TestRunner } from './test-runner.ts';
import { unittest } from './unittest.ts';
import { vitest } from './vitest.ts';

/** The runners whose output nightjar can read. To add one, write its file in this folder and list it here. */
export const testRunners: TestRunner[] = [tap, nodeSpec, vitest, jest, mocha, pytest, unittest, go, cargo];
