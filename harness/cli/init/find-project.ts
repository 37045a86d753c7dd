import { posix } from 'node:path';
import { shellWord } from '../../../workers/lib/shell.ts';
import { placeholderSuite } from '../../check/unfit-commands.ts';
import { imageFor } from './image.ts';
import type { Commands, ProjectFiles, ProjectKind } from './project-kind.ts';
import { kinds, node } from './projects.ts';

export interface FoundProject {
  /** Absent unless there is one project to go by. */
  kind?: ProjectKind;
  /** Empty for the repository's root. */
  folder: string;
  image: string;
  /** They run from the repository's root. */
  commands: Commands;
  /** What the user has to look at or fill in. */
  notes: string[];
}

interface Match {
  kind: ProjectKind;
  folder: string;
  commands: Commands;
}

const deepest = 2;
const sideFolder = /(^|\/)(\.[^/]*|docs?|examples?|samples?|tests?|fixtures|vendor|third[_-]party|node_modules)(\/|$)/;

/** The project at the root, or else the only one below it that has tests. */
export async function findProject(files: ProjectFiles): Promise<FoundProject> {
  const atRoot = await matchesIn(files, '');
  const hasTests = ({ commands }: Match): boolean => !commands.guessed;
  const below = atRoot.some(hasTests) ? [] : (await matchesBelow(files)).filter(hasTests);
  const tested = [...atRoot.filter(hasTests), ...below];
  const several = new Set(below.map(({ folder }) => folder)).size > 1;
  const chosen = several ? undefined : (tested[0] ?? atRoot[0]);
  const others = tested.filter((match) => match !== chosen);
  const listed = others
    .map(
      ({ kind, commands }) => `\n      ${kind.name}: ${commands.setup} && ${commands.suite.replace(/^cd \S+ && /, '')}`,
    )
    .join('');
  if (!chosen) {
    const why = several ? `The branch has several projects:${listed}` : 'No committed file says what they are.';
    const commands = { suite: placeholderSuite, test: './test-slugify.sh' };
    return {
      folder: '',
      image: await imageFor(node, [files]),
      commands,
      notes: [`Set \`suite\` and \`setup\` in nightjar.yaml. ${why}`],
    };
  }
  const { kind, folder, commands } = chosen;
  const notes = [
    ...(commands.notes ?? []),
    ...(commands.guessed ? [`No tests were found, so check that \`suite\` is right: ${commands.suite}`] : []),
    ...(others.length > 0 ? [`\`setup\` and \`suite\` leave these out. Add them if they have tests:${listed}`] : []),
  ];
  return { ...chosen, notes, image: await imageFor(kind, folder ? [files.inFolder(folder), files] : [files]) };
}

/** One for each language. */
async function matchesIn(all: ProjectFiles, folder: string): Promise<Match[]> {
  const files = folder ? all.inFolder(folder) : all;
  const found = new Map<string, Match>();
  for (const kind of kinds) {
    const { markerFiles, markerText, tool } = kind;
    const language = tool === 'bun' ? node.tool : tool;
    if (found.has(language)) continue;
    if (markerFiles.some(files.has) || markerText?.pattern.test(await files.read(markerText.file)))
      found.set(language, { kind, folder, commands: fromRoot(await kind.commands(files), folder) });
  }
  return [...found.values()];
}

async function matchesBelow(files: ProjectFiles): Promise<Match[]> {
  const markers = new Set(kinds.flatMap(({ markerFiles }) => markerFiles));
  const marked = files.paths
    .filter((path) => path.includes('/') && markers.has(posix.basename(path)))
    .map(posix.dirname);
  const folders = [...new Set(marked)].filter(
    (folder) => folder.split('/').length <= deepest && !sideFolder.test(folder),
  );
  const outermost = folders.filter((folder) => !folders.includes(posix.dirname(folder)));
  return (await Promise.all(outermost.map((folder) => matchesIn(files, folder)))).flat();
}

function fromRoot(commands: Commands, folder: string): Commands {
  if (!folder) return commands;
  const { setup, suite, test, cache } = commands;
  const inFolder = (command: string): string => `cd ${shellWord(folder)} && ${command}`;
  const moved = (paths: string[]): string[] =>
    paths.map((path) => (path.startsWith('~/') ? path : `${folder}/${path}`));
  return {
    ...commands,
    setup: setup && inFolder(setup),
    suite: inFolder(suite),
    test: inFolder(test),
    cache: cache && { paths: moved(cache.paths), key: moved(cache.key) },
  };
}
