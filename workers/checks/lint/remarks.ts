import { isSource } from '../../lib/source-files.ts';
import { firstFew, oneLine } from '../../lib/text.ts';
import type { Edit } from '../guards/difference.ts';
import { isGenerated } from '../guards/generated.ts';
import { newSuppressions } from './suppressions.ts';

const named = { most: 5, length: 300 };

/** What a change that passes has done to what linters report. `settings` are the files of those that it alters. */
export function lintRemarks(settings: string[], edits: Edit[]): string[] {
  const suppressions = edits
    .filter(({ name }) => isSource(name) && !isGenerated(name))
    .flatMap((edit) => newSuppressions(edit).map((each) => `${each} (${edit.name})`));
  const remark = (lead: string, found: string[]): string[] =>
    found.length > 0 ? [`${lead} ${oneLine(firstFew(found, named.most), named.length)}.`] : [];
  return [
    ...remark('The change silences a linter with', suppressions),
    ...remark(
      "The change passes with the target's lint settings, but alters",
      // That file has a rule of its own.
      settings.filter((path) => !path.endsWith('.gitignore')),
    ),
  ];
}
