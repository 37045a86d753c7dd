// The file tree that Docker and bubblewrap give a command, as data.
import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { Refusal } from '../lib/errors.ts';
import { isWithin, realPaths } from '../lib/files.ts';
import { Fault } from '../protocol/faults.ts';
import type { SandboxSpec } from '../protocol/specs.ts';
import type { BackendRequest } from './backend.ts';

export const inSandbox = { workspace: '/workspace', home: '/sandbox/home', tmp: '/tmp' };

export interface Bind {
  access: 'read' | 'write';
  source: string;
  target: string;
}

/** A masked mount covers its source with an empty folder or an unreadable file. */
export type Mount = Bind | { access: 'masked'; source: string; target: string };

export function readOnly(path: string, target: string = path): Bind {
  if (!existsSync(path)) throw new Fault('sandbox', `${path} cannot be shown in the sandbox: it does not exist.`);
  return { access: 'read', source: realpathSync.native(path), target: resolve(target) };
}

function underHome(path: string, home: string): string {
  return path === '~' || path.startsWith('~/') ? join(home, path.slice(1)) : path;
}

export function checkMounts(spec: SandboxSpec): void {
  const missing = spec.mounts.find((path) => !existsSync(underHome(path, homedir())));
  if (missing === undefined) return;
  throw new Refusal(`sandbox.mounts names ${missing}, which does not exist. Create it, or take it off the list.`);
}

/** Where the user's mounts are on the host, with links followed. */
export function mountedPaths(spec: SandboxSpec): string[] {
  return realPaths(spec.mounts.map((path) => underHome(path, homedir())));
}

export function userMounts(spec: SandboxSpec, privateHome: string): Bind[] {
  return outermostFirst(spec.mounts.map((path) => readOnly(underHome(path, homedir()), underHome(path, privateHome))));
}

function outermostFirst<M extends Mount>(mounts: M[]): M[] {
  return mounts.toSorted((a, b) => a.target.length - b.target.length);
}

/** Covers each of `masked` wherever a bind of a folder above it would show it. */
export function maskMounts(masked: string[], binds: Bind[]): Mount[] {
  const folders = realPaths(masked);
  return binds.flatMap(({ source, target }) => {
    const inside = folders.filter((path) => path !== source && isWithin(path, source));
    const outermost = inside.filter((path) => !inside.some((other) => other !== path && isWithin(path, other)));
    return outermost.map((path) => ({ access: 'masked', source: path, target: join(target, relative(source, path)) }));
  });
}

/** All mounts of one sandbox, in the order to make them. Of two at one place, the later wins. */
export function mountPlan(spec: SandboxSpec, maskedPaths: string[], request: BackendRequest, base: Mount[]): Mount[] {
  const own: Bind[] = [
    { access: request.beside ? 'read' : 'write', source: request.workspace, target: inSandbox.workspace },
    { access: 'write', source: request.home, target: inSandbox.home },
    { access: 'write', source: request.tmp, target: inSandbox.tmp },
  ];
  const named = [...userMounts(spec, inSandbox.home), ...request.readOnly.map((path) => readOnly(path))];
  // Nothing can be mounted on a link, such as a virtual environment's lib64, that the user's own mount shows.
  const isShownLink = ({ source, target }: Mount): boolean =>
    source !== target &&
    named.some((bind) => bind.target !== target && isWithin(target, bind.target) && bind.source === bind.target);
  const all = [
    ...base.filter((mount) => mount.access === 'masked' || !isShownLink(mount)),
    ...own,
    ...maskMounts(maskedPaths, named),
    ...named,
  ];
  const plan = outermostFirst([...new Map(all.map((mount) => [mount.target, mount])).values()]);
  for (const mount of plan) makeMountPoint(mount, own);
  return plan;
}

/** Docker would make these as root, and the user could not delete them. */
function makeMountPoint({ source, target }: Mount, own: Bind[]): void {
  const parent = own.find((bind) => bind.target !== target && isWithin(target, bind.target));
  if (!parent) return;
  const point = join(parent.source, relative(parent.target, target));
  const isFolder = statSync(source).isDirectory();
  mkdirSync(isFolder ? point : dirname(point), { recursive: true });
  if (!isFolder) writeFileSync(point, '', { flag: 'a' });
}
