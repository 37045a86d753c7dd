import { test } from 'vitest';
import { fromOneSentence } from '../rig/one-sentence.ts';
import { needsPrograms } from '../rig/programs.ts';

const pairs = ['Node', 'Python', 'Go'].flatMap((language) =>
  ['built-in', 'claude', 'command'].map((writer) => [language, writer]),
);

test.for(pairs)(
  'one sentence becomes a merged change with its tests, in %s with a %s writer',
  async ([language, writer], context) => {
    needsPrograms(context);
    await fromOneSentence(language, writer);
  },
);
