// What the manual points at is there: commands and flags, pages and headings, files and npm scripts.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, normalize } from 'node:path';
import { parse } from 'shell-quote';
import { expect, test } from 'vitest';
import { commandLine } from '../../harness/cli/command-line.ts';
import { blocks, commandsOf, pages, readPage, root, spans } from './pages.ts';

const commandNames = commandLine().commands.map((command) => command.name());
const shellCommands = pages.flatMap((page) => commandsOf(page).map((text) => ({ page: page.path, text })));
const code = [...spans(), ...shellCommands];

/** What the real parser says against a phrase, in which `<task>`, `[task…]` and `…` stand for any word. */
async function objectionTo(phrase: string): Promise<string | undefined> {
  const filled = phrase.replace(/<[\w-]+…?>|\[[a-z]+…?\]|…/g, 'word').replace(/[[\]]/g, '');
  const parsed = parse(filled);
  const end = parsed.findIndex((word) => typeof word !== 'string');
  const words = end < 0 ? parsed : parsed.slice(0, end);
  const program = commandLine();
  for (const command of [program, ...program.commands])
    command.exitOverride().configureOutput({ writeOut: () => {}, writeErr: () => {} });
  for (const command of program.commands) command.action(() => {});
  try {
    await program.parseAsync(words, { from: 'user' });
    return undefined;
  } catch ({ exitCode, code, message }) {
    // Running text may name a command, or a flag of one, and leave out what it takes.
    const onlyNames = words.slice(1).every((word) => word.startsWith('--'));
    return exitCode === 0 || (onlyNames && /missingArgument/i.test(code)) ? undefined : message;
  }
}

test('the parser takes every command that is quoted, in the text or in sample output', async () => {
  const inText = spans().flatMap(({ page, text }) => {
    const [, named, bare] = /^(?:nightjar ([a-z-].*)|(\w+ [-<[].*))$/.exec(text) ?? [];
    return named || commandNames.includes(bare?.split(' ')[0]) ? [{ page, phrase: named ?? bare }] : [];
  });
  const inOutput = blocks().flatMap(({ page, text }) =>
    [...text.matchAll(/(?:^|: |\$ | {2})nightjar ([a-z-].*?)\.?(?: {2}|$)/gm)].map(([, phrase]) => ({ page, phrase })),
  );
  const refused = [];
  for (const { page, phrase } of [...inText, ...inOutput]) {
    const objection = await objectionTo(phrase);
    if (objection) refused.push(`${page}: ${phrase}: ${objection}`);
  }
  expect(inText).not.toEqual([]);
  expect(refused).toEqual([]);
});

test('every command and flag is in the manual', () => {
  const words = new Set(code.flatMap(({ text }) => text.split(/[\s[\]]/)));
  const offered = commandLine().commands.flatMap((command) => [
    command.name(),
    ...command.options.filter(({ hidden }) => !hidden).map(({ long }) => long),
  ]);
  expect(offered.filter((word) => !words.has(word))).toEqual([]);
});

/** As GitHub makes them. */
function anchorsOf(path: string): string[] {
  const headings = readPage(path).tokens.filter(({ type }) => type === 'heading');
  return headings.map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

test('every relative link leads to a file, and to a heading in it', () => {
  const links = pages.flatMap(({ path, tokens }) =>
    tokens
      .filter(({ type, href }) => /^(link|image)$/.test(type) && !/^\w+:/.test(href))
      .map(({ href }) => [path, href]),
  );
  const broken = links.filter(([page, href]) => {
    const [file, anchor] = href.split('#');
    const target = file ? normalize(join(dirname(page), file)) : page;
    return !existsSync(join(root, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(links).not.toEqual([]);
  expect(broken).toEqual([]);
});

/** Examples name the files of a user's project too. Only these are in a folder that nightjar has. */
const usersFiles = ['scripts/test.sh'];
const ownPath =
  /(?<![\w./~-])(?:dist\/(?=harness|workers|scripts))?((?:harness|workers|scripts|docker|docs|\.ci|test\/(?:docs|harness|nights|releases|rig|soak|workers))\/[\w./-]*)/g;

test("every path in nightjar's own source that is named exists", () => {
  const named = code.flatMap(({ page, text }) =>
    [...text.matchAll(ownPath)].map(([whole, path]) => [page, whole === path ? path : path.replace(/\.js$/, '.ts')]),
  );
  expect(named).not.toEqual([]);
  // vitest takes the start of a name for all the tests that share it.
  const isFilter = (path: string): boolean =>
    /^test\/[^.]+$/.test(path) &&
    readdirSync(join(root, dirname(path))).some((name) => name.startsWith(`${basename(path)}-`));
  const isThere = (path: string): boolean =>
    existsSync(join(root, path)) || isFilter(path) || usersFiles.includes(path);
  expect(named.filter(([, path]) => !isThere(path))).toEqual([]);
});

test('so does every source file that is named without its folder', () => {
  const sources = ['harness', 'workers', 'scripts', 'test'].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((path) => basename(path)),
  );
  const named = spans().filter(({ page, text }) => page === 'CONTRIBUTING.md' && /^[\w.-]+\.ts$/.test(text));
  expect(named.filter(({ text }) => !sources.includes(text))).toEqual([]);
});

test('every npm script that is named exists', () => {
  const { scripts } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const ours = [...shellCommands, ...spans().filter(({ page }) => /^README|^CONTRIBUTING/.test(page))];
  const named = ours.flatMap(({ text }) => /^npm run ([\w:-]+)/.exec(text)?.[1] ?? []);
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
});
