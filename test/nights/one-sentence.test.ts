import { test } from 'vitest';
import { fromOneSentence } from '../rig/one-sentence.ts';
import { needsPrograms } from '../rig/programs.ts';

// test/trials/one-sentence.test.ts has each language with each writer.
test('one sentence becomes a merged change with its tests, in Python with Claude Code', async (context) => {
  needsPrograms(context);
  await fromOneSentence('Python', 'claude');
});
