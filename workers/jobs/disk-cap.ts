// Stops a job that is filling the disk, and gives the space back, before any other job or the log runs out of it.
import { statfsSync } from 'node:fs';
import { lstat, readdir, rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { mapLimit } from '../lib/concurrency.ts';
import { Fault, Halt } from '../protocol/faults.ts';
import type { DiskFilled } from '../protocol/problems.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** In bytes. With less, no attempt starts: it leaves room to finish what is under way, and to write the summary. */
export const diskFloor = 500e6;

/** In milliseconds. One process can write a gigabyte in a second. */
const pollInterval = 50;
const pathsNamed = 3;

export function freeSpace(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

interface Folders {
  /** All that the sandbox can write to lies in here. */
  dir: string;
  workspace: string;
}

/** A command ends in `oversized` once the disk is nearly full and this job has taken most of what was free. */
export function withDiskCap(sandbox: Sandbox, folders: Folders): Sandbox {
  const { dir } = folders;
  const began = Date.now();
  const atStart = freeSpace(dir);
  let threshold = atStart > diskFloor ? Math.min(2 * diskFloor, (atStart + diskFloor) / 2) : atStart / 2;

  async function isFilling(): Promise<boolean> {
    const free = freeSpace(dir);
    if (free >= threshold) return false;
    if (totalSize(await filesSince(dir, began)) > (atStart - free) / 2) return true;
    // Something else took the space. Listing the files is slow, so the next look waits until more has gone.
    threshold = free * 0.9;
    return false;
  }

  return {
    ...sandbox,
    async run(command) {
      const full = new AbortController();
      let looking: Promise<void> | undefined;
      const look = async (): Promise<void> => {
        if (!full.signal.aborted && (await isFilling().catch(() => false))) full.abort();
      };
      const timer = setInterval(() => {
        looking ??= look().finally(() => {
          looking = undefined;
        });
      }, pollInterval);
      const running = sandbox.run({ ...command, signal: AbortSignal.any([command.signal, full.signal]) });
      await Promise.allSettled([running]);
      clearInterval(timer);
      await looking;
      await look();
      if (full.signal.aborted) throw new Halt({ reason: 'oversized', problem: await reclaim(folders, began) });
      return running;
    },
  };
}

/** What the job wrote, if that is why it ended. */
export function diskFilledBy(error: unknown): DiskFilled | undefined {
  const problem = error instanceof Halt && 'problem' in error.outcome ? error.outcome.problem : undefined;
  return problem?.kind === 'disk_filled' ? problem : undefined;
}

/** For a command that no change has a part in: the disk is too small for the project. */
export function asDiskFault(error: unknown): never {
  const filled = diskFilledBy(error);
  if (!filled) throw error;
  throw new Fault(
    'disk',
    `With no change, the project wrote ${Math.round(filled.bytes / 1e6)} MB and nearly filled the disk.`,
  );
}

/** Deletes the largest files until nine tenths are back. Edits to source files are small, so they stay. */
async function reclaim({ dir, workspace }: Folders, since: number): Promise<DiskFilled> {
  const files = (await filesSince(dir, since)).sort((a, b) => b.size - a.size);
  const bytes = totalSize(files);
  const paths: string[] = [];
  let left = bytes;
  for (const { path, size } of files) {
    if (left <= bytes / 10) break;
    await rm(path, { force: true }).catch(() => undefined);
    left -= size;
    if (paths.length < pathsNamed) paths.push(relative(path.startsWith(workspace) ? workspace : dir, path));
  }
  return { kind: 'disk_filled', bytes, paths };
}

interface Written {
  path: string;
  size: number;
}

/** Links are not followed. A file may go while it is listed. */
async function filesSince(folder: string, since: number): Promise<Written[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const found = await mapLimit(entries, 4, async (entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesSince(path, since);
    const stats = await lstat(path).catch(() => undefined);
    return stats && stats.ctimeMs >= since ? [{ path, size: stats.blocks * 512 }] : [];
  });
  return found.flat();
}

function totalSize(files: Written[]): number {
  return files.reduce((total, { size }) => total + size, 0);
}
