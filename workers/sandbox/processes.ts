// Finds processes by a mark in their environment. They carry it from their first instant, and a reused pid does not.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { awakeNow } from '../lib/clock.ts';
import { Fault } from '../protocol/faults.ts';
import type { StopSignal } from './backend.ts';

export const markVariable = 'NIGHTJAR_SANDBOX';

/** A killed process lingers while it frees its memory or waits on a disk. */
const killTimeout = 20_000;

interface Process {
  pid: number;
  parent: number;
  session: number;
  environment: string;
}

export interface ProcessTree {
  /** The mark, or the start of it. */
  mark: string;
  /** A session that belongs to it, marked or not. */
  session?: number;
  /** No member has a lower pid. */
  lowestPid?: number;
}

export function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    // It has ended, or is another user's.
    return '';
  }
}

function listFromProc(lowestPid: number): Process[] {
  const lastPid = Number(readProc('loadavg').split(' ').at(-1));
  const from = lastPid >= lowestPid ? lowestPid : 0;
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid >= from)
    .flatMap((pid) => {
      const stat = readProc(`${pid}/stat`);
      const [state, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      if (!state || state === 'Z') return [];
      return { pid, parent: Number(parent), session: Number(session), environment: readProc(`${pid}/environ`) };
    });
}

/** For systems without /proc, where the process group has to stand in for the session. */
function listFromPs(): Process[] {
  const columns = 'pid=,ppid=,pgid=,stat=,command=';
  const table = execFileSync('ps', ['axeww', '-o', columns], { encoding: 'utf8', maxBuffer: Number.POSITIVE_INFINITY });
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(([, pid, parent, group, rest = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    session: Number(group),
    environment: rest,
  }));
}

/** The marked processes, with their descendants and the sessions they lead: those may have cleared their environment. */
export function pidsOf({ mark, session, lowestPid = 0 }: ProcessTree): number[] {
  const all = process.platform === 'linux' ? listFromProc(lowestPid) : listFromPs();
  const members = new Set<number>();
  const sessions = new Set([session]);
  for (let known = -1; known < members.size; ) {
    known = members.size;
    for (const each of all) {
      const related = members.has(each.parent) || sessions.has(each.session);
      if (!related && !each.environment.includes(`${markVariable}=${mark}`)) continue;
      members.add(each.pid);
      // Only a session that a member leads is ours. Any other may hold the user's own jobs.
      if (each.session === each.pid) sessions.add(each.session);
    }
  }
  members.delete(process.pid);
  return [...members];
}

/** Returns how many were there to be signalled. */
export function signalAll(pids: number[], signal: StopSignal): number {
  return pids.filter((pid) => {
    try {
      return process.kill(pid, signal);
    } catch {
      return false;
    }
  }).length;
}

/** Kills until none is left, since a member may fork between the listing and the signal. */
export async function killProcessTree(processTree: ProcessTree): Promise<void> {
  const deadline = awakeNow() + killTimeout;
  for (let members = pidsOf(processTree); members.length > 0; members = pidsOf(processTree)) {
    const signalled = signalAll(members, 'SIGKILL');
    // What cannot be signalled twice over has become another user's, as through sudo.
    if (signalled === 0 && pidsOf(processTree).every((pid) => members.includes(pid))) return;
    if (awakeNow() > deadline) throw new Fault('sandbox', `These processes survive SIGKILL: ${members.join(', ')}.`);
    await sleep(2);
  }
}
