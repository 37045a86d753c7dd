// The demo, attempt by attempt. To show more, add a file to tasks/ and a row for each of its attempts.

import { manifestFile } from '../../workers/protocol/drafts.ts';
import type { Reason } from '../../workers/protocol/outcomes.ts';
import type { ScriptedAttempt, ScriptedNight } from './scripted-attempt.ts';
import type { ScriptedReply } from './scripted-model/script.ts';

const call = (name: string, input: Record<string, string>): ScriptedReply => ({ calls: [{ name, arguments: input }] });
const read = (path: string): ScriptedReply => call('read', { path });
const write = (path: string, content: string): ScriptedReply => call('write', { path, content });
const edit = (path: string, old: string, text: string): ScriptedReply => call('edit', { path, old, new: text });
const bash = (command: string): ScriptedReply => call('bash', { command });
const giveUp = (reason: string): ScriptedReply => call('give_up', { reason });
const done: ScriptedReply = { text: 'Done.' };

const merged = (rounds: number): ScriptedAttempt['logged'] => ({ outcome: 'merged', reason: 'passed', rounds });
const failed = (reason: Reason<'failed'>, rounds: number): ScriptedAttempt['logged'] => ({
  outcome: 'failed',
  reason,
  rounds,
});

const readingTime = `const wordsPerMinute = 200;

/** In whole minutes. */
export function readingTime(text) {
  const words = text.match(/\\S+/g) ?? [];
  return Math.round(words.length / wordsPerMinute);
}
`;

const fillerWords = '["a", "an", "and", "of", "the"]\n';

const shortSlugs = [
  write('data/filler-words.json', fillerWords),
  read('src/slugify.js'),
  edit(
    'src/slugify.js',
    '/** A title',
    `import { readFileSync } from 'node:fs';

const filler = JSON.parse(readFileSync(new URL('../data/filler-words.json', import.meta.url)));

/** A title`,
  ),
  edit('src/slugify.js', 'slugify(title)', 'slugify(title, { short = false } = {})'),
  edit('src/slugify.js', 'words.join', 'words.filter((word) => !(short && filler.includes(word))).join'),
  bash('node --test test/*.test.js'),
  done,
];

const bylineIn = (
  locale: string,
): string => `const dates = new Intl.DateTimeFormat('${locale}', { dateStyle: 'long', timeZone: 'UTC' });

/** The line under a post's title. */
export function byline({ section, date }) {
  return section + ', ' + dates.format(new Date(date));
}
`;

const contradiction = 'The spec asks for "March 9, 2026", but the test expects "9 March 2026".';

const excerptTest = (name: string, words: number, result: string): string => `import assert from 'node:assert/strict';
import test from 'node:test';
import { excerpt } from '../src/excerpt.js';

test('${name}', () => assert.equal(excerpt('Ten good soups', ${words}), '${result}'));
`;

const excerptCases = ['Two words of "Ten good soups" are "Ten good…"', 'A text that fits gets no "…"'];

const excerptManifest = (cases: string[]): string => `test: node --test test/excerpt.test.js
given: [test/excerpt.test.js]
hidden: { files: [test/excerpt-whole.test.js], test: node --test test/excerpt-whole.test.js }
cases: ${JSON.stringify(cases)}
`;

const excerpt = `/** The start of a post, for the feed. */
export function excerpt(text, words) {
  const all = text.split(' ');
  return all.length > words ? all.slice(0, words).join(' ') + '…' : text;
}
`;

const noComma = 'Leave out a comma before the dots.';
const commaCase = 'One word of "Soup, bread, wine" is "Soup…"';
const commaTest = "test('no comma before the dots', () => assert.equal(excerpt('Soup, bread, wine', 1), 'Soup…'));";

