import { posix } from 'node:path';
import { isRecord } from '../../lib/json.ts';
import { parseIni, printIni } from './ini.ts';
import { type ManifestPlace, parsePackage, restorePackage } from './package-json.ts';
import { keysAt, ManifestEdit, type Table, valueAt } from './tables.ts';

/** `next` itself if nothing in it has to go back, a mix of the two, or undefined for the base's file whole. */
type Restorer = (base: string | undefined, next: string, place: ManifestPlace) => Promise<string | undefined>;

interface Format {
  parse(text: string): Table;
  print(table: Table): string;
}

const json = async (): Promise<Format> => ({
  parse: parsePackage,
  print: (table) => `${JSON.stringify(table, null, 2)}\n`,
});
const ini = async (): Promise<Format> => ({ parse: parseIni, print: printIni });
async function toml(): Promise<Format> {
  const { parse, stringify } = await import('smol-toml');
  // So that 1 and 1.0 stay apart.
  return {
    parse: (text) => parse(text, { integersAsBigInt: true }),
    print: (table) => stringify(table, { numbersAsFloat: true }),
  };
}

/** For a manifest that is data: the deciding keys go back and the others stay. */
function byKeys(format: () => Promise<Format>, restore: (draft: ManifestEdit, place: ManifestPlace) => void): Restorer {
  return async (base, next, place) => {
    const { parse, print } = await format();
    let draft: ManifestEdit;
    try {
      draft = new ManifestEdit(base === undefined ? {} : parse(base), parse(next));
    } catch {
      // A tool may accept what this parser does not, and find settings in it.
      return undefined;
    }
    restore(draft, place);
    return draft.touched ? print(draft.next) : next;
  };
}

/** For a manifest that is a program: it stays or goes back whole, by whether its `relevantText` changed. */
function byRelevantText(relevantText: (text: string) => string): Restorer {
  const squeezed = (text: string): string => relevantText(text).replace(/\s+/g, '');
  return async (base, next) => (squeezed(base ?? '') === squeezed(next) ? next : undefined);
}

const pyprojectKeys = `tool.pytest tool.coverage tool.tox tool.nox tool.hatch.envs tool.hatch.build.hooks tool.pdm.scripts
  tool.rye.scripts tool.poe tool.taskipy tool.pixi.tasks tool.uv.sources.pytest build-system.backend-path
  project.entry-points.pytest11 tool.poetry.plugins.pytest11 project.scripts.pytest tool.poetry.scripts.pytest`;

const cargoKeys = `test lib.test lib.doctest lib.harness package.autotests package.build workspace.default-members
  workspace.exclude profile.test profile.dev.debug-assertions profile.dev.overflow-checks`;

function restoreKeys(draft: ManifestEdit, keys: string): void {
  for (const key of keys.split(/\s+/)) draft.restore(key.split('.'));
}

function restoreCargo(draft: ManifestEdit, place: ManifestPlace): void {
  if (place === 'new package') {
    // Its own tests are left out, so its settings can spoil no others.
    restoreKeys(draft, 'test package.build');
    return;
  }
  restoreKeys(draft, cargoKeys);
  const lists = (keys: string[]): unknown[][] =>
    [draft.base, draft.next].map((table) => [valueAt(table, keys) ?? []].flat());

  const [oldMembers = [], members = []] = lists(['workspace', 'members']);
  const dropped = oldMembers.filter((member) => !members.includes(member));
  if (dropped.length > 0) draft.set(['workspace', 'members'], [...members, ...dropped]);

  const [oldPrograms = [], programs = []] = lists(['bin']);
  for (const program of programs.filter(isRecord)) {
    const entry = new ManifestEdit(
      oldPrograms.filter(isRecord).find(({ name }) => name === program.name) ?? {},
      program,
    );
    restoreKeys(entry, 'test harness');
    draft.touched ||= entry.touched;
  }
}

const testSection = /^(?:(?:tool:)?pytest|DEFAULT|aliases|(?:coverage|tox|testenv|pkgenv)(?::.*)?)$/;

