// What the reviewer is shown without asking: the diff, and the tests that it could have been fitted to.
import { posix } from 'node:path';
import { firstFew } from '../../lib/text.ts';
import { windowOf } from '../../models/prices.ts';
import type { ReviewRequest } from './request.ts';

/** In characters. At three to a token, a bundle also keeps within a third of the model's window. */
const largestBundle = 120_000;
/** Less of a file's diff than this is little more than its header. */
const leastShare = 1000;
/** Lines around each change: most of a function where there is room, and git's usual where there is not. */
const contextLines = { wide: 40, narrow: 3 };
/** git calls a larger file binary, without reading it. */
const largestFile = 1_000_000;
/** More would swamp the sentence. */
const mostNames = 10;
const cutMark = '[The rest of the diff of this file is cut.]\n';

export interface Bundle {
  diff: string;
  /** The files that the task's test command names. */
  tests: { path: string; text: string }[];
  /** A sentence on what is missing from `diff`. */
  partial?: string;
}

interface Section {
  path: string;
  text: string;
}

/** `blobs` holds the id of each file of the work, by path. */
export async function bundleOf(request: ReviewRequest, blobs: Map<string, string>): Promise<Bundle> {
  const room = Math.min(largestBundle, await windowOf(request.reviewer));
  let sections = await sectionsOf(request, contextLines.wide);
  if (joined(sections).length > room) sections = await sectionsOf(request, contextLines.narrow);
  const shown = fit(sections, room);
  const diff = joined(shown);

  const cut = sections.filter(({ text }, index) => shown[index]?.text !== text);
  const opaque = sections.filter(({ text }) => text.includes('\nBinary files '));
  const gaps = [
    ...(cut.length ? [`the diff of ${names(cut)} was cut to fit ${room} characters`] : []),
    ...(opaque.length ? [`it leaves out the binary or very large ${names(opaque)}`] : []),
  ];
  const partial = gaps.length ? `The reviewer was shown only part of the change: ${gaps.join(', and ')}.` : undefined;
  return { diff, partial, tests: await namedTests(request, blobs, room - diff.length) };
}

async function sectionsOf({ stores, from, to, redact }: ReviewRequest, context: number): Promise<Section[]> {
  const git = stores.private.with({ config: ['core.quotePath=false', `core.bigFileThreshold=${largestFile}`] });
  const { stdout } = await git.run(['diff-tree', '-r', '--patch', '--no-renames', `--unified=${context}`, from, to]);
  // Before anything is cut, which could leave half a secret.
  const texts = redact(stdout.toString()).split(/(?<=\n)(?=diff --git )/);
  return texts.map((text) => ({ path: /^diff --git "?a\/([^\n]*?)"? "?b\/\1"?\n/.exec(text)?.[1] ?? 'a file', text }));
}

/** Each file gets an equal share and passes on what it does not need, so a lock file cannot crowd out the code. */
function fit(sections: Section[], room: number): Section[] {
  const shown = sections.map((section) => ({ ...section }));
  let left = room;
  for (const [index, section] of shown.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const share = Math.min(left, Math.max(leastShare, left / (shown.length - index)));
    if (section.text.length > share) section.text = share < leastShare ? '' : opening(section.text, share);
    left -= section.text.length;
  }
  return shown;
}

function opening(text: string, room: number): string {
  return text.slice(0, text.lastIndexOf('\n', room - cutMark.length - 1) + 1) + cutMark;
}

/** Whole files only. The reviewer can read one that does not fit. */
async function namedTests(request: ReviewRequest, blobs: Map<string, string>, room: number): Promise<Section[]> {
  const words = (request.task.test ?? '').split(/[\s"':;&|()]+/).map((word) => posix.normalize(word));
  const tests: Section[] = [];
  for (const path of new Set(words)) {
    const blob = blobs.get(path);
    if (!blob) continue;
    const text = request.redact(await request.stores.private.text(['cat-file', 'blob', blob]));
    if (joined(tests).length + text.length <= room) tests.push({ path, text });
  }
  return tests;
}

function joined(sections: Section[]): string {
  return sections.map(({ text }) => text).join('');
}

function names(sections: Section[]): string {
  const paths = sections.map(({ path }) => path);
  return firstFew(paths, mostNames);
}