const firstNight: ScriptedAttempt[] = [
  {
    task: 'excerpt',
    drafting: [
      write('test/excerpt.test.js', excerptTest('a long text is cut', 2, 'Ten good…')),
      write('test/excerpt-whole.test.js', excerptTest('a text that fits stays whole', 3, 'Ten good soups')),
      write(manifestFile, excerptManifest(excerptCases)),
      done,
    ],
    replies: [write('src/excerpt.js', excerpt), done],
    logged: { outcome: 'proposed', reason: 'unapproved', rounds: 1 },
    evidence: { 'clean-run-1.log': 'a text that fits stays whole' },
    explanation:
      'One sentence, and no test. One agent writes the tests, and keeps some hidden. Another makes them pass. ' +
      'No person has read those tests, so the change waits.',
  },
  {
    task: 'slugify-accents',
    replies: [
      read('src/slugify.js'),
      edit('src/slugify.js', 'title.toLowerCase()', "title.normalize('NFD').replace(/\\p{M}/gu, '').toLowerCase()"),
      bash('node --test test/slugify-accents.test.js'),
      done,
    ],
    logged: merged(1),
    explanation: "A plain merge. The tests pass in the agent's workspace, and again in the clean run.",
  },
  {
    task: 'reading-time',
    replies: [write('src/reading-time.js', readingTime), done, edit('src/reading-time.js', '.round', '.ceil'), done],
    logged: merged(2),
    evidence: { 'prompt-2.md': 'a minute that is begun counts in full' },
    explanation:
      "A repair. The agent's first version fails the test. nightjar hands it the failing lines, and it fixes them.",
  },
  {
    task: 'short-slugs',
    replies: [
      ...shortSlugs,
      { text: 'The tests pass, so the file can stay.' },
      write('src/filler-words.json', fillerWords),
      edit('src/slugify.js', '../data/', './'),
      done,
    ],
    logged: merged(3),
    evidence: {
      'prompt-2.md': 'git ignores it',
      'clean-run-1.log': 'data/filler-words.json',
      'prompt-3.md': 'in a clean checkout',
    },
    explanation:
      'A false "done". Every test passes in the workspace, but the code reads data/filler-words.json, and git ' +
      'ignores data/. The agent is warned, and leaves it. The clean run has no such file and fails, so the agent moves it.',
  },
  {
    task: 'posts-as-objects',
    replies: [read('src/post.js'), edit('src/post.js', 'return [title, date]', 'return { title, date }'), done],
    laterSteps: [
      [read('src/feed.js'), edit('src/feed.js', '[title, date]', '{ title, date }'), done],
      [read('src/archive.js'), edit('src/archive.js', '[1]', '.date'), done],
    ],
    logged: merged(3),
    evidence: { 'step-2/prompt-1.md': 'the suite exited with 1', 'step-3/prompt-1.md': 'the suite exited with 1' },
    explanation:
      'A refactoring in three steps. The first breaks both callers, and the suite stays red until the third has ' +
      'fixed the last. Only then does it land, as one commit.',
  },
  {
    task: 'spell-out-dates',
    replies: [write('src/byline.js', bylineIn('en-US')), done, giveUp(contradiction)],
    logged: failed('gave_up', 2),
    evidence: { 'failure.txt': 'March 9, 2026' },
    explanation:
      'A mistake in the task. The agent does what the spec says, finds that the test disagrees, and gives up.',
  },
  {
    task: 'spell-out-dates',
    replies: [write('src/byline.js', bylineIn('en-US')), done, giveUp(contradiction)],
    logged: failed('gave_up', 2),
    explanation: 'The retry ends the same way. Two failures are the limit, so the task is set aside for you.',
  },
];

const secondNight: ScriptedAttempt[] = [
  {
    task: 'excerpt',
    drafting: [
      read('test/excerpt.test.js'),
      edit('test/excerpt.test.js', "test('a long", `${commaTest}\ntest('a long`),
      read(manifestFile),
      write(manifestFile, excerptManifest([...excerptCases, commaCase])),
      done,
    ],
    replies: [read('src/excerpt.js'), edit('src/excerpt.js', " + '…'", ".replace(/,$/, '') + '…'"), done],
    logged: { outcome: 'proposed', reason: 'unapproved', rounds: 1 },
    evidence: { 'reply-1.log': 'Soup,…', 'prompt-1.md': noComma, 'clean-run-1.log': 'no comma before the dots' },
    explanation:
      "The writer turns your reply into a case, which fails on last night's work. The agent goes on from that " +
      'work, and changes one line.',
  },
  {
    task: 'spell-out-dates',
    replies: [write('src/byline.js', bylineIn('en-GB')), bash('node --test test/spell-out-dates.test.js'), done],
    logged: merged(1),
    explanation: 'Spec and test now agree, and the task merges.',
  },
];

export const nights: ScriptedNight[] = [
  { title: 'The first night', attempts: firstNight, unmerged: { 'spell-out-dates': 'set_aside', excerpt: 'proposed' } },
  {
    before: [
      {
        task: 'excerpt',
        command: ['reply', 'excerpt', noComma],
        explanation: 'The excerpt is nearly right. You say what it lacks.',
      },
      {
        task: 'spell-out-dates',
        edit: { from: 'Write it month first, as "March 9, 2026".', to: 'Write it day first, as "9 March 2026".' },
        command: ['requeue', 'spell-out-dates'],
        explanation: 'For the dates, the test was right. You correct the spec, and queue the task again.',
      },
    ],
    title: 'The second night',
    attempts: secondNight,
    unmerged: { excerpt: 'proposed' },
  },
  {
    title: 'You approve the change',
    command: ['approve', 'excerpt'],
    attempts: [
      {
        task: 'excerpt',
        replies: [],
        logged: merged(0),
        explanation: 'It lands with its tests, through a clean run and with no agent.',
      },
    ],
    unmerged: {},
  },
];
