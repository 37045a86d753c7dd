import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Scratch } from './scratch.ts';

/**
 * A stand-in for `gh` that knows the flags of the few commands that nightjar uses, and refuses any other.
 * Its output and exit codes are those of gh 2.23 and 2.102.
 */
const program = String.raw`
const fs = require('node:fs');
const { parseArgs } = require('node:util');
// Proposals are made side by side, and each call rewrites the file.
const lock = __dirname + '/pulls.lock';
for (let held = false; !held; ) {
  try {
    fs.mkdirSync(lock);
    held = true;
  } catch (error) {
    if (error.code !== 'EEXIST') throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  }
}
process.on('exit', () => fs.rmdirSync(lock));
const file = __dirname + '/pulls.json';
const pulls = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : [];
const names = ['repo', 'head', 'base', 'title', 'body-file', 'state', 'json', 'limit', 'hostname', 'method', 'input', 'label'];
const options = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [verb, target] = positionals[0] === 'pr' ? positionals.slice(1) : positionals;
const fail = (code, words) => (console.error(words), process.exit(code));
const show = (json) => console.log((process.env.CLICOLOR_FORCE ? '\x1b[1;37m' : '') + JSON.stringify(json));
const at = (url) => pulls.find((pull) => pull.url === url) ?? fail(1, 'GraphQL: Could not resolve to a PullRequest');
const input = () => fs.readFileSync(0, 'utf8');

if (fs.existsSync(__dirname + '/failure.json')) fail(...require('./failure.json'));
if (positionals[0] === 'issue') show(require('./issues.json').filter(({ labels }) => labels.includes(values.label)));
else if (verb === 'list') show(pulls.filter(({ head, state }) => head === values.head && state === 'OPEN'));
else if (verb === 'view') show(at(target));
else if (verb === 'api' && values.method === 'PATCH') {
  const { base, state, ...text } = JSON.parse(input());
  const url = target.replace(/^repos(.*)\/pulls\//, 'https://' + values.hostname + '$1/pull/');
  Object.assign(at(url), text, base && { baseRefName: base }, state && { state: state.toUpperCase() });
} else if (verb === 'create') {
  const { repo, head, base, title } = values;
  const url = 'https://forge.example/me/project/pull/' + (pulls.length + 1);
  pulls.push({ url, repo, head, state: 'OPEN', isCrossRepository: false, baseRefName: base, title, body: input() });
  console.log(url);
} else fail(1, 'unknown command ' + verb);
fs.writeFileSync(file, JSON.stringify(pulls));
// As when the answer is lost on the way.
if (verb === 'create' && fs.existsSync(__dirname + '/fail-once')) {
  fs.rmSync(__dirname + '/fail-once');
  process.exit(1);
}
`;

export function scriptedForge(repo: Scratch) {
  const file = `${repo.dir}/bin/pulls.json`;
  repo.write({ '../bin/gh': `#!${process.execPath}\n${program}` }, 0o755);
  repo.env.PATH = `${repo.dir}/bin:${repo.env.PATH}`;
  const pulls = () => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : []);
  const change = (head: string, fields: object) =>
    writeFileSync(file, JSON.stringify(pulls().map((pull) => (pull.head === head ? { ...pull, ...fields } : pull))));
  return {
    pulls,
    failOnce: () => repo.write({ '../bin/fail-once': '' }),
    failAlways: (code: number, words: string) => repo.write({ '../bin/failure.json': JSON.stringify([code, words]) }),
    set: (head: string, state: string) => change(head, { state }),
    lose: (head: string) => change(head, { url: 'lost' }),
  };
}
