// Loaded into the real command line with --import. It counts the steps that outlast the process, and kills the
// process with SIGKILL right after step number CRASH_AT. The product has no hook for this.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { CRASH_AT, CRASH_AFTER } = process.env;
let steps = 0;

function step(name) {
  steps += 1;
  if (steps !== Number(CRASH_AT) && !(CRASH_AFTER && name.match(CRASH_AFTER))) return;
  fs.writeSync(2, `killed after ${name}\n`);
  process.kill(process.pid, 'SIGKILL');
}

/** Rewrites of a job's own scratch files are not steps: recovery removes those whole. */
const lasting = /\/repo\/|\/refs\/|unsaved\.json/;

for (const name of ['fdatasyncSync', 'renameSync', 'linkSync', 'rmSync', 'rmdirSync']) {
  const real = fs[name];
  fs[name] = (...args) => {
    const changes = name === 'fdatasyncSync' || (lasting.test(args.join(' ')) && fs.existsSync(args[0]));
    const result = real(...args);
    if (changes) step(`${name} ${args.filter((arg) => typeof arg !== 'object' || Buffer.isBuffer(arg)).join(' ')}`);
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
