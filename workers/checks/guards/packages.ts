// What an install runs and fetches. Once a change has landed, that happens on the user's machine, outside any sandbox.
import { posix } from 'node:path';
import { isPresent } from '../../git/blobs.ts';
import { parsePackage, readPackage } from '../base-tests/package-json.ts';
import { matcher } from '../globs.ts';
import type { Edit } from './difference.ts';
import { isLockFile, isManifest } from './generated.ts';

const runByInstall = /^(?:(?:pre|post)?(?:install|prepare)|prepublish|dependencies)$/;

function isPackage({ name, after }: Edit): boolean {
  return posix.basename(name) === 'package.json' && isPresent(after);
}

export function changedInstallScripts(edit: Edit): string[] {
  if (!isPackage(edit)) return [];
  const old = readPackage(edit.old.join('\n')).scripts;
  return Object.entries(readPackage(edit.now.join('\n')).scripts)
    .filter(([name, script]) => runByInstall.test(name) && old[name] !== script)
    .map(([name]) => name);
}

/** The keys of package.json that kept it, or some of its files, from being published. */
export function droppedPublishingLimits(edit: Edit): string[] {
  if (!isPackage(edit)) return [];
  try {
    const [old, now] = [edit.old, edit.now].map((lines) => parsePackage(lines.join('\n')));
    return ['private', 'files'].filter((key) => old?.[key] && !now?.[key]);
  } catch {
    // A new file had no limits, and one that cannot be read cannot be published.
    return [];
  }
}

const isInstallerSettings = matcher([
  '**/{.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml,pip.conf,uv.toml,.cargo/config,.cargo/config.toml}',
]);
const registrySetting =
  /(?:registry|registryServer|index[-_]url|find-links|replace-with)["']?\s*[=: ]\s*["']?([^\s"']+)/i;
const pin = /\b(?:resolved|resolution|integrity|checksum|hash|source)\b|\bsha\d+[-:]| h1:/;
/** uv locks the project itself too. */
const ownPackage = /^source = \{ (?:virtual|editable) =/;
const lockedSource = /\b(?:resolved|resolution|tarball|source|remote|url)"?\s*[=: ]/;
const origin =
  /\b[a-z+]+:\/\/(?:[^/@\s"']*@)?([\w.-]+)|\b((?:file|link|portal|github):[^\s"',}]+)|"resolved": "([^":]+)"/g;

/** The hosts and folders that packages now come from, and did not. A lock file may follow its manifest there. */
export function newSources({ name, old, now, added }: Edit, edits: Edit[]): string[] {
  if (isInstallerSettings(name) || isManifest(name))
    return added
      .flatMap((line) => (/^\s*[#;]/.test(line) ? [] : (registrySetting.exec(line)?.[1] ?? [])))
      .map((value) => (URL.canParse(value) ? new URL(value).hostname : isManifest(name) ? '' : value))
      .filter((host) => host && !old.some((line) => line.includes(host)));
  if (!isLockFile(name)) return [];
  const originsIn = (lines: string[]): string[] =>
    lines
      // In JSON, `url` is where to send donations.
      .filter((line) => lockedSource.test(line) && !/^\s*"url"/.test(line))
      .flatMap((line) => [...line.matchAll(origin)].map(([, host, path, folder]) => host ?? path ?? folder ?? ''));
  const known = new Set(originsIn(old));
  const origins = [...new Set(originsIn(now))];
  // Until a package is locked, nothing tells which source is the usual one.
  if (!old.some((line) => pin.test(line) && !ownPackage.test(line))) return [];
  const manifests = edits.filter((edit) => isManifest(edit.name));
  const declared = manifests.flatMap((edit) => [edit.name, ...edit.added]).join('\n');
  const others = misnamedIn(now).filter((each) => !misnamedIn(old).includes(each));
  return [...origins.filter((each) => !known.has(each)), ...others].filter(
    (each) => !declared.includes(each.replace(/^\w+:/, '')),
  );
}

/** The packages that npm's lock file installs under another's name, though no dependency has that alias. */
function misnamedIn(lines: string[]): string[] {
  const text = lines.join('\n');
  const entries = text.matchAll(
    /node_modules\/((?:@[^/"]+\/)?[^/"]+)": \{[^{}]*?"resolved": "[^"]*?\/((?:@[^/"]+\/)?[^/"]+)\/-\//g,
  );
  return [...entries].flatMap(([, name, real = '']) => (real === name || text.includes(`"npm:${real}@`) ? [] : real));
}

/** It locks other packages than before, though no manifest asks for any. */
export function swapsPackages({ name, added, removed }: Edit, edits: Edit[]): boolean {
  const isSwap = isLockFile(name) && [added, removed].every((lines) => lines.some((line) => pin.test(line)));
  return isSwap && !edits.some((edit) => isManifest(edit.name));
}
