// Programs that a tool downloads into HOME and looks for there. A private HOME has none of them.
import { copyFileSync, existsSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathsMatching } from './paths-matching.ts';

interface Downloads {
  /** Under HOME. */
  folder: string;
  /** Variables that move it on the host, each with what follows its value. The first that is set wins. */
  movedBy?: Record<string, string>;
  /** What is shown of the user's own, as `pathsMatching` takes it. Profiles and settings may lie beside it. */
  programs?: string[];
  /** With a file of this kind nothing is shown, and the tool downloads its own. */
  unless?: string;
}

const downloads: Downloads[] = [
  {
    folder: '.local/share/uv/python',
    movedBy: { UV_PYTHON_INSTALL_DIR: '', XDG_DATA_HOME: 'uv/python' },
    // It passes over a version that is itself a link.
    programs: ['(cpython|pypy|graalpy)-.+/.+'],
  },
  {
    folder: '.cache/ms-playwright',
    movedBy: { PLAYWRIGHT_BROWSERS_PATH: '', XDG_CACHE_HOME: 'ms-playwright' },
    programs: ['(chromium|firefox|webkit|ffmpeg)[a-z_0-9.]*-[0-9]+/.+'],
  },
  { folder: '.cache/puppeteer', movedBy: { PUPPETEER_CACHE_DIR: '' }, programs: ['.+/linux.*-.+/.+'] },
  {
    folder: '.cache/node/corepack',
    movedBy: { COREPACK_HOME: '', XDG_CACHE_HOME: 'node/corepack' },
    programs: ['v1/npm|pnpm|yarn/.+', 'lastKnownGood.json'],
  },
  {
    folder: '.gradle/wrapper/dists',
    movedBy: { GRADLE_USER_HOME: 'wrapper/dists' },
    programs: ['.+/.+/.+[.]ok', '.+/.+/gradle-.+/lib'],
    // A company's own distribution needs these scripts, and they may hold a login.
    unless: '.+/.+/.+/init.d/.+[.]gradle.*',
  },
  ...['.local/share/pnpm/.tools', '.cache/Cypress', '.m2/wrapper/dists'].map((folder) => ({ folder })),
];

/** Globs for all of them. A cached `setup` does not run, and tests have no network to download them with. */
export const downloadGlobs = downloads.map(({ folder }) => `~/${folder}/[^.]*`);

/** Under HOME. What a package manager finds here it would otherwise download again, and it installs from no other copy. */
export const downloadFolders = [
  ...downloads.map(({ folder }) => folder),
  ...['.npm/_cacache', '.local/share/pnpm/store', '.cache/pnpm', '.cache/yarn', '.yarn/berry', '.bun/install/cache'],
  ...['.cache/pip', '.cache/uv', '.cache/pypoetry/cache', '.cache/pypoetry/artifacts', '.cache/composer'],
  ...['.cargo/registry', '.cargo/git', 'go/pkg/mod', '.cache/go-tools'],
  ...['.m2/repository', '.gradle/caches/modules-2'],
];

export interface Downloaded {
  source: string;
  /** Where its tool looks for it, under HOME. */
  place: string;
}

/** Those that the user has. */
export function findDownloaded(): Downloaded[] {
  return downloads.flatMap(({ folder, movedBy = {}, programs = [], unless }) => {
    const [moved] = Object.entries(movedBy).flatMap(([name, rest]) =>
      process.env[name]?.startsWith('/') ? join(process.env[name], rest) : [],
    );
    const root = moved ?? join(homedir(), folder);
    if (unless && pathsMatching(root, unless).length > 0) return [];
    const found = programs.flatMap((pattern) => pathsMatching(root, pattern));
    return found.map((path) => ({ source: join(root, path), place: join(folder, path) }));
  });
}

/** In bytes. A file up to this size is a tool's own record, which it may write again. */
const recordSize = 4096;

/** Into a HOME where no command has run. The folders around them are its own, so `setup` can add other versions. */
export function placeDownloaded(downloaded: Downloaded[], home: string): void {
  for (const { source, place } of downloaded) {
    const target = join(home, place);
    const stats = statSync(source, { throwIfNoEntry: false });
    if (!stats || existsSync(target)) continue;
    mkdirSync(dirname(target), { recursive: true });
    if (stats.isFile() && stats.size <= recordSize) copyFileSync(source, target);
    else symlinkSync(source, target);
  }
}
