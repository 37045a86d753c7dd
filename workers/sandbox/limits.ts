// The limits on a sandbox's memory and processes. Docker keeps them by cgroups. An ordinary user may have none, and a
// limit on address space would stop Node, Go and the JVM from starting, so under bubblewrap nightjar watches instead.

import { readdirSync, statfsSync } from 'node:fs';
import { release, totalmem } from 'node:os';
import { type ProcessTree, pidsOf, readProc, signalAll } from './processes.ts';

/** Threads count too. Room for a parallel build, but not for a fork bomb. */
export const mostProcesses = 4096;

/** In milliseconds. A command can pass its limit by what it allocates in this time. */
const interval = 100;

/** In bytes, where `sandbox.memory` is not set. */
export function defaultMemory(total = Math.min(totalmem(), process.constrainedMemory() || Infinity)): number {
  return Math.floor(total / 2);
}

/**
 * For the shell around a command. If the whole machine runs out, the kernel ends these processes first. `ulimit` does not
 * bind root, and before Linux 5.14 it would count the user's processes outside the sandbox too. dash calls it `-p`.
 */
export const kernelLimits = [
  'echo 1000 >/proc/self/oom_score_adj',
  ...(release().localeCompare('5.14', 'en', { numeric: true }) < 0
    ? []
    : [`ulimit -u ${mostProcesses} || ulimit -p ${mostProcesses}`]),
]
  .map((line) => `{ ${line}; } 2>/dev/null; `)
  .join('');

interface Watched {
  processTree: ProcessTree;
  memory: number;
  /** Folders in the sandbox whose files are held in memory. */
  inMemory: string[];
  /** Until then, its first process still sees the host's /proc. */
  hasStarted(): boolean;
  say(line: string): void;
}

/** As in a container, too much memory costs the largest process its life. Returns a function that ends the watch. */
export function watchLimits({ processTree, memory, inMemory, hasStarted, say }: Watched): () => void {
  const inside = (): number[] => pidsOf(processTree).filter((pid) => pid !== processTree.session);
  let first: number | undefined;
  let nextCount = 0;

  function look(): void {
    first ??= firstInside(processTree);
    if (first === undefined) return;
    const pids = ownProcesses(first) ?? inside();
    const statuses = pids.length > mostProcesses ? [] : pids.map((pid) => readProc(`${pid}/status`));
    if (Math.max(pids.length, sum(statuses.map((status) => field(status, 'Threads')))) > mostProcesses) {
      say(`The command was ended: it had over ${mostProcesses} processes and threads.`);
      // The kernel ends all the others with it.
      signalAll([first], 'SIGKILL');
      clearInterval(timer);
      return;
    }
    const files = sum(inMemory.map((folder) => bytesIn(`/proc/${first}/root${folder}`)));
    // Shared memory may be those same files.
    const isOver = (uses: Use[]): boolean =>
      sum(uses.map(({ own }) => own)) + Math.max(files, sum(uses.map(({ shared }) => shared))) > memory;
    const began = performance.now();
    if (began < nextCount || !isOver(statuses.map(residentUse))) return;

    const uses = inside().map((pid) => ({ pid, ...proportionalUse(pid) }));
    const [largest] = uses.toSorted((a, b) => b.own + b.shared - a.own - a.shared);
    if (!largest || !isOver(uses)) {
      // Counting pages is slow, and must leave nightjar most of its time.
      nextCount = began + 5 * (performance.now() - began);
      return;
    }
    say(`A process was ended: the sandbox needed more than sandbox.memory, ${Math.round(memory / 2 ** 20)}m.`);
    signalAll([largest.pid], 'SIGKILL');
  }

  const timer = setInterval(() => hasStarted() && look(), interval);
  return () => clearInterval(timer);
}

/** As paths under /proc. The sandbox's own /proc lists no others, so it is far cheaper to read than the host's. */
function ownProcesses(first: number): string[] | undefined {
  const folder = `${first}/root/proc`;
  try {
    return readdirSync(`/proc/${folder}`).flatMap((name) => (Number(name) ? `${folder}/${name}` : []));
  } catch {
    // The command has just ended, or the system does not let us look.
    return undefined;
  }
}

/** bwrap's child, which is process 1 in the sandbox. */
function firstInside({ session = 0 }: ProcessTree): number | undefined {
  const pids = readdirSync('/proc').map(Number).filter(Boolean);
  // It is nearly always among the next few.
  return [...pids.filter((pid) => pid > session), ...pids].find(
    (pid) => field(readProc(`${pid}/status`), 'PPid') === session,
  );
}

/** In bytes. Pages of files on disk are left out, since the kernel can drop those. */
interface Use {
  own: number;
  shared: number;
}

/** Quick to read, but it counts a page once for each process that has it, as after a fork. */
function residentUse(status: string): Use {
  return { own: (field(status, 'RssAnon') + field(status, 'VmSwap')) * 1024, shared: field(status, 'RssShmem') * 1024 };
}

function proportionalUse(pid: number): Use {
  const pages = readProc(`${pid}/smaps_rollup`);
  if (!pages.includes('Pss_Anon')) return residentUse(readProc(`${pid}/status`));
  return { own: (field(pages, 'Pss_Anon') + field(pages, 'SwapPss')) * 1024, shared: field(pages, 'Pss_Shmem') * 1024 };
}

function field(text: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(text)?.[1] ?? 0);
}

/** How statfs names a file system that is held in memory. */
const tmpfs = 0x01021994;

function bytesIn(folder: string): number {
  try {
    const { type, blocks, bfree, bsize } = statfsSync(folder);
    return type === tmpfs ? (blocks - bfree) * bsize : 0;
  } catch {
    // The command has moved or closed a folder above it.
    return 0;
  }
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