function restoreIni(draft: ManifestEdit): void {
  const inEither = (keys: string[]): string[] => [...keysAt(draft.base, keys), ...keysAt(draft.next, keys)];
  draft.restore(['options.entry_points', 'pytest11']);
  for (const section of inEither([]).filter((name) => testSection.test(name))) {
    // Even an empty section makes pytest prefer this file to another.
    if (!section.startsWith('testenv')) draft.restore([section]);
    else for (const key of inEither([section])) if (key !== 'deps' && key !== 'extras') draft.restore([section, key]);
  }
}

const pomNoise = /<!--.*?-->|<(dependencies|dependencyManagement|version|description|[\w.-]+\.version)>.*?<\/\1>/gs;
const gradleNoise =
  /(?<=^|\bdependencies\s*\{)\s*(?:\/\/.*|version\s*=\s*["'][\w.-]+["']|\w*(?:implementation|api|compileOnly|runtimeOnly|annotationProcessor)[ (]+(?:(?:platform|project)\()?(?:["'][\w.:@+$-]+["']|libs\.[\w.]+)\)*)\s*(?=$|\})/gim;
const gradle = byRelevantText((text) => text.replace(gradleNoise, '').replace(/\bdependencies\s*\{\s*\}/g, ''));

/** Files that hold both what the product needs and how its tests run. */
const manifests = new Map<string, Restorer>([
  ['package.json', byKeys(json, restorePackage)],
  ['pyproject.toml', byKeys(toml, (draft) => restoreKeys(draft, pyprojectKeys))],
  ['cargo.toml', byKeys(toml, restoreCargo)],
  ['setup.cfg', byKeys(ini, restoreIni)],
  ['tox.ini', byKeys(ini, restoreIni)],
  [
    'setup.py',
    byRelevantText((text) => text.match(/(?:pytest11|cmdclass|test_suite|test_loader|\.pth\b)[^\]})]*/g)?.join() ?? ''),
  ],
  ['pom.xml', byRelevantText((text) => text.replace(pomNoise, ''))],
  ['build.gradle', gradle],
  ['build.gradle.kts', gradle],
  ['settings.gradle', gradle],
  ['settings.gradle.kts', gradle],
]);

const packageLintKeys = 'eslintConfig eslintIgnore prettier xo standard semistandard stylelint knip remarkConfig';
const pyprojectLintKeys = `tool.ruff tool.mypy tool.pylint tool.pyright tool.basedpyright tool.ty tool.flake8 tool.black
  tool.isort tool.bandit tool.codespell tool.pydocstyle tool.deptry tool.vulture tool.tox tool.poe tool.taskipy
  tool.hatch.envs tool.pdm.scripts tool.rye.scripts tool.pixi.tasks`;
const lintSection = /^(?:flake8|mypy|isort|pycodestyle|pydocstyle|pylint|codespell|testenv)\b/;

function restoreLintSections(draft: ManifestEdit): void {
  for (const section of [...keysAt(draft.base, []), ...keysAt(draft.next, [])])
    if (lintSection.test(section)) draft.restore([section]);
}

/** Where the parts that set a linter up are others than those for tests. */
const lintManifests = new Map<string, Restorer>([
  ['package.json', byKeys(json, (draft) => restoreKeys(draft, packageLintKeys))],
  ['pyproject.toml', byKeys(toml, (draft) => restoreKeys(draft, pyprojectLintKeys))],
  ['cargo.toml', byKeys(toml, (draft) => restoreKeys(draft, 'lints workspace.lints'))],
  ['setup.cfg', byKeys(ini, restoreLintSections)],
  ['tox.ini', byKeys(ini, restoreLintSections)],
]);

/** What is to be as the base has it. */
export type Settings = 'tests' | 'lint';

export function restorerOf(path: string, settings: Settings = 'tests'): Restorer | undefined {
  const name = posix.basename(path).toLowerCase();
  return (settings === 'lint' && lintManifests.get(name)) || manifests.get(name);
}
