// Loaded into the real command line with --import. It names the steps that outlast the process, and kills the process
// with SIGKILL right after the first that matches CRASH_AFTER and is not a line of CRASH_NOT_AFTER. The product has no
// hook for this.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { CRASH_AFTER = '', CRASH_NOT_AFTER = '' } = process.env;
const spared = CRASH_NOT_AFTER.split('\n');
const taken = new Map();

/** A step has the same name in every run, though steps that go side by side come in any order. */
function step(kind) {
  taken.set(kind, (taken.get(kind) ?? 0) + 1);
  const name = `killed after ${kind} #${taken.get(kind)}`;
  if (!name.match(CRASH_AFTER) || spared.includes(name)) return;
  fs.writeSync(2, `${name}\n`);
  process.kill(process.pid, 'SIGKILL');
}

/** Rewrites of a job's own scratch files are not steps: recovery removes those whole. */
const lasting = /(?:\/repo\/|\/refs\/|unsaved\.json).*/;

for (const name of ['fdatasyncSync', 'renameSync', 'linkSync', 'rmSync', 'rmdirSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    const paths = fs.existsSync(String(args[0])) ? args.flatMap((arg) => lasting.exec(arg) ?? []) : [];
    const result = real(...args);
    if (name === 'fdatasyncSync') step(name);
    // Without UUIDs and digits, since the ids in a path hold the time.
    else if (paths.length > 0) step([name, ...paths].join(' ').replace(/\w{8}(?:-\w{4}){3}-\w{12}|\d/g, ''));
    return result;
  };
}

/** A whole argument: every call of git also names the `pre-push` hook, to switch it off. */
const writers = /^(update-ref|unpack-objects|index-pack|push|fetch|update-index|checkout-index|read-tree)$/;
const { spawn } = childProcess;
childProcess.spawn = (program, args, options) => {
  const child = spawn(program, args, options);
  const writer = program === 'git' ? args.find((arg) => writers.test(arg)) : /sh$|bwrap$/.test(program) && 'a command';
  // The child lives on, as it would after a real kill. Its input gets a moment to reach it.
  if (writer) setImmediate(() => step(`starting ${writer}`));
  if (writer === 'update-ref' || writer === 'push') child.prependListener('exit', () => step(`the end of ${writer}`));
  return child;
};
syncBuiltinESMExports();
