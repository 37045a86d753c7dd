// nvm and fnm change PATH when asked to, so nightjar's own PATH need not lead to the Node that the project names.
import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { realPaths } from '../lib/files.ts';
import { shellQuote } from '../lib/shell.ts';
import { pathsMatching } from './paths-matching.ts';
import { startOf } from './private-files.ts';

export const nodeVersionFiles = ['.nvmrc', '.node-version'];

const managers = [
  { folder: '.nvm', variable: 'NVM_DIR', bins: 'versions/node/v.+/bin' },
  { folder: '.local/share/fnm', variable: 'FNM_DIR', bins: 'node-versions/v.+/installation/bin' },
  { folder: '.local/share/mise', variable: 'MISE_DATA_DIR', bins: 'installs/node/[0-9.]+/bin' },
];

/** They build for the Node that runs them. */
const packageManagers = /^(corepack|npm|npx|pnpm|pnpx|yarn|yarnpkg)$/;

/** Under the private HOME. */
export const launchersFolder = '.nightjar-bin';

/** In bytes. */
const longestVersionFile = 4096;

function firstWordOf(path: string): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  // In a checkout it could be a link to anything.
  if (!stats?.isFile() || stats.size > longestVersionFile) return undefined;
  return /^\s*([^#\s]+)/m.exec(readFileSync(path, 'utf8'))?.[1];
}

/** The version, or its first numbers, and the file that names it. */
export function nodeNamedIn(folder: string): { file: string; version: string } | undefined {
  for (const file of nodeVersionFiles) {
    let word = firstWordOf(join(folder, file)) ?? '';
    // nvm keeps what such a name stands for, and `lts/*` stands for another name.
    for (let step = 0; step < 2 && /^lts\/([a-z]+|\*)$/i.test(word); step++)
      word = firstWordOf(join(process.env.NVM_DIR || join(homedir(), '.nvm'), 'alias', word.toLowerCase())) ?? '';
    const version = /^v?(\d+(?:\.\d+){0,2})(?:\.x)*$/.exec(word)?.[1];
    if (version) return { file, version };
  }
  return undefined;
}

export function isVersionOf(version: string, named: string): boolean {
  return `${version}.`.startsWith(`${named}.`);
}

/** The newest first. */
export function installedNodes(): { version: string; bin: string }[] {
  return managers
    .flatMap(({ folder, variable, bins }) => {
      const root = process.env[variable] || join(homedir(), folder);
      return pathsMatching(root, bins).map((path) => ({
        version: /[\d.]+/.exec(path)?.[0] ?? '',
        bin: join(root, path),
      }));
    })
    .sort((a, b) => b.version.localeCompare(a.version, 'en', { numeric: true }));
}

/** The folder to put first on PATH, unless PATH leads to such a Node already or none is installed. */
export function projectNodeBin(workspace: string, path: string[]): string | undefined {
  const named = nodeNamedIn(workspace);
  if (!named) return undefined;
  const fitting = installedNodes().filter(({ version }) => isVersionOf(version, named.version));
  const bins = realPaths(fitting.map(({ bin }) => bin));
  return bins.includes(dirname(firstOn(path, 'node') ?? '')) ? undefined : bins[0];
}

function firstOn(path: string[], name: string): string | undefined {
  return path.map((folder) => join(folder, name)).find(existsSync);
}

/** By name. A program that the user installed with npm, such as an agent's, may not run on the project's Node. */
export function launchersFor(path: string[], links: string[]): Record<string, string> {
  const node = firstOn(path, 'node');
  if (!node) return {};
  const programs = links
    .filter((link) => !packageManagers.test(basename(link)) && firstOn(path, basename(link)) === link)
    .filter((link) => realPaths([link]).some((real) => real.includes('/node_modules/') && runsOnNode(real)));
  return Object.fromEntries(
    programs.map((link) => [basename(link), `#!/bin/sh\nexec ${shellQuote(node)} ${shellQuote(link)} "$@"\n`]),
  );
}

function runsOnNode(program: string): boolean {
  return /^#!\/usr\/bin\/env (-S )?node\b/.test(startOf(program, 32));
}

export function placeLaunchers(launchers: Record<string, string>, home: string): void {
  for (const [name, text] of Object.entries(launchers)) {
    mkdirSync(join(home, launchersFolder), { recursive: true });
    writeFileSync(join(home, launchersFolder, name), text, { mode: 0o755, flag: 'wx' });
  }
}
