import { test } from 'vitest';
import { firstNight } from '../rig/first-night.ts';
import { lacks, needs } from '../rig/needs.ts';

// The others are in test/trials/stacks.test.ts.
test.for(['bun', 'rspec', 'composer', 'cmake'])(
  'a project for %s goes from init to a merge',
  async (program, context) => {
    needs(context, 'bubblewrap');
    if (lacks(program)) context.skip(`${program} is not installed`);
    await firstNight(program);
  },
);
