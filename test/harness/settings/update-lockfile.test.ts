import { expect, test } from 'vitest';
import { lockfileCommand } from '../../../harness/settings/update-lockfile.ts';

test.each([
  ['npm ci', 'npm install'],
  ['cd web && npm ci --ignore-scripts', 'cd web && npm install --ignore-scripts'],
  ['pnpm install --frozen-lockfile', 'pnpm install --no-frozen-lockfile'],
  ['yarn install --frozen-lockfile', 'yarn install'],
  ['yarn install --immutable --immutable-cache', 'yarn install --immutable-cache'],
  ['uv sync --locked --extra test && uv pip install pytest', 'uv sync --extra test && uv pip install pytest'],
  ['cargo fetch --locked', 'cargo fetch'],
  ['go mod download', 'go mod tidy'],
  [
    'cd app && ./gradlew -I ~/a.gradle --continue x',
    'cd app && ./gradlew --write-locks dependencies -I ~/a.gradle --continue x',
  ],
  ['npm install --no-package-lock', 'npm install --no-package-lock'],
  ['cargo fetch && cargo install --locked nextest', 'cargo fetch && cargo install --locked nextest'],
  [undefined, undefined],
])('with the setup %j, the lock file is updated by %j, unless the user says how', (setup, command) => {
  expect(lockfileCommand({ setup })).toBe(command);
  expect(lockfileCommand({ setup, update_lockfile: 'make lock' })).toBe('make lock');
});
