import { posix } from 'node:path';
import type { RunStep } from '../../ci/steps.ts';
import type { ProjectFiles } from '../../project/project-files.ts';
import { languages } from './languages.ts';
import type { Commands, Language, ProjectKind } from './project-kind.ts';
import { kinds } from './projects.ts';

export interface FoundProject {
  kind: ProjectKind;
  /** Empty for the repository's root. */
  folder: string;
  commands: Commands;
}

const deepest = 2;
const sideFolder =
  /(^|\/)([._][^/]*|docs?|website|examples?|samples?|demos?|bench\w*|fuzz|tests?|testdata|e2e|fixtures|templates?|playgrounds?|vendor|third[_-]party|node_modules)(\/|$)/;

const isWithin = (folder: string, outer: string): boolean => !outer || `${folder}/`.startsWith(`${outer}/`);

/** Every project of the repository. The main one comes first: of those with tests, the outermost, and then the largest. */
export async function findProjects(files: ProjectFiles, steps: RunStep[]): Promise<FoundProject[]> {
  const markers = new Set(kinds.flatMap(({ markerFiles }) => markerFiles));
  const marked = files.paths.filter((path) => path.includes('/') && markers.has(posix.basename(path)));
  const inCi = (folder: string): boolean => steps.some((step) => step.folder === folder && step.role !== 'setup');
  const below = [...new Set(marked.map(posix.dirname))]
    .filter((folder) => inCi(folder) || (folder.split('/').length <= deepest && !sideFolder.test(folder)))
    .sort();

  const found: FoundProject[] = [];
  for (const folder of ['', ...below]) {
    const own = folder ? files.inFolder(folder) : files;
    for (const kind of kinds) {
      const { language, markerFiles, markerText } = kind;
      const around = found.filter((each) => each.kind.language === language && isWithin(folder, each.folder));
      if (around.some((each) => each.folder === folder)) continue;
      if (around.some(({ commands }) => !commands.guessed) && !language.standsAlone.some(own.has)) continue;
      if (markerFiles.some(own.has) || markerText?.pattern.test(await own.read(markerText.file)))
        found.push({ kind, folder, commands: await kind.commands(own) });
    }
  }
  const size = ({ kind, folder }: FoundProject): number =>
    files.paths.filter((path) => isWithin(path, folder) && kind.language.sources.test(path)).length;
  const lacksTests = (project: FoundProject): number =>
    Number(
      !!project.commands.guessed && !steps.some((step) => step.role === 'test' && ownerOf(step, found) === project),
    );
  return found.toSorted(
    (a, b) => lacksTests(a) - lacksTests(b) || Number(!!a.folder) - Number(!!b.folder) || size(b) - size(a),
  );
}

/** The nearest project of the step's language, or else of any. */
export function ownerOf(step: RunStep, projects: FoundProject[]): FoundProject | undefined {
  const spoken = (text = ''): Language[] => Object.values(languages).filter(({ programs }) => programs.test(text));
  const [language] = [...spoken(step.command.replace(/^(\w+=\S* )*/, '').split(' ')[0]), ...spoken(step.tool)];
  const alike = projects.filter(({ kind }) => kind.language === language);
  const nearest = (among: FoundProject[]): FoundProject | undefined =>
    among.filter(({ folder }) => isWithin(step.folder, folder)).sort((a, b) => b.folder.length - a.folder.length)[0];
  const named = alike.find(({ folder }) => folder && step.command.includes(folder));
  return named ?? nearest(alike) ?? alike[0] ?? nearest(projects);
}
