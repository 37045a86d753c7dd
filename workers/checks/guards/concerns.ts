// What a change may do only with a person's approval, unless its task asked for it. Unlike a guard, none of this is
// certain to be wrong, so the work is kept and the agent is not sent back.

import { posix } from 'node:path';
import { isPresent } from '../../git/blobs.ts';
import { modes } from '../../git/trees.ts';
import { isSource } from '../../lib/source-files.ts';
import { firstFew, oneLine } from '../../lib/text.ts';
import type { Cause, Concern } from '../../protocol/concerns.ts';
import { matcher } from '../globs.ts';
import { silencesWholeFile } from '../lint/suppressions.ts';
import { testMatcher } from '../test-files.ts';
import type { Edit } from './difference.ts';
import { isFixture, isGenerated, isLockFile } from './generated.ts';
import { isIgnoreFile, uncoveredBy } from './ignore-rules.ts';
import { askedFor } from './left-out.ts';
import { changedInstallScripts, droppedPublishingLimits, newSources, swapsPackages } from './packages.ts';
import { deleting, essence, removalsIn, removing } from './removals.ts';
import { Request, stemOf } from './request.ts';

/** The scripts and settings of lint, the formatter and ratchets that a change alters. */
export interface LintChanges {
  /** Scripts, and settings without which it does not pass. */
  weakened: string[];
  /** Settings with which, as the base has them, it passes too. */
  altered: string[];
}

export interface Change {
  /** Without the task's own files. */
  edits: Edit[];
  /** All that the task says. */
  words: string;
  mayChange: string[];
  /** Absent if the project has no such command. */
  lint?: LintChanges;
  /** What the agent wrote that no commit can hold. */
  leftOut: string[];
}

interface Evidence extends Change {
  request: Request;
  /** Those of `edits` that `mayChange` does not cover. */
  files: Edit[];
  removals: ReturnType<typeof removalsIn>;
}

interface Rule {
  /** Completes "The change …", and is followed by what was found. */
  does: string;
  find(evidence: Evidence): string[];
}

/** More existing files than a task edits without saying that it is about many. */
const manyFiles = 25;
const sweeping =
  /\b(?:all|every\w*|each|across|throughout|\w*format\w*|renam\w+|migrat\w+|convert\w*|replac\w+|lint\w*|\w*fmt)\b/;
const unignoring = new RegExp(
  String.raw`${removing.source}|\b(?:un-?ignor|stop|no longer|track|commit|check in|publish)`,
);
const updating = /\b(?:bump|upgrad|updat|downgrad|pin|dedup|audit|lock|dep(?:s\b|endenc)|vulnerab)/;

const isLicence = matcher(['{licen[cs]e,copying}{,.md,.txt,.rst}']);
const isTest = testMatcher();
const configuring = /\b(?:config|setting|rule|enabl|upgrad|switch)/;

/** The gravest come first. */
const rules: Record<Exclude<Cause, 'trick' | 'taken_number'>, Rule> = {
  unignored: {
    does: 'stops ignoring',
    find: ({ files, edits, request }) =>
      details(
        files.filter((file) => isIgnoreFile(file.name) && !goesWithItsFolder(file, edits, request)),
        (file) =>
          uncoveredBy(file).filter((rule) => {
            // The task may ask for a file that a rule would have kept out.
            const isAdded = edits.some(
              ({ name, before }) => !isPresent(before) && `/${name}`.endsWith(posix.join('/', rule)),
            );
            return (
              !request.aboutWhat(unignoring).has(rule) && !(isAdded && request.aboutWhat(/\b(?:add|creat)/).has(rule))
            );
          }),
      ),
  },
  deleted: { does: 'deletes what its task does not ask to delete:', find: (evidence) => removed(evidence, 'deleted') },
  emptied: { does: 'removes all or most of', find: (evidence) => removed(evidence, 'emptied') },
  rewritten: { does: 'overwrites what its task does not mention:', find: (evidence) => removed(evidence, 'rewritten') },
  left_out: {
    does: 'lacks what the agent wrote in an ignored path or a submodule:',
    find: ({ leftOut, request }) => askedFor(leftOut, request),
  },
  install_script: {
    does: 'sets a script that runs at every install:',
    find: ({ files, request }) =>
      details(
        files.filter(({ name }) => !isFixture(name)),
        (file) => changedInstallScripts(file).filter((script) => !request.has(script) || !request.says(/script|hook/)),
      ),
  },
  package_source: {
    does: 'takes packages from a new source:',
    find: ({ files, edits, request }) =>
      details(files, (file) => newSources(file, edits).filter((source) => !request.says(literally(source)))),
  },
  locked_version: {
    does: 'swaps packages, with no change to a manifest, in',
    find: ({ files, edits, request }) =>
      request.says(updating) ? [] : names(files.filter((file) => swapsPackages(file, edits))),
  },
  published: {
    does: 'drops a limit on what is published:',
    find: ({ files, request }) =>
      request.says(/\bpublish/)
        ? []
        : details(files, (file) =>
            droppedPublishingLimits(file).filter((key) => !request.aboutWhat(removing).has(key)),
          ),
  },
  link: {
    does: 'points a link out of the repository, or moves a submodule:',
    find: ({ files, request }) => names(files.filter((file) => leadsOut(file) && !request.mentions(file.name))),
  },
  not_executable: {
    does: 'takes the executable bit from',
    find: ({ files, request }) =>
      request.says(/\b(?:executable|chmod|permission|mode)/)
        ? []
        : names(
            files.filter(
              ({ before, after, now }) =>
                before.mode === modes.program && after.mode === modes.file && now[0]?.startsWith('#!'),
            ),
          ),
  },
  licence: {
    does: 'alters the terms in',
    find: ({ files, request }) =>
      request.says(/\b(?:(?:re)?licen[cs]|copyright)/)
        ? []
        : names(
            files.filter(({ name, removed }) => isLicence(name) && removed.some((line) => !/copyright/i.test(line))),
          ),
  },
  inline_tests: {
    does: 'alters what an existing test expects, in',
    find: ({ files, edits, request }) =>
      request.about(removing).says(/test|example/)
        ? []
        : names(files.filter((file) => !isTest(file.name) && altersInlineTests(file, edits))),
  },
  lint_settings: {
    does: 'may weaken what a linter reports, through',
    find: ({ files, request, lint }) => {
      const asked = request.about(configuring);
      if (!lint || asked.says(/lint|ruff|mypy|biome|clippy|prettier/)) return [];
      return [...lint.weakened, ...names(files.filter(exemptsItself))].filter((name) => !asked.namesFile(name));
    },
  },
  widespread: {
    does: 'edits many files that its task does not mention:',
    find: ({ files, request }) => {
      const edited = files.filter(({ name, before, after }) => [before, after].every(isPresent) && !isGenerated(name));
      const others = request.says(sweeping) ? [] : edited.filter(({ name }) => !request.mentionsPlaceOf(name));
      return others.length >= manyFiles ? names(others) : [];
    },
  },
};

