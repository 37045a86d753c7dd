// What a command asks of whichever run holds the repository, its own or another. A request is a file that its asker keeps
// locked, so it ends with that process and is never carried out by a later night.
import { randomUUID } from 'node:crypto';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, tryLock } from '../../workers/lib/files.ts';
import type { Repository } from '../project/repository.ts';

export type Request =
  { do: 'approve' } | { do: 'draft'; tasks: string[]; again: boolean } | { do: 'revert'; task: string; why?: string };

/** `refused` and `failed` are the messages of a Refusal and of any other error. */
export type Response<Result = unknown> = { result: Result } | { refused: string } | { failed: string };

export interface OpenRequest {
  path: string;
  request: Request;
}

function folderOf({ commonDir }: Repository): string {
  return join(commonDir, 'nightjar.requests');
}

function writeWhole(path: string, value: object): void {
  writeFileSync(`${path}.part`, JSON.stringify(value), { mode: 0o600 });
  renameSync(`${path}.part`, path);
}

export function post<Result>(
  repository: Repository,
  request: Request,
): { response(): Response<Result> | undefined; withdraw(): void } {
  const path = join(folderOf(repository), `${Date.now()}-${randomUUID()}.json`);
  mkdirSync(folderOf(repository), { recursive: true });
  const fd = openSync(`${path}.part`, 'w', 0o600);
  tryLock(fd);
  writeFileSync(fd, JSON.stringify(request));
  renameSync(`${path}.part`, path);
  return {
    response: () => (existsSync(`${path}.response`) ? JSON.parse(readFileSync(`${path}.response`, 'utf8')) : undefined),
    withdraw() {
      remove(path);
      closeSync(fd);
    },
  };
}

/** Those whose askers still wait, oldest first. The others are cleared away. */
export function openRequests(repository: Repository): OpenRequest[] {
  const paths = namesIn(folderOf(repository))
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => join(folderOf(repository), name));
  return paths.flatMap((path) => {
    const text = readIfLocked(path);
    if (text === undefined) remove(path);
    return text === undefined || existsSync(`${path}.response`) ? [] : { path, request: JSON.parse(text) as Request };
  });
}

export function respond({ path }: OpenRequest, response: Response): void {
  if (existsSync(path)) writeWhole(`${path}.response`, response);
}

function readIfLocked(path: string): string | undefined {
  let fd: number | undefined;
  try {
    fd = openSync(path, 'r+');
    return tryLock(fd) ? undefined : readFileSync(fd, 'utf8');
  } catch {
    // Its asker has just withdrawn it.
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function remove(path: string): void {
  for (const each of [path, `${path}.response`]) rmSync(each, { force: true });
}
