import { spawn } from 'node:child_process';

/** Each runs `cat`, which ends when this process closes its input or dies, so no hold outlives a run. */
const inhibitors: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ['caffeinate', '-i', 'cat'],
  linux: ['systemd-inhibit', '--what=idle:sleep', '--who=nightjar', '--why=Working through the queue', 'cat'],
};

/** Holds off sleep where the system allows it, and returns how to let go. */
export function stayAwake(): () => void {
  const [program, ...args] = inhibitors[process.platform] ?? [];
  if (!program) return () => {};
  const holder = spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
  // It may be missing, or not allowed.
  for (const part of [holder, holder.stdin]) part.on('error', () => {});
  return () => holder.stdin.end();
}
