import { expect, test } from 'vitest';
import { registryRequests } from '../../../workers/jobs/registries.ts';

test.each([
  ['npm ci && npm run build', ['{ npm view']],
  ['cd web && FOO=1 corepack pnpm install', ['cd web && { npm_config_fetch_retries=0 corepack pnpm store add']],
  [
    'uv sync --locked; cd server && go mod download',
    ['{ uv pip install', 'cd server && { cd "$(mktemp -d)" && go mod'],
  ],
  ['(cd web && bun install) && (cd app && npm ci)', ['cd web && { bun add', 'cd app && { npm view']],
  ['./gradlew --no-daemon testClasses', ['./gradlew --no-daemon -q -I']],
  ['make deps && echo npm && constructor && gopher', []],
])('the setup %j leads to asking %j', (setup, requests) => {
  expect(registryRequests(setup)).toEqual(requests.map((text) => expect.stringContaining(text)));
  for (const request of registryRequests(setup)) expect(request).not.toMatch(/^cd \w+ && cd /);
});