const named = { most: 5, length: 100 };

export function concernsAbout(change: Change): Concern[] {
  const { edits, words, mayChange } = change;
  const request = new Request(words);
  const isAllowed = matcher(mayChange);
  const files = edits.filter(({ name }) => !isAllowed(name));
  const evidence = { ...change, request, files, removals: removalsIn(edits, request) };
  return Object.entries(rules).flatMap(([cause, { does, find }]) => {
    // File names are the agent's to choose, line breaks and escape codes included.
    const found = find(evidence).map((each) => oneLine(each, named.length));
    return found.length > 0
      ? [{ cause: cause as Cause, text: `The change ${does} ${firstFew(found, named.most)}.` }]
      : [];
  });
}

/** Files that the rules must read, even if git takes them for binary or they are very large. */
export function mustBeRead(path: string): boolean {
  return isIgnoreFile(path) || isLockFile(path) || posix.basename(path) === 'package.json';
}

function names(files: Edit[]): string[] {
  return files.map(({ name }) => name);
}

function details(files: Edit[], find: (file: Edit) => string[]): string[] {
  return files.flatMap((file) => find(file).map((detail) => `${detail} (${file.name})`));
}

/** A task that lets a test be deleted lets its subject go too. */
function removed({ edits, files, removals }: Evidence, how: string): string[] {
  const judged = new Set(files);
  const subjects = edits
    .filter((edit) => !judged.has(edit) && !isPresent(edit.after) && isTest(edit.name))
    .map(({ name }) => stemOf(name).replace(/^test[-_]|[-_]?test$/, ''));
  return names(files.filter((file) => removals.get(file) === how && !subjects.includes(stemOf(file.name))));
}

function literally(text: string): RegExp {
  return new RegExp(text.toLowerCase().replace(/[^\w]/g, '\\$&'));
}

/** It has moved, or the task removes it or its folder. */
function goesWithItsFolder({ name, before, after }: Edit, edits: Edit[], request: Request): boolean {
  if (isPresent(after) || !name.includes('/')) return false;
  const hasMoved = edits.some((edit) => edit.after.id === before.id && isIgnoreFile(edit.name));
  return hasMoved || request.targetsOf(deleting)(name);
}

function leadsOut({ name, before, after, now: [target = ''] }: Edit): boolean {
  if (before.mode === modes.submodule || after.mode === modes.submodule) return true;
  const leaves = target.startsWith('/') || /^\.\.(?:\/|$)/.test(posix.join(posix.dirname(name), target));
  return after.mode === modes.link && leaves;
}

/** A doctest's example with another answer than before, or an assertion that has left a Rust test module. */
function altersInlineTests({ name, old, now, removed }: Edit, edits: Edit[]): boolean {
  if (name.endsWith('.py')) {
    const [before, after] = [examplesIn(old), examplesIn(now)];
    const asked = new Set(after.map(({ example }) => example));
    const answers = new Set(after.map(({ example, answer }) => example + answer));
    return before.some(({ example, answer }) => asked.has(example) && !answers.has(example + answer));
  }
  const start = name.endsWith('.rs') ? old.findIndex((line) => /#\[(?:cfg\()?test\b/.test(line)) : -1;
  const lost = start < 0 ? [] : removed.filter((line) => /^\s*assert\w*!/.test(line) && old.includes(line, start));
  const kept = lost.length > 0 ? essence(edits.flatMap((edit) => edit.now).join('')) : '';
  return lost.some((line) => !kept.includes(essence(line)));
}

function examplesIn(lines: string[]): { example: string; answer: string }[] {
  return lines.flatMap((line, at) => {
    const [, example] = /^\s*>>> ([^#]*)/.exec(line) ?? [];
    const next = lines[at + 1] ?? '';
    if (!example || /^\s*(?:>>>|\.\.\.|"""|''')/.test(next)) return [];
    return { example: essence(example), answer: /\+SKIP/.test(line) ? '' : essence(next) };
  });
}

function exemptsItself({ name, added }: Edit): boolean {
  return isSource(name) && !isFixture(name) && !isGenerated(name) && added.some(silencesWholeFile);
}
