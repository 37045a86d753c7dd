// The flaws of a draft that show in its text.

import { textsOf } from '../../git/blobs.ts';
import type { Git } from '../../git/git.ts';
import { readablePath } from '../../git/paths.ts';
import { entriesOf, type TreeEntry } from '../../git/trees.ts';
import { isSource } from '../../lib/source-files.ts';
import { dropsAnything } from '../test-edits.ts';
import { testMatcher } from '../test-files.ts';
import { type AddedCode, addedCode } from './added-code.ts';
import { clockPattern, datesNearToday } from './dates.ts';
import type { Flaw } from './flaws.ts';
import { searchedBy, sourceReadBy } from './source-reads.ts';
import { contentOf, isString, titleOf } from './syntax.ts';

interface DraftText {
  /** The commit that it was written on. */
  base: string;
  spec: string;
  commands: string[];
  /** Each at the path where it lands. */
  visible: TreeEntry[];
  hidden: TreeEntry[];
  /** What the writer passes on to the agent. */
  notes: string;
}

export async function flawInText(git: Git, draft: DraftText): Promise<Flaw | undefined> {
  const { base, spec, visible, hidden } = draft;
  const inBase = new Map((await entriesOf(git, base)).map(({ path, id }) => [path, id]));
  const ids = [...visible, ...hidden].flatMap(({ path, id }) => [id, inBase.get(path) ?? id]);
  const texts = await textsOf(git, ids);
  const textOf = (id = ''): string => texts.get(id) ?? '';
  const read = ({ path, id }: TreeEntry, earlier = inBase.get(path)): Promise<AddedCode> =>
    addedCode(readablePath(path), textOf(earlier), textOf(id));

  const shown = await Promise.all(visible.map((entry) => read(entry)));
  const unseen: AddedCode[] = [];
  for (const entry of hidden) {
    const path = readablePath(entry.path);
    const lesser = visible.find((each) => each.path === entry.path)?.id;
    if (lesser && (await dropsAnything(path, textOf(lesser), textOf(entry.id))))
      return { flaw: 'not_fuller', names: [`the hidden version of ${path}`] };
    unseen.push(await read(entry, lesser));
  }

  const code = [...shown, ...unseen].filter(({ path }) => isSource(path));
  const project = { all: new Set([...inBase.keys()].map(readablePath)), isTest: testMatcher() };
  const sources = [
    ...draft.commands.flatMap((command) => searchedBy(command, project)),
    ...code.flatMap((each) => sourceReadBy(each, project)),
  ];
  if (sources.length > 0) return { flaw: 'reads_source', names: [...new Set(sources)] };

  const dates = code.flatMap((each) => datesNearToday(each, spec, Date.now()));
  const readsClock = async (): Promise<boolean> =>
    /\b(?:now|today|current|expir\w*|overdue|future|past|ago)\b/i.test(spec) ||
    (await git.succeeds(['grep', '-qE', '-e', clockPattern, base]));
  if (dates.length > 0 && (await readsClock())) return { flaw: 'depends_on_date', names: [...new Set(dates)] };

  const known = [spec, ...shown.map(({ text }) => text)].join('\n');
  const given: string[] = [];
  for (const input of new Set(unseen.flatMap(inputsOf)))
    if (
      isQuoted(input, draft.notes) &&
      !known.includes(input) &&
      !(await git.succeeds(['grep', '-qF', '-e', input, base]))
    )
      given.push(input);
  return given.length > 0 ? { flaw: 'shows_hidden', names: given } : undefined;
}

/** The strings and long numbers of the added cases, but for their titles. */
function inputsOf({ addedNodes }: AddedCode): string[] {
  const titles = new Set(addedNodes.map(titleOf));
  return addedNodes
    .flatMap((node) => (isString(node) ? contentOf(node) : /^\d+$/.test(node.text) ? node.text : []))
    .filter((text) => text.trim().length > 2 && !titles.has(text));
}

/** A plain word may stand in a sentence by chance, so it counts only between quotes. */
function isQuoted(input: string, notes: string): boolean {
  return /^[a-z ]+$/i.test(input)
    ? [...`'"\``].some((mark) => notes.includes(mark + input + mark))
    : notes.includes(input);
}
