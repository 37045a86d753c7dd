import { test } from 'vitest';
import { firstNight } from '../rig/first-night.ts';
import { lacks } from '../rig/needs.ts';

test.for(['npm', 'pnpm', 'yarn', 'go', 'cargo', 'bundle', 'poetry', 'pip', 'uv', 'mvn', 'gradle'])(
  'a project for %s goes from init to a merge',
  async (program, context) => {
    if (lacks(program)) context.skip(`${program} is not installed`);
    await firstNight(program);
  },
);
