// Runs before each unit test file. An attempt to start a process fails the file, even if the error is caught.
import childProcess from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { afterAll } from 'vitest';

let firstAttempt: Error | undefined;

function refuse(program: string): never {
  const remedy = 'Add the module through which it does so to `startProcesses` in test/rig/unit-tests.ts.';
  firstAttempt ??= new Error(`A unit test tried to start ${program}. ${remedy}`);
  throw firstAttempt;
}

for (const name of ['spawn', 'spawnSync', 'exec', 'execSync', 'execFile', 'execFileSync', 'fork']) {
  childProcess[name] = refuse;
}
syncBuiltinESMExports();

afterAll(() => {
  if (firstAttempt) throw firstAttempt;
});
